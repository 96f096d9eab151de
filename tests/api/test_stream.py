import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facewire import Tracker
from facewire.formats.media.video import read_frames
from harness.sockets import ask, encoded, receive, stream, with_header


@pytest.fixture(scope="module")
def jpeg(portrait):
    return encoded(portrait)


def points(result):
    return np.array(result["faces"][0]["points"])


def distance_px(result, other):
    return np.linalg.norm(points(result) - points(other), axis=1).mean()


def cropped(image, crop):
    region = image[crop["y"] :, crop["x"] :][: crop["height"], : crop["width"]]
    size = [round(crop[side] * crop["scale"]) for side in ("width", "height")]
    small = cv2.resize(region, size, interpolation=cv2.INTER_AREA)
    return with_header(encoded(small), crop=crop)


def test_every_mode_gives_what_the_tracker_gives(server, clip):
    frames, tracker = list(read_frames(clip))[:40], Tracker()
    with stream(server, "mode=every&fields=all", max_queue=None) as socket:
        for frame in frames:
            socket.send(with_header(frame.image.tobytes(), raw=[176, 144], time_ms=frame.time_ms))
        for frame in frames:
            result = receive(socket)
            expected = json.loads(tracker.update(frame.image, frame.time_ms).to_json())
            assert result["faces"] and result["dropped"] == 0
            assert {field: result[field] for field in expected} == expected


def test_live_mode_answers_the_newest_frame_and_counts_the_rest(server, jpeg):
    with stream(server, "mode=live", max_queue=None) as socket:
        for _ in range(300):
            socket.send(jpeg)
        results = [receive(socket)]
        while results[-1]["frame"] < 299:
            results.append(receive(socket))
    assert len(results) < 300
    steps = np.diff([-1] + [result["frame"] for result in results])
    assert [result["dropped"] for result in results] == list(steps - 1)
    assert np.all(np.diff([result["time_ms"] for result in results]) > 0)


@pytest.mark.parametrize("suffix", [".png", ".webp"])
def test_other_kinds_of_picture_agree_with_jpeg(server, portrait, jpeg, suffix):
    with stream(server) as socket:
        assert distance_px(ask(socket, jpeg), ask(socket, encoded(portrait, suffix))) < 1.5


def test_crops_follow_the_face_and_one_that_leaves_is_refound(server, portrait, jpeg):
    moved = np.roll(portrait, (230, 170), axis=(0, 1))
    with stream(server) as socket:
        result = whole = [ask(socket, jpeg) for _ in range(5)][-1]
        for _ in range(5):
            message = cropped(portrait, result["crop"])
            result = ask(socket, message)
        assert len(message) < len(jpeg) / 4 and distance_px(result, whole) < 1
        for _ in range(30):
            crop = result["crop"]
            result = ask(socket, cropped(moved, crop) if crop else encoded(moved))
    assert np.abs(points(result) - points(whole) - (170, 230)).mean() < 2


def test_sizes_and_clocks_may_jump(server, portrait, jpeg):
    large = encoded(cv2.resize(portrait, None, fx=4, fy=4))
    with stream(server) as socket:
        for time_ms in (1.8e12, 1.8e12, 5, -1e300, 1e300):
            small = ask(socket, with_header(jpeg, time_ms=time_ms))
            assert small["time_ms"] == time_ms and np.isfinite(points(small)).all()
        result = [ask(socket, large) for _ in range(15)][-1]
    assert np.abs(points(result) / 4 - points(small)).mean() < 2


def test_commands_act_between_frames(server, jpeg):
    with stream(server) as socket:
        first = ask(socket, jpeg)
        for command in ({"type": "reset", "points": points(first).tolist()}, {"type": "reset"}):
            socket.send(json.dumps(command))
            assert distance_px(ask(socket, jpeg), first) < 2
        socket.send('{"type": "neutral"}')
        result = [ask(socket, jpeg) for _ in range(10)][-1]
    assert result["frame"] == 12 and max(result["faces"][0]["expression"].values()) < 0.15


def test_the_clock_runs_on_through_a_reset(server, jpeg):
    with stream(server) as socket:
        ask(socket, with_header(jpeg, time_ms=1000))
        socket.send('{"type": "reset"}')
        assert ask(socket, jpeg)["time_ms"] == pytest.approx(1000 + 1000 / 30)


def test_bad_messages_are_named_and_the_stream_goes_on(server, jpeg):
    crop = {"x": 0, "y": 0, "width": 100, "height": 100, "scale": 1}
    frames = [
        (b"", "bad_frame", "expected a JPEG"),
        (jpeg[:2000], "bad_frame", "cut short"),
        (b'{"time_ms": 1}', "bad_frame", "newline"),
        (b"{oops\n" + jpeg, "bad_frame", "JSON"),
        (with_header(jpeg, time_ms=float("nan")), "bad_frame", "time_ms"),
        (with_header(b"abc", raw=[2, 2]), "bad_frame", "2 × 2"),
        (with_header(jpeg, crop=crop), "bad_frame", "crop"),
        (with_header(b"", raw=[5000, 5000]), "too_large", "limit"),
        (encoded(np.zeros((3001, 3000), np.uint8), ".png"), "too_large", "3000 × 3001"),
    ]
    commands = ["hello", {"type": "dance"}, {"type": "reset", "points": [[1, 2]]}, " " * 40_000]
    with stream(server) as socket:
        for number, (message, code, cause) in enumerate(frames):
            error = ask(socket, message)
            assert (error["code"], error["frame"]) == (code, number) and cause in error["message"]
        for command in commands:
            assert ask(socket, command)["code"] == "bad_command"
        result = ask(socket, jpeg)
    assert result["frame"] == len(frames) and result["faces"]


NUMBERS = st.integers(-1, 70_000) | st.floats()
POINTS = st.lists(st.lists(NUMBERS, min_size=2, max_size=2), min_size=2, max_size=2)


def test_any_header_or_start_points_get_an_answer(server, jpeg):
    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(
        st.integers(1, 40), st.integers(1, 40), NUMBERS, st.integers(1, 900), POINTS, st.booleans()
    )
    def check(width, height, x, shrink, start, whole):
        crop = {"x": x, "y": 0, "width": width * shrink, "height": height * shrink}
        crop = None if whole else crop | {"scale": 1 / shrink}
        socket.send(json.dumps({"type": "reset", "points": start * 34}))
        answer = ask(socket, with_header(bytes(width * height), raw=[width, height], crop=crop))
        answer = receive(socket) if answer["frame"] is None else answer
        assert answer.get("faces") == [] or answer["code"] == "bad_frame"

    with stream(server) as socket:
        check()
        socket.send('{"type": "reset"}')
        assert ask(socket, jpeg)["faces"]


def test_a_burst_of_tiny_messages_is_answered_in_order(server, jpeg):
    with stream(server, max_queue=None) as socket:
        for message in [b"?"] * 3000 + [jpeg]:
            socket.send(message)
        answers = [receive(socket) for _ in range(3001)]
    assert [answer["frame"] for answer in answers] == list(range(3001)) and answers[-1]["faces"]


def test_a_large_face_is_decoded_small_and_comes_out_the_same(server, portrait):
    large = encoded(cv2.resize(portrait[:256, 100:356], None, fx=5, fy=5))
    image, tracker = cv2.imdecode(np.frombuffer(large, np.uint8), 0), Tracker(smoothing=False)
    with stream(server, "mode=every&smoothing=false") as socket:
        for _ in range(5):
            result, expected = ask(socket, large), json.loads(tracker.update(image).to_json())
    assert result["crop"]["scale"] <= 0.25 and 0 < distance_px(result, expected) < 0.5


def test_neutral_says_what_it_took_if_asked_to(server, jpeg):
    take, clear = ({"type": kind, "reply": True} for kind in ("neutral", "clear_neutral"))
    with stream(server) as socket:
        assert ask(socket, take) == {"type": "neutral", "faces": 0}
        before = ask(socket, jpeg)["faces"][0]["expression"]
        assert ask(socket, take) == {"type": "neutral", "faces": 1}
        resting = ask(socket, jpeg)["faces"][0]["expression"]
        assert ask(socket, clear) == {"type": "neutral", "faces": 0}
        socket.send('{"type": "clear_neutral"}')
        cleared = [ask(socket, jpeg) for _ in range(3)][-1]["faces"][0]["expression"]
    assert resting["mouthSmileLeft"] < min(before["mouthSmileLeft"], cleared["mouthSmileLeft"])
