from contextlib import suppress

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
    ],
)
def test_every_kind_gives_full_range_grey_at_its_own_times(tmp_path, images, name, codec, pixels):
    frames = list(read_frames(write_video(tmp_path / name, images, codec, pixels)))
    assert [frame.time_ms for frame in frames] == [40 * index for index in range(len(images))]
    assert max(map(difference, [frame.image for frame in frames], images)) < 3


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
