"""What a person did, and when. docs/study.md states each definition."""

import numpy as np

from facewire.study.details import Event
from facewire.study.head_motion import nods_and_shakes
from facewire.study.series import Angles, Series
from facewire.study.spans import Span, above, brief_part, joined, lasting, runs
from facewire.types import Doubles

Events = dict[Event, list[Span]]

_LONGEST_BLINK_S, _BLINK_DEPTH = 0.5, 0.5  # of the lids' travel; many blinks are not complete
_SMILE_HOLDS, _SMILE_REACHES, _SHORTEST_SMILE_S = 1, 2, 0.3
_LONGEST_SYLLABLE_S, _SYLLABLE_MM, _SYLLABLES, _SPEECH_PAUSE_S = 0.4, 2, 3, 0.6
_AWAY_HOLDS_DEG, _AWAY_REACHES_DEG, _SHORTEST_LOOK_S = 15, 20, 0.4  # a screen spans about ±15°
_SHORTEST_ABSENCE_S = 0.5
_BREAK_S = 0.2  # a smile or a look goes on through this
_USUAL_SAMPLES, _USUAL_DEG = 500, 10


def find_events(series: Series) -> Events:
    times = series.times
    lids = brief_part(series.closure, times, _LONGEST_BLINK_S)
    lips = brief_part(series.lip_gap_mm, times, _LONGEST_SYLLABLE_S)
    syllables = above(lips, _SYLLABLE_MM / 2, _SYLLABLE_MM)
    smiles = above(series.smile, _SMILE_HOLDS, _SMILE_REACHES)
    looks = above(_away_deg(series), _AWAY_HOLDS_DEG, _AWAY_REACHES_DEG)
    nods, shakes = nods_and_shakes(series)
    return {
        "blink": above(lids, _BLINK_DEPTH / 2, _BLINK_DEPTH),
        "smile": lasting(joined(smiles, times, _BREAK_S), times, _SHORTEST_SMILE_S),
        "talk": joined(syllables, times, _SPEECH_PAUSE_S, _SYLLABLES),
        "look_away": lasting(joined(looks, times, _BREAK_S), times, _SHORTEST_LOOK_S),
        "nod": nods,
        "shake": shakes,
        "absent": lasting(runs(~series.in_view), times, _SHORTEST_ABSENCE_S),
    }


def _away_deg(series: Series) -> Doubles:
    """By the gaze; and by the head, where the eyes cannot be seen."""
    eyes, head = (abs(angles - _usual(angles)) for angles in (series.gaze, series.facing))
    return np.where(np.isnan(eyes), head, eyes)


def _usual(angles: Angles) -> complex:
    """The middle of the busiest direction. A mean could lie between two, where nobody looks."""
    seen = angles[~np.isnan(angles)]
    if not len(seen):
        return 0j
    some = seen[:: len(seen) // _USUAL_SAMPLES + 1]
    near = abs(some[:, None] - some) < _USUAL_DEG
    return complex(some[near[near.sum(axis=1).argmax()]].mean())
