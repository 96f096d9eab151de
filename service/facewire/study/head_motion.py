"""Nods and shakes: quick strokes of the head, to and fro about one of its own axes."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from facewire.study.series import Angles, Series, Times
from facewire.study.spans import Span, bridged, runs
from facewire.types import Doubles

_SMOOTHING_S = 0.033
_FASTEST_DEG_S = 600  # no neck turns faster: it is a cut, or a slip of the tracker
_DRIFT_S = 1.5  # the speed that a head keeps for half of this is a turn that the gesture rides on
_MOVING_DEG_S = 8
_LEAST_STROKE_DEG, _LONGEST_STROKE_S, _LONGEST_PAUSE_S = 4, 0.6, 0.2
_MOST_UNEVEN = 3  # a stroke is at most so many times the one before or after it
_STRAIGHTNESS = 1.5  # times as far along its axis as across it
_NOD_STROKES, _SHAKE_STROKES = 2, 3  # once to the side and back is a glance


class _Stroke(NamedTuple):
    span: Span
    travel_deg: float


def head_speed(series: Series) -> Angles:
    """Degrees a second to the side and up, as the head itself is tilted; NaN out of view."""
    times, upright = series.times, np.exp(1j * np.radians(series.roll_deg))
    steps = np.diff(series.head, prepend=np.nan) * upright / times.even_lengths_s
    steps[abs(steps) > _FASTEST_DEG_S] = np.nan
    sigma = min(_SMOOTHING_S * times.fps, len(steps))
    side, up = (gaussian_filter1d(bridged(part), sigma) for part in _parts(steps))
    return np.where(np.isnan(steps), np.nan, side + 1j * up)


def nods_and_shakes(series: Series) -> tuple[list[Span], list[Span]]:
    times = series.times
    side, up = (
        part - median_filter(bridged(part), times.frames_in(_DRIFT_S))
        for part in _parts(head_speed(series))
    )
    return _gestures(up, side, times, _NOD_STROKES), _gestures(side, up, times, _SHAKE_STROKES)


def _parts(angles: Angles) -> tuple[Doubles, Doubles]:
    unseen = np.isnan(angles)
    return np.where(unseen, np.nan, angles.real), np.where(unseen, np.nan, angles.imag)


def _gestures(along: Doubles, across: Doubles, times: Times, least_strokes: int) -> list[Span]:
    chains: list[list[_Stroke]] = []
    for span in sorted(runs(along > _MOVING_DEG_S) + runs(along < -_MOVING_DEG_S)):
        lengths_s = span.of(times.even_lengths_s)
        stroke = _Stroke(span, float(span.of(along) @ lengths_s))
        aside_deg = abs(float(span.of(across) @ lengths_s))
        is_far = abs(stroke.travel_deg) >= max(_LEAST_STROKE_DEG, _STRAIGHTNESS * aside_deg)
        if not is_far or span.length_s(times) > _LONGEST_STROKE_S:
            continue
        if chains and _answers(chains[-1][-1], stroke, times):
            chains[-1].append(stroke)
        else:
            chains.append([stroke])
    return [Span(it[0].span.start, it[-1].span.stop) for it in chains if len(it) >= least_strokes]


def _answers(first: _Stroke, second: _Stroke, times: Times) -> bool:
    goes_back = 1 / _MOST_UNEVEN <= -second.travel_deg / first.travel_deg <= _MOST_UNEVEN
    return goes_back and first.span.pause_s(second.span, times) <= _LONGEST_PAUSE_S
