"""/v1/track?video=h264."""

import json

import cv2
import numpy as np
import pytest

from facewire import Tracker
from facewire.formats.media.h264 import MAX_UNIT_BYTES, H264Decoder
from facewire.formats.media.video import read_frames
from harness.h264 import h264_units
from harness.sockets import ask, dial, encoded, last_words, receive, stream, with_header

EVERY = "video=h264&mode=every"


@pytest.fixture(scope="module")
def images(clip):
    return [cv2.resize(frame.image, (352, 288)) for frame in read_frames(clip, colour=True)]


@pytest.fixture(scope="module")
def units(images):
    return h264_units(images[:30], profile="baseline")


@pytest.mark.parametrize("mode", ["every", "live"])
def test_each_unit_is_answered_before_the_next_is_sent(server, units, mode):
    tracker, decoder = Tracker(), H264Decoder(352 * 288)
    with stream(server, f"video=h264&mode={mode}&fields=all") as socket:
        for number, unit in enumerate(units):
            result = ask(socket, with_header(unit, time_ms=40 * number))
            expected = json.loads(tracker.update(decoder.decode(unit), 40 * number).to_json())
            assert result["faces"] and result == expected | {"dropped": 0, "crop": None}


def test_live_skips_tracking_but_decodes_every_unit(server, images):
    units = h264_units(images, g="999")  # the last picture needs all that came before it
    with stream(server, "video=h264&smoothing=false", max_queue=None) as socket:
        for unit in units:
            socket.send(unit)
        results = [receive(socket)]
        while results[-1]["frame"] < len(units) - 1:
            results.append(receive(socket))
    steps = np.diff([-1] + [result["frame"] for result in results])
    assert [result["dropped"] for result in results] == list(steps - 1) and steps.max() > 1
    misses_px = results[-1]["faces"][0]["points"] - Tracker().update(images[-1]).faces[0].points
    assert np.median(np.linalg.norm(misses_px, axis=1)) < 3


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda unit: unit[: len(unit) // 2], "bad_frame"),
        (lambda unit: b"{broken\n" + unit, "bad_frame"),
        (lambda unit: with_header(unit, raw=[len(unit), 1]), "bad_frame"),
        (lambda _: encoded(np.zeros((8, 8), np.uint8)), "bad_frame"),
        (lambda unit: unit + bytes(MAX_UNIT_BYTES), "too_large"),
        (lambda _: h264_units([np.zeros((3000, 3200, 3), np.uint8)])[0], "too_large"),
    ],
    ids=["cut short", "bad JSON", "raw", "a JPEG", "too many bytes", "too many pixels"],
)
def test_after_a_bad_unit_results_resume_at_the_next_key_frame(server, units, damage, code):
    with stream(server, EVERY) as socket:
        answers = [ask(socket, unit) for unit in (*units[:13], damage(units[13]), *units[14:])]
    assert [it["frame"] for it in answers if it["type"] == "error"] == list(range(13, 20))
    assert answers[13]["code"] == code and "key frame" in answers[14]["message"]
    assert {face["id"] for it in answers[20:] for face in it["faces"]} == {1}


def test_no_other_codec_is_taken(server):
    with dial(server, "video=vp8") as socket:
        assert last_words(socket) == ("bad_option", 1008)
