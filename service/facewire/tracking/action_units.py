"""FACS action units, from the channels that describe the same movements. Nothing here is fitted."""

from collections.abc import Collection, Mapping

from facewire.mask.channels import CHANNELS

_FULL = 5.0  # so a unit is present, at 1, when a fifth of its movement is made
_PARTED_UNITS, _WIDE_APART_UNITS = 0.025, 0.3  # the gap between the lips at 1 and at 5: 2 and 27 mm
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
_GROUPS = {
    unit: [[name for name in CHANNELS if name.startswith(movement)] for movement in movements]
    for unit, movements in _MOVEMENTS.items()
}


def action_units(
    expression: Mapping[str, float], unseen: Collection[str], lip_gap_units: float
) -> dict[str, float]:
    """A unit is the strongest of its movements, each the mean of the sides that can be seen."""
    units = {}
    for unit, groups in _GROUPS.items():
        seen = ([expression[name] for name in group if name not in unseen] for group in groups)
        if levels := [sum(sides) / len(sides) for sides in seen if sides]:
            units[unit] = round(
                _lips_part(lip_gap_units) if unit == "AU25" else _FULL * max(levels), 3
            )
    return units


def _lips_part(gap_units: float) -> float:
    if gap_units < _PARTED_UNITS:
        return max(gap_units / _PARTED_UNITS, 0.0)
    return min(
        1 + (_FULL - 1) * (gap_units - _PARTED_UNITS) / (_WIDE_APART_UNITS - _PARTED_UNITS), _FULL
    )
