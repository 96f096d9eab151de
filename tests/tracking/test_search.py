"""The search is quick where the picture changes, and still comes to every other place."""

import numpy as np
import pytest

from facewire import Tracker
from facewire.core.frame import Frame
from facewire.tracking.search import Search
from tests.staging import last_faces, stage


def frames_until(tracker, image, faces):
    return next(n for n in range(1, 300) if len(tracker.update(image).faces) == faces)


@pytest.mark.parametrize("gain", [1, 0.1])
@pytest.mark.parametrize("others", [[], [(480, 260, 130)]])
def test_someone_who_enters_a_still_room_is_found_within_a_third_of_a_second(
    portrait, others, gain
):
    tracker = Tracker(max_faces=2)
    before, after = stage(portrait, *others), stage(portrait, *others, (110, 130, 70))
    last_faces(tracker, np.uint8(before * gain), 90)
    assert frames_until(tracker, np.uint8(after * gain), len(others) + 1) <= 10


def test_a_face_where_a_followed_body_moves_is_found_within_four_seconds(portrait):
    tracker, adult = Tracker(max_faces=2), (320, 140, 120)
    last_faces(tracker, stage(portrait, adult), 90)
    assert frames_until(tracker, stage(portrait, adult, (340, 380, 70)), 2) <= 122


def test_a_still_room_is_searched_far_less_than_one_that_changes(portrait):
    def searched_px(images):
        search = Search(640, 480)
        scans = [list(search.for_missing(Frame.still(image), [])) for image in images]
        return sum(np.prod(scan.size) for some in scans[-120:] for scan in some)

    rng = np.random.default_rng(0)
    noisy = (np.uint8(stage(portrait) + rng.normal(0, 3, (480, 640))) for _ in range(8))
    flashing = [np.full((480, 640), grey, np.uint8) for grey in (60, 120, 180, 240)]
    assert 0 < searched_px([*noisy] * 75) < searched_px(flashing * 150) / 8
