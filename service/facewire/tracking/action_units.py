"""FACS action units, from the channels that describe the same movements. Nothing here is fitted."""

import math
from collections.abc import Collection, Mapping
from operator import itemgetter

import numpy as np

from facewire.kernels import clamp, kernel, rounded
from facewire.mask.channels import CHANNELS
from facewire.types import Doubles

_in_order = itemgetter(*CHANNELS)
_FULL = 5.0  # so a unit is present, at 1, when a fifth of its movement is made
_PARTED_UNITS, _WIDE_APART_UNITS = 0.025, 0.3
LIP_GAP_SCALE = (0, 1, _FULL), (0, _PARTED_UNITS, _WIDE_APART_UNITS)  # AU25, and the gap
_MOVEMENTS = {
    "AU01": ("browInnerUp",),  # inner brow raiser
    "AU02": ("browOuterUp",),  # outer brow raiser
    "AU04": ("browDown",),  # brow lowerer
    "AU05": ("eyeWide",),  # upper lid raiser
    "AU06": ("cheekSquint",),  # cheek raiser
    "AU07": ("eyeSquint",),  # lid tightener
    "AU09": ("noseSneer",),  # nose wrinkler
    "AU10": ("mouthUpperUp",),  # upper lip raiser
    "AU12": ("mouthSmile",),  # lip corner puller
    "AU14": ("mouthDimple",),  # dimpler
    "AU15": ("mouthFrown",),  # lip corner depressor
    "AU17": ("mouthShrugLower",),  # chin raiser
    "AU20": ("mouthStretch",),  # lip stretcher
    "AU23": ("mouthPress", "mouthRoll"),  # lip tightener
    "AU25": ("jawOpen",),  # lips part: seen when the jaw's channel is, but measured by their gap
    "AU26": ("jawOpen",),  # jaw drop
    "AU45": ("eyeBlink",),  # blink
}
ACTION_UNITS = tuple(_MOVEMENTS)
_LIPS_PART = ACTION_UNITS.index("AU25")
# (units, 2 movements, channels): which channels are the sides of each movement.
_SIDES = np.array(
    [
        [np.char.startswith(CHANNELS, movement) for movement in (movements[0], movements[-1])]
        for movements in _MOVEMENTS.values()
    ]
)


def seen_levels(expression: Mapping[str, float], unseen: Collection[str]) -> Doubles:
    """In the order of CHANNELS, with NaN for those that are unseen."""
    known = {**expression, **dict.fromkeys(unseen, math.nan)} if unseen else expression
    return np.array(_in_order(known), float)


def action_units(levels: Doubles, lip_gap_units: float) -> dict[str, float]:
    """From `seen_levels`. Where the gap is NaN, AU25 goes by the jaw."""
    units = np.empty(len(ACTION_UNITS))
    _fill_units(units, levels, lip_gap_units)
    return {name: it for name, it in zip(ACTION_UNITS, units.tolist(), strict=True) if it >= 0}


@kernel
def _fill_units(units: Doubles, levels: Doubles, lip_gap_units: float) -> None:
    """A unit is the strongest of its movements, each the mean of the sides that can be seen."""
    for unit in range(len(units)):
        strongest = -1.0
        for movement in range(2):
            whole, sides = 0.0, 0
            for i in range(len(levels)):
                if _SIDES[unit, movement, i] and not math.isnan(levels[i]):
                    whole, sides = whole + levels[i], sides + 1
            strongest = max(strongest, whole / sides) if sides else strongest
        by_gap = unit == _LIPS_PART and strongest >= 0 and not math.isnan(lip_gap_units)
        units[unit] = rounded(_lips_part(lip_gap_units) if by_gap else _FULL * strongest, 1000)


@kernel
def _lips_part(gap_units: float) -> float:
    wider = (gap_units - _PARTED_UNITS) / (_WIDE_APART_UNITS - _PARTED_UNITS)
    return clamp(gap_units / _PARTED_UNITS, 0, 1) + (_FULL - 1) * clamp(wider, 0, 1)
