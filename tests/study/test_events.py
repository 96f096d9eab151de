"""Events from readings that are written by hand, at several frame rates."""

from array import array

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facewire.study.details import FIGURES
from facewire.study.events import find_events
from facewire.study.series import Series, Times
from facewire.study.summary import summarise
from facewire.study.timeline import draw_timeline


@pytest.fixture(params=(15, 30, 60))
def t(request):
    return np.arange(0, 20, 1 / request.param)


def held(t, start_s, length_s, ramp_s=0.1):
    return np.interp(t - start_s, (0, ramp_s, length_s - ramp_s, length_s), (0, 1, 1, 0))


def swings(t, start_s, cycles, hertz=2):
    return np.sin(2 * np.pi * ((t - start_s) * hertz).clip(0, cycles))


def series_of(t, **readings):
    still = dict.fromkeys(("closure", "smile", "lip_gap_mm", "roll_deg"), 0 * t)
    still |= dict.fromkeys(("head", "facing", "gaze"), 0j * t) | {"quality": 1 + 0 * t}
    return Series(Times.of(array("d", 1000 * t)), **still | readings)


def starts(t, **readings):
    events = find_events(series_of(t, **readings)).items()
    return {event: [round(t[it.start]) for it in spans] for event, spans in events if spans}


def test_a_blink_is_brief_and_may_start_from_lowered_lids(t):
    blinks = held(t, 2, 0.3) + 0.55 * held(t, 14, 0.3)
    assert starts(t, closure=blinks + held(t, 5, 2) + 0.45 * held(t, 12, 5)) == {"blink": [2, 14]}


def test_a_smile_that_wavers_is_one_and_a_twitch_is_none(t):
    smile = held(t, 3, 4) * (2 + 0.8 * np.sin(9 * t)) + 3 * held(t, 10, 0.2) + 1.5 * held(t, 14, 2)
    assert starts(t, smile=smile) == {"smile": [3]}


def test_head_motion_is_by_time_where_the_frame_rate_drops():
    t = np.r_[np.arange(0, 10, 1 / 30), np.arange(10, 20, 1 / 15)]
    series = series_of(t, head=3 * t + 0j)
    figures = summarise(series, find_events(series), {})
    assert figures["head_motion_deg_s"] == pytest.approx(3, rel=0.02)


def test_talking_needs_syllables(t):
    lips = 6 * swings(t, 2, 8, 4).clip(0) + 25 * held(t, 8, 2, 0.6) + 8 * held(t, 14, 0.3)
    assert starts(t, lip_gap_mm=lips) == {"talk": [2]}


def test_looking_away_is_from_the_usual_direction_and_by_the_head_if_need_be(t):
    looks = 25 - 10j - 30 * held(t, 3, 4) - 30 * held(t, 10, 4) + 40 * held(t, 17, 0.2)
    assert starts(t, gaze=looks) == {"look_away": [3, 10]}
    assert starts(t, gaze=looks * np.nan, facing=looks) == {"look_away": [3, 10]}


def test_nods_and_shakes_ride_on_slow_turns_and_follow_a_head_on_its_side(t):
    head = 6j * swings(t, 2, 2) + 8 * swings(t, 6, 2) + (20 + 12j) * np.sin(0.7 * t)
    head += 25 * held(t, 10, 0.6, 0.3) - 15j * held(t, 14, 2, 0.25)  # a glance; a look down
    assert starts(t, head=head) == {"nod": [2], "shake": [6]}
    assert starts(t, head=head * -1j, roll_deg=90 + 0 * t) == {"nod": [2], "shake": [6]}


def test_rates_count_only_the_time_in_which_the_part_was_seen(t):
    here = np.where(t < 15, 1, np.nan)
    closure = np.where(t < 10, held(t, 2, 0.3) + held(t, 6, 0.3), np.nan)
    series = series_of(
        t, quality=here, closure=closure, smile=3 * held(t, 1, 3) * here, lip_gap_mm=t * np.nan
    )
    figures = summarise(series, events := find_events(series), {"AU12": 0.6})
    assert tuple(figures) == FIGURES and events["absent"] == [(round(0.75 * len(t)), len(t))]
    assert (figures["in_view_s"], figures["blinks_per_min"]) == (15, 12)
    assert figures["smile_share"] == pytest.approx(0.2, abs=0.01)
    assert figures["talk_share"] is None and figures["AU01_mean"] is None


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from((0, 1, 33, 9e6)), st.floats(0, 1) | st.just(np.nan)), min_size=1
    )
)
def test_any_stamps_and_gaps_give_finite_figures(frames):
    steps_ms, values = np.transpose(frames)
    turns = dict.fromkeys(("head", "facing", "gaze"), 30 * values + 0j)
    series = series_of(np.cumsum(steps_ms) / 1000, quality=values, closure=values, **turns)
    figures = summarise(series, find_events(series), {})
    assert np.isfinite([it for it in figures.values() if it is not None]).all()


def test_a_timeline_does_not_grow_with_the_recording():
    t = np.arange(0, 3600, 0.1)
    series = series_of(t, closure=1.0 * (t % 3 < 0.2), smile=3.0 * (t % 20 < 2))
    assert len(draw_timeline(series, find_events(series))) < 100_000
