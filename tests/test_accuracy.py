"""Accuracy floors on the evaluation data beside the checkout; skipped where it is absent."""

from functools import partial

import pytest

from benchmarks import accuracy
from benchmarks.cases import SHARED, case, score

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")


def figures(name, model="generic"):
    clip = case(name, 140)  # one head: rendering is the slow part
    return score(accuracy.track(clip, model), clip)


def test_a_head_that_turns_to_full_profile():
    wide = figures("wide")
    assert wide["median"] <= 1.15 and wide["within10"] >= 99.5
    assert wide["within10_yaw60_90"] >= 98
    assert wide["moving_median"] <= 1.8 and wide["jaw_median"] <= 2.3
    assert wide["wobble"] <= 0.35
    assert wide["pose_mae"] <= 1.5 and wide["pose_offset"] <= 3 and wide["position_error"] <= 6
    assert wide["expression_r"] >= 0.85
    assert wide["expression_mae"] <= 0.22 and wide["expression_stray"] <= 0.15


def test_a_passing_hand():
    hand = figures("hand")
    assert hand["within10"] >= 99.5 and hand["hidden_f1"] >= 0.8 and hand["hidden_median"] <= 3


def test_a_still_head_is_still():
    assert figures("still")["wobble"] <= 0.03


def test_real_clips():
    real = accuracy.case_figures("real", partial(accuracy.track, max_faces=4))
    assert real["median"] <= 1.3 and real["within10"] >= 99.3
    assert real["false_faces"] == 0


def test_photographs():
    pictures = accuracy.picture_figures()
    assert pictures["300w_error"] <= 3.8 and pictures["300w_found"] >= 98
    assert pictures["profiles_from_labels"] >= 90 and pictures["profiles_cold"] >= 65


def test_the_asm():
    wide = figures("wide", "asm")
    assert wide["within10"] >= 90 and wide["moving_median"] <= 4
