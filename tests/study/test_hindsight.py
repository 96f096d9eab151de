import numpy as np
import pytest

from facewire import Face, Pose, Result
from facewire.mask.channels import CHANNELS
from facewire.study.hindsight import Census

ANN, BOB = np.eye(2, dtype=np.float32)


def result(*ids, **levels):
    expression = dict.fromkeys(CHANNELS, 0.0) | levels
    return Result(0, 0, [Face(id, 1, np.zeros((68, 2)), expression=expression) for id in ids])


def hindsight(results, signatures):
    census = Census()
    for one in results:
        census.note(one)
    return census.hindsight(signatures, 0.5, len(results), fps=30)


def corrected(found, result):
    found.correct(result)
    return result


def test_one_persons_ids_are_joined_but_twins_stay_apart_and_flickers_go():
    results = [result(1)] * 3 + [result(2)] * 30 + [result(3)] * 30 + [result(4, 5)] * 30
    found = hindsight(results, {1: 0 * ANN, 2: ANN, 3: BOB, 4: ANN, 5: 0.9 * ANN})
    assert found.person_of == {2: 1, 4: 1, 3: 2, 5: 3}
    assert corrected(found, result(1)).faces == []


def test_a_video_of_one_frame_keeps_its_face():
    assert hindsight([result(1)], {1: ANN}).person_of == {1: 1}


def test_rest_is_taken_away_but_a_held_expression_and_a_held_look_stay():
    usual = result(1, browDownLeft=0.15, mouthSmileLeft=0.9, eyeLookDownLeft=0.15)
    found = hindsight([usual] * 100, {1: ANN})
    levels = corrected(found, usual).faces[0].expression
    assert (levels["browDownLeft"], levels["eyeLookDownLeft"]) == (0, 0.15)
    assert levels["mouthSmileLeft"] == pytest.approx(0.875)
    assert set(corrected(found, result(1)).faces[0].expression.values()) == {0}


def test_a_second_face_on_the_same_eyes_goes_but_someone_who_passes_behind_stays():
    def face(id, quality, *place_mm):
        return Face(
            id, 1, np.zeros((68, 2)), pose=Pose(0, 0, 0, np.array(place_mm)), quality=quality
        )

    results = [
        Result(0, 0, [face(1, 0.2, 55, 5, 640), face(2, 0.9, 50, 0, 600), face(3, 0.5, x, 0, 1500)])
        for x in range(-500, 500, 20)
    ]
    assert hindsight(results, {1: 0 * ANN, 2: ANN, 3: BOB}).person_of == {2: 1, 3: 2}
