"""Who is who: the woman of the portrait and the man of the clip."""

import cv2
import numpy as np
import pytest

from facewire import Tracker
from facewire.formats.media.video import read_frames
from facewire.shapes.procrustes import align
from facewire.tracking.people import MOST_ABSENT
from tests.staging import last_faces, middle, stage


@pytest.fixture(scope="module")
def her(portrait):
    return stage(portrait, (320, 240, 130))


@pytest.fixture(scope="module")
def him(clip, her):
    """The clip's frames, with his face at the place and size of hers."""
    images = [frame.image for frame in read_frames(clip)]
    factor, shift = align(*(Tracker().update(it).faces[0].points for it in (images[0], her)))
    matrix = np.array(
        [(factor.real, -factor.imag, shift.real), (factor.imag, factor.real, shift.imag)]
    )
    return [cv2.warpAffine(image, matrix, (640, 480), borderValue=170) for image in images]


def ids(tracker, images):
    return [face.id for image in images for face in tracker.update(image).faces]


def test_a_cut_gives_a_new_id_within_half_a_second_and_a_return_the_old_one(her, him):
    tracker = Tracker()
    assert set(ids(tracker, him[:40])) == {1}
    assert set(ids(tracker, [her] * 40)[15:]) == {2}
    assert set(ids(tracker, him[40:80])[15:]) == {1}


def test_someone_who_leaves_for_long_comes_back_anywhere_with_their_id_and_neutral(
    portrait, her, him
):
    tracker = Tracker()
    assert last_faces(tracker, her)[0].expression["mouthSmileLeft"] > 0.5
    assert tracker.set_neutral() == 1
    last_faces(tracker, stage(portrait), 120)
    assert ids(tracker, him[:30])[-1] == 2
    [face] = last_faces(tracker, stage(portrait, (130, 150, 130)), 20)
    assert face.id == 1
    assert face.expression["mouthSmileLeft"] < 0.25


def test_a_neutral_face_outlives_a_reset_is_nobody_elses_and_can_be_cleared(her, him):
    tracker, alone = Tracker(), last_faces(Tracker(), him[0])[0].expression
    assert tracker.set_neutral() == 0
    smile = last_faces(tracker, her)[0].expression["mouthSmileLeft"]
    tracker.set_neutral()
    tracker.reset()
    assert last_faces(tracker, him[0])[0].expression == alone
    tracker.reset()
    assert max(last_faces(tracker, her)[0].expression.values()) < 0.15
    tracker.clear_neutral()
    assert tracker.update(her).faces[0].expression["mouthSmileLeft"] == pytest.approx(
        smile, abs=0.1
    )


@pytest.mark.parametrize("covered_frames", [8, 45])
def test_the_person_who_was_covered_wins_the_place_back_from_a_poster(
    portrait, him, covered_frames
):
    poster, tracker = stage(portrait, (90, 240, 115)), Tracker()
    both = [np.hstack([poster[:, :180], image[:, 180:]]) for image in him]
    assert set(ids(tracker, him[:10] + both[10:30])) == {1}
    assert last_faces(tracker, poster, covered_frames)[0].id == 2
    assert ids(tracker, both[30:45])[-1] == 1


def test_a_clearly_larger_face_takes_the_place_unless_the_user_chose_the_other(portrait):
    small, large = (100, 240, 70), (420, 240, 150)
    for chosen, wanted in (False, large), (True, small):
        tracker = Tracker()
        [face] = last_faces(tracker, stage(portrait, small))
        tracker.reset(face.points if chosen else None)
        tracker.update(stage(portrait, small))
        [face] = last_faces(tracker, stage(portrait, small, large), 45)
        assert middle(face) == pytest.approx(wanted[:2], abs=15)


@pytest.mark.parametrize(
    ("then", "yields"), [("set_neutral", False), ("clear_neutral", True), ("reset", True)]
)
def test_a_neutral_face_holds_the_place_until_it_is_cleared_or_reset(portrait, then, yields):
    small, large, tracker = (100, 240, 70), (420, 240, 150), Tracker()
    last_faces(tracker, stage(portrait, small))
    tracker.set_neutral()
    getattr(tracker, then)()
    last_faces(tracker, stage(portrait, small))
    [face] = last_faces(tracker, stage(portrait, small, large), 75)
    assert middle(face) == pytest.approx((large if yields else small)[:2], abs=15)


def test_only_so_many_people_are_remembered(her):
    tracker = Tracker()
    tracker.update(her)
    people = tracker.people
    for _ in range(3 * MOST_ABSENT):
        people.leave(people.admit(None), has_claim=False)
    assert len(people.absent) == MOST_ABSENT
