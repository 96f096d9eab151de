"""The personal method: the core's points give a start, and one person's levels correct it."""

import math
from dataclasses import dataclass

import numpy as np

from facewire.boosted.level import Level
from facewire.boosted.support import View
from facewire.checks import require, require_below, require_shape
from facewire.core.model import Core
from facewire.core.sighting import Sighting
from facewire.kernels import kernel
from facewire.methods.anchors import Anchors
from facewire.methods.base import Follower, Method
from facewire.shapes.patch import UNIT_PX
from facewire.types import Floats, Indices, Points

_STRANGE = 0.05  # the Procrustes distance from the labelled shapes at which doubt is half grown
_MOST_DOUBT = 0.5
_MOST_LEVELS = 16
_MEMORY_S = 0.1
# In a patch's pixels.
_MEANT_PX = 0.03 * UNIT_PX  # an anchor farther than this from its twin is there on purpose
_NOISE_PX = 0.4  # of a correction


@dataclass(frozen=True, eq=False)
class Personal(Method):
    anchors: Anchors
    levels: tuple[Level, ...]
    trust: Floats  # (points,): the share of the levels' correction that each point takes
    twins: Indices  # (points,): the core's point that means the same, or -1

    def point_count(self, core: Core) -> int:
        count = self.anchors.point_count(core.point_count)
        require(len(self.levels) <= _MOST_LEVELS, "it has too many levels")
        require_shape(self.trust, count)
        require_shape(self.twins, count)
        require_below(self.twins + 1, core.point_count + 1)
        require(all(it.support.point_count == count for it in self.levels), "a level does not fit")
        return count

    def follower(self, core: Core) -> Follower:
        return _PersonalFollower(core, self)


class _PersonalFollower(Follower):
    def __init__(self, core: Core, method: Personal) -> None:
        super().__init__(core)
        self._method = method
        self._all_clear = np.ones(len(method.trust), np.float32)
        self._shown = np.full((len(method.trust), 2), np.nan, np.float32)  # the last corrections

    def begin(self, points_px: Points) -> Points:
        return self._method.anchors.core_near(points_px)

    def refine(
        self, sighting: Sighting, core_px: Points, visibility: Floats, elapsed_s: float
    ) -> tuple[Points, Floats]:
        """The anchors move smoothly, so only the corrections need steadying, and no more flow."""
        method, anchors, to_frame = self._method, self._method.anchors, sighting.to_frame
        core = to_frame.undo(core_px)
        view, start = View(sighting.patch), anchors.place(core)
        shape = start.copy()
        for level in method.levels:
            level.step(view, shape, self._all_clear.copy())
        doubt = _MOST_DOUBT * (1 - 1 / (1 + (anchors.strangeness(core) / _STRANGE) ** 2))
        clear = anchors.share(sighting.clear)
        corrections = _corrections(start, shape, method.trust, clear, core, method.twins, doubt)
        _steady(self._shown, corrections, math.exp(-elapsed_s / _MEMORY_S))
        return to_frame(start + self._shown), anchors.share(visibility)


@kernel
def _corrections(
    start: Points,
    shape: Points,
    trust: Floats,
    clear: Floats,
    core: Points,
    twins: Indices,
    doubt: float,
) -> Points:
    """In a pose unlike any labelled one, what was learnt gives way to the core by `doubt`.

    A covered point takes nothing from the levels, since its own look says nothing.
    """
    corrections = np.zeros_like(start)
    for point in range(len(start)):
        x, y = shape[point, 0] - start[point, 0], shape[point, 1] - start[point, 1]
        share = (1 - doubt) * trust[point] * clear[point]
        corrections[point, 0], corrections[point, 1] = share * x, share * y
        if twins[point] >= 0:
            x, y = core[twins[point], 0] - start[point, 0], core[twins[point], 1] - start[point, 1]
            share = doubt / (1 + ((x * x + y * y) / _MEANT_PX**2) ** 2)
            corrections[point, 0] += share * x
            corrections[point, 1] += share * y
    return corrections


@kernel
def _steady(shown: Points, corrections: Points, kept: float) -> None:
    """Follow a large change at once, as in a blink, and a small one slowly. NaN has no past."""
    for point in range(len(shown)):
        for axis in range(2):
            lag = shown[point, axis] - corrections[point, axis]
            lag = 0.0 if math.isnan(lag) else lag * kept / (1 + (lag / _NOISE_PX) ** 2)
            shown[point, axis] = corrections[point, axis] + lag
