"""One person's readings over a recording: the few that events are made of."""

from array import array
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from facewire.core.frame import FRAME_MS
from facewire.tracking.action_units import ACTION_UNITS, LIP_GAP_SCALE
from facewire.tracking.result import Face
from facewire.types import Doubles, Flags, Floats

Angles = NDArray[np.complex128]  # yaw + i pitch, in degrees

_BLINKS = ("eyeBlinkLeft", "eyeBlinkRight")
_UNIT_MM = 90  # of an ordinary face
_RATE_FRAMES = 8  # some cameras stamp their frames in bunches


@dataclass(frozen=True)
class Times:
    edges_s: Doubles  # when each frame begins, and then when the last one ends
    fps: float  # the usual rate

    @classmethod
    def of(cls, times_ms: "array[float]") -> "Times":
        starts_s = np.maximum.accumulate(times_ms) / 1000
        apart = min(_RATE_FRAMES, len(starts_s) - 1)
        step_s = float(np.median(starts_s[apart:] - starts_s[:-apart])) / apart if apart else 0
        step_s = step_s or FRAME_MS / 1000
        return cls(np.append(starts_s, starts_s[-1] + step_s), 1 / step_s)

    @cached_property
    def lengths_s(self) -> Doubles:
        return np.diff(self.edges_s)

    @cached_property
    def even_lengths_s(self) -> Doubles:
        """As if no frames were stamped in bunches; never 0."""
        even_s: Doubles = uniform_filter1d(self.lengths_s, _RATE_FRAMES)
        return even_s.clip(0.1 / self.fps)

    def total_s(self, frames: Flags) -> float:
        return float(self.lengths_s[frames].sum())

    def frames_in(self, time_s: float) -> int:
        """An odd count, so that a window of it has a middle; at least 3."""
        return min(max(round(time_s * self.fps), 3), len(self.edges_s)) | 1


@dataclass(frozen=True)
class Series:
    """A value for each frame of the recording; NaN where it could not be seen."""

    times: Times
    quality: Doubles
    closure: Doubles  # of the more open eye, 0 to 1
    smile: Doubles  # AU12
    lip_gap_mm: Doubles
    roll_deg: Doubles
    head: Angles  # in camera axes
    facing: Angles  # this and the gaze are from the line to the camera
    gaze: Angles

    @property
    def in_view(self) -> Flags:
        return ~np.isnan(self.quality)


class Log:
    """Gathers one person's faces."""

    def __init__(self) -> None:
        self._frames, self._readings = array("q"), array("f")
        self._units = array("f")

    def add(self, frame: int, face: Face) -> None:
        units, pose, levels = face.action_units or {}, face.pose, face.expression
        self._units.extend([units.get(unit, nan) for unit in ACTION_UNITS])
        lids = [levels[it] for it in _BLINKS if it not in (face.unseen or ())] if levels else []
        self._frames.append(frame)
        self._readings.extend(
            (face.quality or 0, min(lids, default=nan), pose.roll if pose else nan)
        )
        for angles in pose, pose and pose.facing, face.gaze:
            self._readings.extend((angles.yaw, angles.pitch) if angles else (nan, nan))

    def unit_means(self, times: Times) -> dict[str, float]:
        units = np.ma.masked_invalid(self._rows(self._units))
        means = np.ma.average(units, 0, times.even_lengths_s[self._frames]).tolist()
        return {unit: it for unit, it in zip(ACTION_UNITS, means, strict=True) if it is not None}

    def _rows(self, values: "array[float]") -> Floats:
        return np.frombuffer(values, np.float32).reshape(len(self._frames), -1)

    def series(self, times: Times) -> Series:
        def over_time(column: Floats) -> Doubles:
            values = np.full(len(times.lengths_s), nan)
            values[self._frames] = column
            return values

        quality, closure, roll_deg, *angles = map(over_time, self._rows(self._readings).T)
        head, facing, gaze = (
            yaw + 1j * pitch for yaw, pitch in zip(angles[::2], angles[1::2], strict=True)
        )
        units = dict(zip(ACTION_UNITS, self._rows(self._units).T, strict=True))
        return Series(
            times,
            quality=quality,
            closure=closure,
            smile=over_time(units["AU12"]),
            lip_gap_mm=_UNIT_MM * np.interp(over_time(units["AU25"]), *LIP_GAP_SCALE),
            roll_deg=roll_deg,
            head=head,
            facing=facing,
            gaze=gaze - (head - facing),
        )
