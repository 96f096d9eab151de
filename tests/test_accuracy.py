"""Accuracy on the evaluation data beside the checkout, each floor just under today's figure."""

from functools import partial

import pytest

from benchmarks import accuracy, reading
from benchmarks.cases import case, score

pytestmark = pytest.mark.usefixtures("shared")


def figures(name, model="generic"):
    clip = case(name, 140)  # one head: rendering is the slow part
    return score(accuracy.track(clip, model), clip)


def test_a_head_that_turns_to_full_profile():
    wide = figures("wide")
    assert wide["median"] <= 1.04 and wide["within10"] >= 99.9 and wide["ids"] == 1
    assert wide["moving_median"] <= 2.2 and wide["jaw_median"] <= 1.9
    assert wide["wobble"] <= 0.27
    assert wide["pose_mae"] <= 0.85 and wide["pose_offset"] <= 1 and wide["position_error"] <= 1
    assert wide["expression_r"] >= 0.76 and wide["iris_median"] <= 1.08


def test_a_turn_past_full_profile_keeps_the_id():
    clip = case("wide", 141)
    assert score(accuracy.track(clip), clip)["ids"] == 1


def test_every_gesture_and_glance():
    acting = figures("acting")
    assert acting["expression_r"] >= 0.785
    assert acting["expression_mae"] <= 0.16 and acting["expression_stray"] <= 0.14
    assert acting["gaze_error"] <= 4.5 and acting["iris_median"] <= 0.75
    assert acting["false_blinks"] <= 0.5 and acting["shut_seen"] >= 95


def test_a_passing_hand():
    hand = figures("hand")
    assert hand["within10"] >= 99.9 and hand["hidden_f1"] >= 0.83 and hand["hidden_median"] <= 1.75


def test_a_still_head_is_still():
    assert figures("still")["wobble"] <= 0.02
    still = reading.stillness_figures((140,))
    assert still["still_channel_change"] <= 0.005 and still["still_gaze_change_deg"] <= 0.1


def test_real_clips():
    real = accuracy.case_figures("real", partial(accuracy.track, max_faces=4))
    assert real["median"] <= 1.25 and real["within10"] >= 99.6
    assert real["false_faces"] == 0 and real["ids"] == 1
    assert real["agreement_r"] >= 0.795 and real["iris_median"] <= 0.95
    assert real["false_blinks"] <= 0.2 and real["shut_seen"] >= 91


def test_photographs():
    pictures = accuracy.picture_figures()
    assert pictures["300w_error"] <= 3.6 and pictures["300w_found"] >= 99.5
    assert pictures["profiles_from_labels"] >= 96 and pictures["profiles_cold"] >= 87


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("facs", {"auc": 0.945, "f1": 0.71, "calm_at_rest": 90}, {}),
        ("gaze", {}, {"error_deg": 6}),
        ("pupils", {}, {"median": 1.5}),
        ("shut", {"seen": 89}, {}),
        ("masks", {"found": 92, "mouth_hidden": 93}, {"false_mouths": 3}),
        ("turned", {"found_level": 99, "found_steep": 94, "pitch_r": 0.9}, {}),
        ("empty", {}, {"false_faces": 2}),
    ],
)
def test_photographs_that_people_labelled(name, least, most):
    scores = reading.photo_figures(name)
    assert all(scores[measure] >= floor for measure, floor in least.items()), scores
    assert all(scores[measure] <= ceiling for measure, ceiling in most.items()), scores


def test_the_asm():
    wide = figures("wide", "asm")
    assert wide["within10"] >= 99.3 and wide["median"] <= 1.5
