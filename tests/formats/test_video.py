from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from facewire.errors import InputError
from facewire.formats.media.video import read_frames
from tests.videos import write_video


@pytest.fixture(scope="module")
def images(portrait):
    return [portrait[shift : shift + 96, 170:298] for shift in range(40, 80)]


def difference(image, expected_bgr):
    return cv2.absdiff(image, cv2.cvtColor(expected_bgr, cv2.COLOR_BGR2GRAY)).mean()


def read_until_fault(path):
    frames = []
    with pytest.raises(InputError, match="cut short"):
        frames.extend(read_frames(path))
    return frames


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "h264", "yuv420p"),
        ("a.mp4", "h264", "yuv420p10le"),
        ("a.mov", "hevc", "yuv420p"),
        ("a.mov", "hevc", "yuv420p10le"),
        ("a.webm", "libvpx", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.avi", "h264", "yuv420p"),
        ("a.wmv", "wmv2", "yuv420p"),
        ("a.ts", "h264", "yuv420p"),
        ("a.mkv", "ffv1", "bgr0"),
        ("a.mxf", "mpeg2video", "yuv420p"),
        ("a.mjpeg", "mjpeg", "yuvj420p"),
        ("a.gif", "gif", "gray"),
    ],
)
def test_every_kind_gives_full_range_grey_at_its_own_times(tmp_path, images, name, codec, pixels):
    path = write_video(tmp_path / name, images, codec, pixels)
    frames = list(read_frames(path.rename(tmp_path / "upload")))
    assert [frame.time_ms for frame in frames] == [40 * index for index in range(len(images))]
    assert max(map(difference, [frame.image for frame in frames], images)) < 4


def test_grey_is_what_ffmpeg_makes(clip):
    with av.open(clip) as video:
        expected = next(video.decode(video=0)).to_ndarray(format="gray")
    assert np.array_equal(next(read_frames(clip)).image, expected)


@pytest.mark.parametrize("turns", [1, 2, -1])
@pytest.mark.parametrize("colour", [False, True])
def test_a_rotation_tag_is_applied(tmp_path, images, turns, colour):
    stored = [np.rot90(images[0], -turns)] * 3
    image = next(
        read_frames(write_video(tmp_path / "a.mp4", stored, turn_deg=90 * turns), colour)
    ).image
    assert difference(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if colour else image, images[0]) < 3


@pytest.mark.parametrize("x_sign", [1, -1])
@pytest.mark.parametrize("y_sign", [1, -1])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_display_matrix_moves_each_pixel_as_it_says(tmp_path, x_sign, y_sign, transposed):
    matrix = np.diag([x_sign, y_sign])[:: -1 if transposed else 1]

    def tag(stream):
        (a, b), (c, d) = (matrix * 2**16).tolist()
        stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 2**30])
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    stored = np.zeros((32, 64, 3), np.uint8)
    stored[4:8, 10:14] = 255
    (frame,) = read_frames(write_video(tmp_path / "a.mp4", [stored], tag=tag))
    middle = (np.array(frame.image.shape[::-1]) - 1) / 2
    spot = np.argwhere(frame.image > 128).mean(axis=0)[::-1]
    assert spot - middle == pytest.approx((11.5 - 31.5, 5.5 - 15.5) @ matrix)
    assert frame.pixel_aspect == pytest.approx(3 / 4 if transposed else 4 / 3)


def test_dv_keeps_its_own_pixels_and_tells_their_shape(tmp_path, portrait):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(64, 45)

    image = cv2.resize(portrait, (720, 576))
    frames = list(read_frames(write_video(tmp_path / "a.dv", [image] * 3, "dvvideo", tag=tag)))
    assert [frame.time_ms for frame in frames] == [0, 40, 80]
    assert difference(frames[0].image, image) < 3
    assert frames[0].pixel_aspect == pytest.approx(64 / 45)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_the_default_stream_is_read_though_another_is_first_and_longer(tmp_path, name):
    with av.open(str(tmp_path / name), "w") as video:
        streams = [video.add_stream("h264", 25, width=side, height=side) for side in (32, 64)]
        streams[1].disposition = av.stream.Disposition.default
        for stream, count in zip(streams, (50, 5), strict=True):
            for _ in range(count):
                video.mux(
                    stream.encode(
                        av.VideoFrame(
                            stream.codec_context.width, stream.codec_context.height, "yuv420p"
                        )
                    )
                )
            video.mux(stream.encode(None))
    assert [frame.image.shape for frame in read_frames(tmp_path / name)] == [(64, 64)] * 5


@pytest.mark.parametrize("starts_s", [(0, 0, 0), (5000, 0, 900)])
def test_time_runs_on_through_joined_recordings(tmp_path, images, starts_s):
    with (tmp_path / "joined.ts").open("wb") as joined:
        for start_s in starts_s:
            part = write_video(tmp_path / "a.ts", images[:9], output_ts_offset=str(start_s))
            joined.write(part.read_bytes())
    times_ms = [frame.time_ms for frame in read_frames(tmp_path / "joined.ts")]
    assert times_ms == pytest.approx([40 * index for index in range(27)], abs=1)


def test_a_browsers_recording_has_odd_sizes_uneven_times_and_no_length(tmp_path, portrait):
    odd = [portrait[:101, :75]] * 4
    path = write_video(tmp_path / "a.webm", odd, "libvpx", times_ms=[500, 533, 650, 2000], live="1")
    frames = list(read_frames(path.rename(tmp_path / "upload")))
    assert [frame.time_ms for frame in frames] == [0, 33, 150, 1500]
    assert difference(frames[-1].image, odd[0]) < 3


@pytest.mark.parametrize("colour", [False, True])
def test_the_size_may_change_midway(tmp_path, images, portrait, colour):
    parts = (
        write_video(tmp_path / "a.ts", images[:5]),
        write_video(tmp_path / "b.ts", [portrait] * 5),
    )
    joined = tmp_path / "joined.ts"
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    sizes = [frame.image.shape[:2] for frame in read_frames(joined, colour)]
    assert sizes == [(96, 128)] * 5 + [(512, 512)] * 5


def test_sound_that_outlasts_the_picture_is_no_fault(tmp_path, images):
    with av.open(str(tmp_path / "a.mkv"), "w") as video:
        picture, sound = video.add_stream("h264", 25), video.add_stream("flac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.int16), layout="mono")
        silence.rate, silence.pts = 8000, 0
        video.mux(picture.encode(av.VideoFrame.from_ndarray(images[0], "bgr24")))
        video.mux([*picture.encode(None), *sound.encode(silence), *sound.encode(None)])
    assert len(list(read_frames(tmp_path / "a.mkv"))) == 1


@pytest.mark.parametrize("share", [0.6, 0.9])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "h264", {"movflags": "faststart"}),
        ("a.webm", "libvpx", {}),
        ("a.avi", "mpeg4", {}),
        ("a.wmv", "wmv2", {}),
    ],
)
def test_a_cut_file_gives_its_frames_and_then_says_so(
    tmp_path, images, name, codec, options, share
):
    path = write_video(tmp_path / name, images, codec, **options)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert 5 < len(read_until_fault(path)) < len(images)


def test_a_playlist_cannot_read_its_neighbour(tmp_path, images, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "private.mp4", images)
    (tmp_path / "upload.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(InputError, match="not a video"):
        next(read_frames(tmp_path / "upload.mp4"))


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "h264"), ("a.webm", "libvpx"), ("a.ts", "h264")]
)
def test_damage_anywhere_is_read_or_refused_by_name(tmp_path, images, name, codec):
    path = write_video(tmp_path / name, [image[:32, :32] for image in images[:8]], codec)
    clean, random, outcomes = np.fromfile(path, np.uint8), np.random.default_rng(0), set()
    for _ in range(100):
        damaged = clean.copy()
        damaged[random.integers(len(clean), size=8)] = random.integers(256, size=8)
        damaged.tofile(path)
        count = None
        with suppress(InputError):
            count = len(list(read_frames(path)))
        outcomes.add(count)
    assert {None, 8} <= outcomes
