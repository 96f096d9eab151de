"""A stream's time, as motion should take it."""

import math
from collections import deque
from numbers import Real

from facewire.core.frame import FRAME_MS
from facewire.errors import InputError

_LONGEST_MS = 60_000.0
_MOST_OWED_MS = 500.0
_RECENT_FRAMES = 16
_BUNCHED = 0.25  # of the usual time between frames


class Clock:
    """Frames in a bunch were taken at the usual pace, so the pause after it is shorter."""

    def __init__(self) -> None:
        self.time_ms, self._is_new = -FRAME_MS, True
        self._recent_ms = deque([FRAME_MS] * 2, _RECENT_FRAMES)
        self._owed_ms = 0.0

    def tick(self, time_ms: float | None) -> float:
        """The seconds since the last frame; a clock that stalls or steps back counts one frame."""
        if time_ms is None:
            self.time_ms, self._is_new = self.time_ms + FRAME_MS, False
            return FRAME_MS / 1000
        if not (isinstance(time_ms, float | Real) and math.isfinite(time_ms)):
            raise InputError(f"time_ms must be a finite number, got {time_ms!r}")
        stamped_ms, self.time_ms = float(time_ms) - self.time_ms, float(time_ms)
        usual_ms = sum(self._recent_ms) / len(self._recent_ms)
        usual_ms = usual_ms if usual_ms > 1 else FRAME_MS
        if stamped_ms < 0 or self._is_new:  # a stream may start at any time
            self._is_new = False
            return usual_ms / 1000
        self._recent_ms.append(min(stamped_ms, _MOST_OWED_MS))
        if stamped_ms < _BUNCHED * usual_ms:
            self._owed_ms = min(self._owed_ms + usual_ms - stamped_ms, _MOST_OWED_MS)
            return usual_ms / 1000
        repaid_ms = min(max(stamped_ms - usual_ms, 0), self._owed_ms)
        self._owed_ms -= repaid_ms
        return min(stamped_ms - repaid_ms, _LONGEST_MS) / 1000
