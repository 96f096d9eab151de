import copy
import gc
import pickle
from dataclasses import asdict

import numpy as np
import psutil
import pytest

from facewire import Tracker
from facewire.tracking.result import FACE_FIELDS
from tests.staging import stage


def test_a_face_that_is_first_read_later_is_still_that_of_its_own_frame(portrait):
    here, there = stage(portrait, (300, 240, 130)), stage(portrait, (320, 250, 130))
    at_once, tracker = Tracker().update(here).to_json(with_mask=True), Tracker()
    kept = tracker.update(here)
    assert tracker.update(there).to_json(with_mask=True) != at_once
    assert kept.to_json(with_mask=True) == at_once


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_has_every_field_and_what_was_changed(portrait, duplicate):
    result = Tracker().update(portrait)
    result.faces[0].points += 1
    twin = duplicate(result)
    assert twin.to_json(with_mask=True) == result.to_json(with_mask=True)
    assert np.array_equal(twin.faces[0].mesh_mm(), result.faces[0].mesh_mm())


def test_a_face_as_a_dictionary_has_just_its_fields(portrait):
    [face] = Tracker().update(portrait).faces
    assert set(asdict(face)) == set(FACE_FIELDS) - {"action_units"}


def test_a_tracker_with_a_face_refuses_to_be_copied(portrait):
    tracker = Tracker()
    tracker.update(portrait)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(tracker)


def test_changing_a_face_does_not_change_the_tracker(portrait):
    plain, meddled = Tracker(), Tracker()
    for _ in range(3):
        result = meddled.update(portrait)
        assert result.to_json() == plain.update(portrait).to_json()
        result.faces[0].points[:] = result.faces[0].pose.matrix[:] = 0


def test_kernels_free_what_they_make(portrait):
    """Even the smallest array, if one were left in each frame, would come to a megabyte."""
    tracker, images = Tracker(), [stage(portrait, (320, 240, 130))] * 200 + [stage(portrait)] * 5

    def memory_after(rounds):
        for image in images * rounds:
            tracker.update(image)
        gc.collect()
        return psutil.Process().memory_info().rss

    settled = memory_after(5)
    assert memory_after(50) - settled < 1e6
