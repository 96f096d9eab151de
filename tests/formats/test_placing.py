import cv2
import numpy as np
import pytest

from facewire.errors import InputError
from facewire.formats.label_sets import read_labels
from facewire.formats.label_sets.placing import placed_in
from facewire.formats.media.video import read_frames
from harness.labelling import pts

NUMBERS = [0, 30, 60, 119]


@pytest.fixture
def place(tmp_path, clip):
    images = [frame.image for frame in read_frames(clip, colour=True)]

    def place(names, change=lambda image: image):
        for name, number in zip(names, NUMBERS, strict=True):
            cv2.imwrite(str(tmp_path / f"{name}.jpg"), change(images[number]))
            (tmp_path / f"{name}.pts").write_bytes(pts([(65, 45), (105, 90)]))
        return [frame.video_frame for frame in placed_in(clip, read_labels(tmp_path)).frames]

    return place


@pytest.mark.parametrize(
    "names",
    [
        [f"frame{number:05}" for number in NUMBERS],
        [f"frame{number + 1:05}" for number in NUMBERS],  # as FFmpeg numbers them
        [f"{number + 1:06}" for number in NUMBERS],
        [f"{number:06}" for number in NUMBERS],
        ["frame1", "frame2", "frame3", "frame4"],  # one a second
        "abcd",
    ],
)
def test_each_picture_is_found_whatever_its_name(place, names):
    assert place(names) == NUMBERS


def test_pictures_from_elsewhere_have_no_frame(place):
    assert place(["a", "b", "img002", "000004"], np.fliplr) == [None] * 4


def test_a_picture_that_claims_a_frame_must_be_in_the_video(place):
    with pytest.raises(InputError, match=r"frame1\.jpg is not frame 1 .* differ in size"):
        place(["frame1", "x", "y", "z"], lambda image: image[:120])
