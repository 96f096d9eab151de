"""From one frame's reading to steady gaze and expression, with what is hidden left out."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from facewire.core.judge import Sighting
from facewire.core.reader import GAP_UNITS, LIP_GAP, LOG_ERROR, Reading
from facewire.held import Held, hold
from facewire.kernels import clamp, kernel, rounded
from facewire.mask.camera import Vector, angles_deg, from_sight_line
from facewire.mask.channels import CHANNEL_PARTS, CHANNELS, EYE_PARTS, FULL_LOOK_DEG, PART_POINTS
from facewire.mask.head import HeadState
from facewire.tracking.smoothing import hold_still
from facewire.types import Doubles, Floats, Points

_MEMORY_S, _EASING_S = 0.3, 0.08
# Changes smaller than these are taken for noise, and followed slowly.
_LEVEL_NOISE, _GAZE_NOISE, _IRIS_NOISE_UNITS = 0.08, 0.03, 0.004
_SEEN, _SEEN_SLACK = 0.5, 0.1  # a part must pass the first by the second to come or go
_SHUT = 0.7  # the blink at which an eye says nothing of the gaze
_USUAL_VERGENCE = 0.1  # the eyes' readings differ this much without being crossed
_HALF_QUALITY_PERCENT = 2.1  # the expected error at which blinks begin to be missed
_READABLE_UNIT_PX = 40.0  # under it an open eye is less than four pixels high
_COUNT = len(CHANNELS)
# For each eye, the right first: its channels for looking to image right and left, up and down.
_LOOKS = np.array(
    [
        [CHANNELS.index(f"eyeLook{way}{side}") for way in ways]
        for side, ways in (
            ("Right", ("In", "Out", "Up", "Down")),
            ("Left", ("Out", "In", "Up", "Down")),
        )
    ]
)


class _Memory(NamedTuple):
    levels: Floats  # the reading, steadied, and with the looks
    gaze: Floats  # x and y against the line of sight; and how far the eyes cross, then a spare
    irises_px: Points
    shown: Floats  # for each channel, easing between 0 and 1
    channels: Doubles  # what is reported


class Expression:
    """One face's. After `update`, its attributes describe that frame."""

    def __init__(self) -> None:
        levels, shown = np.zeros(LOG_ERROR + 1, np.float32), np.zeros(_COUNT, np.float32)
        gaze, irises_px = np.zeros((2, 2, 2), np.float32)
        self._memory = _Memory(levels, gaze, irises_px, shown, np.zeros(_COUNT))
        self._held = hold(self._memory)
        self._hidden = -1  # a bit for each hidden part; -1 before the first frame
        self.gaze_deg = (0.0, 0.0, 0.0)  # yaw, pitch, and from the camera
        self.quality = 0.0

    def update(
        self,
        reading: Reading,
        sighting: Sighting,
        head: HeadState,
        neutral: Floats,
        elapsed_s: float,
    ) -> None:
        """`elapsed_s` is infinite where smoothing is off."""
        unit_px = sighting.fit.placement.scale
        self._hidden, self.gaze_deg, self.quality = _update(
            self._held,
            reading.levels,
            reading.irises_px,
            reading.gazes,
            sighting.visibility,
            unit_px,
            head.real.pose,
            head.aimed.pose,
            neutral,
            self._hidden,
            elapsed_s,
        )

    @property
    def channels(self) -> dict[str, float]:
        return dict(zip(CHANNELS, self._memory.channels.tolist(), strict=False))

    @property
    def unseen(self) -> list[str]:
        return list(_unseen(self._hidden))

    @property
    def irises_px(self) -> Points | None:
        return None if self._hidden & _BOTH_EYES == _BOTH_EYES else self._memory.irises_px.copy()

    @property
    def lip_gap_units(self) -> float:
        return GAP_UNITS * self._memory.levels.item(LIP_GAP)

    def as_neutral(self) -> Floats:
        return np.asarray(self._memory.levels[:_COUNT] * self._memory.shown)


_BOTH_EYES = sum(1 << part for part in EYE_PARTS)


@cache
def _unseen(hidden: int) -> tuple[str, ...]:
    parts = zip(CHANNELS, CHANNEL_PARTS.tolist(), strict=True)
    return tuple(name for name, (one, other) in parts if hidden >> one & hidden >> other & 1)


@kernel
def _update(
    held: Held[_Memory],
    read_levels: Floats,
    irises_px: Points,
    gazes: Floats,
    visibility: Floats,
    unit_px: float,
    pose: Doubles,
    aimed_pose: Doubles,
    neutral: Floats,
    was_hidden: int,
    elapsed_s: float,
) -> tuple[int, tuple[float, float, float], float]:
    memory, elapsed_s = held.value, math.inf if was_hidden < 0 else elapsed_s
    kept, easing = math.exp(-elapsed_s / _MEMORY_S), math.exp(-elapsed_s / _EASING_S)
    hidden, levels = _hidden_parts(visibility, was_hidden), memory.levels
    for i in range(len(levels)):
        lag = levels[i] - read_levels[i]
        levels[i] = read_levels[i] + lag * kept / (1 + (lag / _LEVEL_NOISE) ** 4)
    for eye in range(2):
        iris_px = complex(irises_px[eye, 0], irises_px[eye, 1])
        hold_still(memory.irises_px[eye], iris_px, _IRIS_NOISE_UNITS * unit_px, kept)
    _join_eyes(memory.gaze, gazes, hidden, aimed_pose, kept)
    gaze_deg = _look(levels, memory.gaze, aimed_pose, (pose[0, 3], pose[1, 3], pose[2, 3]))
    for i in range(_COUNT):
        seen = 0.0 if hidden >> CHANNEL_PARTS[i, 0] & hidden >> CHANNEL_PARTS[i, 1] & 1 else 1.0
        # What comes into view counts at once, and what goes fades.
        memory.shown[i] = max(seen, memory.shown[i] * easing)
        level = (levels[i] - neutral[i]) / max(1 - neutral[i], 0.3)
        fading = math.floor(clamp(level, 0, memory.channels[i] * easing) * 1000) / 1000
        memory.channels[i] = rounded(clamp(level, 0, 1), 1000) if seen else fading
    trust = 1 / (1 + (math.exp(levels[LOG_ERROR]) / _HALF_QUALITY_PERCENT) ** 4)
    trust *= min(unit_px / _READABLE_UNIT_PX, 1)
    return hidden, gaze_deg, rounded(trust * (1 + memory.shown.mean()) / 2, 1000)


@kernel
def _hidden_parts(visibility: Floats, was_hidden: int) -> int:
    hidden = 0
    for part in range(len(PART_POINTS)):
        seen = 0.0
        for point in PART_POINTS[part]:
            seen += visibility[point] / PART_POINTS.shape[1]
        slack = 0.0 if was_hidden < 0 else _SEEN_SLACK if was_hidden >> part & 1 else -_SEEN_SLACK
        if seen < _SEEN + slack:
            hidden |= 1 << part
    return hidden


@kernel
def _join_eyes(shown: Floats, gazes: Floats, hidden: int, pose: Doubles, kept: float) -> None:
    """An eye counts if it shows and is open, and the nearer one more. A blink holds the gaze."""
    joint, whole, least = 0j, 0.0, 1.0
    for eye in range(2):
        says = 0.0 if hidden >> EYE_PARTS[eye] & 1 else clamp(2 * (_SHUT - gazes[eye, 2]), 0, 1)
        weight = (says + 1e-3) * (1 + (0.8 if eye else -0.8) * pose[0, 2])
        joint += weight * complex(gazes[eye, 0], gazes[eye, 1])
        whole, least = whole + weight, min(least, says)
    old = complex(shown[0, 0], shown[0, 1])
    aim = old + (joint * (1 / whole) - old) * (1 - kept * clamp(1 - 3 * whole, 0, 1))
    hold_still(shown[0], aim, _GAZE_NOISE, kept)
    apart = (gazes[0, 0] - gazes[1, 0]) * pose[0, 0] + (gazes[0, 1] - gazes[1, 1]) * pose[1, 0]
    crossing = least * clamp(2 * (apart / 2 - _USUAL_VERGENCE), 0, max(apart / 2, 0))
    hold_still(shown[1], crossing + 0j, _GAZE_NOISE, kept)


@kernel
def _look(levels: Floats, gaze: Floats, pose: Doubles, at_mm: Vector) -> tuple[float, float, float]:
    """Fill in the eyeLook channels, and answer the gaze."""
    x, y = float(gaze[0, 0]), float(gaze[0, 1])
    ahead = math.sqrt(max(1 - x * x - y * y, 0.01))
    a, b, c = x, y, -ahead
    yaw_deg, pitch_deg = angles_deg(
        (
            a * pose[0, 0] + b * pose[1, 0] + c * pose[2, 0],
            a * pose[0, 1] + b * pose[1, 1] + c * pose[2, 1],
            a * pose[0, 2] + b * pose[1, 2] + c * pose[2, 2],
        )
    )
    for eye in range(2):
        own_deg = yaw_deg + math.degrees(gaze[1, 0]) * (-1 if eye else 1)
        for way, turn_deg in enumerate((own_deg, -own_deg, pitch_deg, -pitch_deg)):
            levels[_LOOKS[eye, way]] = clamp(turn_deg / FULL_LOOK_DEG, 0, 1)
    yaw_deg, pitch_deg = angles_deg(from_sight_line((a, b, c), *at_mm))
    off_deg = math.degrees(math.atan2(math.hypot(x, y), ahead))
    return rounded(yaw_deg, 100), rounded(pitch_deg, 100), rounded(off_deg, 100)
