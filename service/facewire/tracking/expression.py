"""From one frame's reading to steady gaze and expression, with what is hidden left out."""

import math
from typing import NamedTuple

import numpy as np

from facewire.core.judge import Sighting
from facewire.core.reader import GAP_UNITS, LIP_GAP, LOG_ERROR, Reading
from facewire.held import Held
from facewire.kernels import clamp, copy_into, kernel, mean_of, rounded
from facewire.mask.camera import angles_deg, from_sight_line
from facewire.mask.channels import (
    CHANNEL_PARTS,
    CHANNELS,
    EYE_PARTS,
    FULL_LOOK_DEG,
    HAS_REST,
    PART_POINTS,
)
from facewire.mask.head import Head
from facewire.shapes.procrustes import place_of
from facewire.tracking.record import Record, put_angles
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
# Some faces at rest look like a faint expression. That much is taken off, at so much a second,
# while the lips are together and no channel is high.
_MOST_REST, _REST_RISE, _REST_FALL = 0.15, 0.06, 0.15
_RESTING_GAP_UNITS, _MOST_RESTING = 0.025, 0.5
_LONGEST_STEP_S = 0.2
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
_OPPOSITE_LOOK = np.zeros(_COUNT, int)
_OPPOSITE_LOOK[_LOOKS] = _LOOKS[:, (1, 0, 3, 2)]


class Expression(NamedTuple):
    """What one face's readings have come to."""

    levels: Floats  # the reading, steadied, and with the looks
    gaze: Floats  # x and y against the line of sight; and how far the eyes cross, then a spare
    irises_px: Points
    shown: Floats  # for each channel, easing between 0 and 1
    rest: Floats  # the person's

    @classmethod
    def of(cls, rest: Floats) -> "Expression":
        levels, shown = np.zeros(LOG_ERROR + 1, np.float32), np.zeros(_COUNT, np.float32)
        gaze, irises_px = np.zeros((2, 2, 2), np.float32)
        return cls(levels, gaze, irises_px, shown, rest)

    def as_neutral(self) -> Floats:
        return np.asarray(self.levels[:_COUNT] * self.shown)


@kernel
def express(
    memory: Expression,
    reading: Reading,
    sighting: Sighting,
    head: Held[Head],
    neutral: Floats,
    since_s: float,
    record: Record,
) -> None:
    """Bring `record` on from the last frame. `since_s` is infinite where there is no past."""
    since_s = math.inf if record.hidden < 0 else since_s
    kept, easing = math.exp(-since_s / _MEMORY_S), math.exp(-since_s / _EASING_S)
    levels, unit_px = memory.levels, abs(sighting.fit.placement.factor)
    record.hidden = hidden = _hidden_parts(sighting.visibility, record.hidden)
    for i in range(len(levels)):
        lag = levels[i] - reading.levels[i]
        levels[i] = reading.levels[i] + lag * kept / (1 + (lag / _LEVEL_NOISE) ** 4)
    for eye in range(2):
        iris_px = place_of(reading.irises_px, eye)
        hold_still(memory.irises_px, eye, iris_px, _IRIS_NOISE_UNITS * unit_px, kept)
    _join_eyes(memory.gaze, reading.gazes, hidden, head.value.aimed.pose, kept)
    _look(levels, memory.gaze, head.value.aimed.pose, head.value.position_mm, record)
    resting_s = min(since_s, _LONGEST_STEP_S) if since_s < math.inf and _is_resting(levels) else 0.0
    for i in range(_COUNT):
        seen = 0.0 if hidden >> CHANNEL_PARTS[i, 0] & hidden >> CHANNEL_PARTS[i, 1] & 1 else 1.0
        # What comes into view counts at once, and what goes fades.
        memory.shown[i] = max(seen, memory.shown[i] * easing)
        level = _past_neutral(levels, neutral, i)
        if seen and HAS_REST[i]:
            memory.rest[i] = _rested(memory.rest[i], level, resting_s)
        level *= (
            level**2 * (1 + 2 * memory.rest[i] ** 2) / (level**2 + 2 * memory.rest[i] ** 2 + 1e-9)
        )
        fading = math.floor(clamp(level, 0, record.channels[i] * easing) * 1000) / 1000
        record.channels[i] = rounded(clamp(level, 0, 1), 1000) if seen else fading
    trust = 1 / (1 + (math.exp(levels[LOG_ERROR]) / _HALF_QUALITY_PERCENT) ** 4)
    trust *= min(unit_px / _READABLE_UNIT_PX, 1)
    record.quality = rounded(trust * (1 + mean_of(memory.shown)) / 2, 1000)
    record.lip_gap_units = GAP_UNITS * levels[LIP_GAP]
    copy_into(record.irises, memory.irises_px)


@kernel
def _past_neutral(levels: Floats, neutral: Floats, i: int) -> float:
    """A neutral look moves the middle, so the eyes can leave it both ways."""
    if HAS_REST[i]:
        return float((levels[i] - neutral[i]) / max(1 - neutral[i], 0.3))
    return float(levels[i] - neutral[i] - levels[_OPPOSITE_LOOK[i]] + neutral[_OPPOSITE_LOOK[i]])


@kernel
def _is_resting(levels: Floats) -> bool:
    for i in range(_COUNT):
        if HAS_REST[i] and levels[i] > _MOST_RESTING:
            return False
    return bool(GAP_UNITS * levels[LIP_GAP] < _RESTING_GAP_UNITS)


@kernel
def _rested(rest: float, level: float, resting_s: float) -> float:
    """A rest only ever lowers a channel, so it cannot turn into the opposite expression."""
    near = clamp(level, rest - _REST_FALL * resting_s, rest + _REST_RISE * resting_s)
    return clamp(near, 0, _MOST_REST)


@kernel
def _hidden_parts(visibility: Floats, was_hidden: int) -> int:
    hidden = 0
    for part in range(len(PART_POINTS)):
        seen = 0.0
        for n in range(PART_POINTS.shape[1]):
            seen += visibility[PART_POINTS[part, n]] / PART_POINTS.shape[1]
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
        joint += weight * place_of(gazes, eye)
        whole, least = whole + weight, min(least, says)
    old = place_of(shown, 0)
    aim = old + (joint * (1 / whole) - old) * (1 - kept * clamp(1 - 3 * whole, 0, 1))
    hold_still(shown, 0, aim, _GAZE_NOISE, kept)
    apart = (gazes[0, 0] - gazes[1, 0]) * pose[0, 0] + (gazes[0, 1] - gazes[1, 1]) * pose[1, 0]
    crossing = least * clamp(2 * (apart / 2 - _USUAL_VERGENCE), 0, max(apart / 2, 0))
    hold_still(shown, 1, crossing + 0j, _GAZE_NOISE, kept)


@kernel
def _look(levels: Floats, gaze: Floats, pose: Doubles, eyes_mm: Floats, record: Record) -> None:
    """Fill in the eyeLook channels, and the record's gaze."""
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
        for way in range(4):
            turn_deg = (own_deg if way < 2 else pitch_deg) * (-1 if way % 2 else 1)
            levels[_LOOKS[eye, way]] = clamp(turn_deg / FULL_LOOK_DEG, 0, 1)
    yaw_deg, pitch_deg = angles_deg(from_sight_line((a, b, c), eyes_mm[0], eyes_mm[1], eyes_mm[2]))
    off_deg = math.degrees(math.atan2(math.hypot(x, y), ahead))
    put_angles(record.gaze_deg, (yaw_deg, pitch_deg, off_deg))
