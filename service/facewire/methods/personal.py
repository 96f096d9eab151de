"""The personal method: the core's points give a start, and one person's levels correct it."""

import math
from dataclasses import dataclass

import numpy as np

from facewire.boosted.channels import integrate
from facewire.boosted.level import MOST_LEVELS, Level, step
from facewire.checks import require, require_below, require_shape
from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.locator import Locator
from facewire.kernels import kernel
from facewire.methods.anchors import Anchors
from facewire.methods.base import Follower, Method
from facewire.shapes.patch import UNIT_PX
from facewire.types import Floats, Gray, Indices, Points

_STRANGE = 0.05  # the Procrustes distance from the labelled shapes at which doubt is half grown
_MOST_DOUBT = 0.5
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

    def point_count(self, locator: Locator) -> int:
        count = self.anchors.point_count(locator.point_count)
        require(0 < len(self.levels) <= MOST_LEVELS, "it has too many levels")
        require_shape(self.trust, count)
        require_shape(self.twins, count)
        require_below(self.twins + 1, locator.point_count + 1)
        for level in self.levels:
            require(isinstance(level, Level), "a level is of another kind")
            level.check(count)
        return count

    def core_near(self, points_px: Points) -> Points:
        return self.anchors.core_near(points_px)

    def follower(self, locator: Locator, start_px: Points | None = None) -> Follower:
        return _PersonalFollower(self)


class _PersonalFollower(Follower):
    def __init__(self, method: Personal) -> None:
        self._method = method
        self._shown = np.full((len(method.trust), 2), np.nan, np.float32)  # the last corrections

    def place(
        self, frame: Frame, sighting: Sighting, steady_px: Points, elapsed_s: float
    ) -> tuple[Points, Floats]:
        """The anchors move smoothly, so only the corrections need steadying, and no more flow."""
        method, anchors, fit = self._method, self._method.anchors, sighting.fit
        core = fit.to_frame.undo(steady_px)
        start = anchors.place(core)
        shape = start.copy()
        correct(method.levels, fit.patch, shape)
        doubt = _MOST_DOUBT * (1 - 1 / (1 + (anchors.strangeness(core) / _STRANGE) ** 2))
        clear = anchors.share(fit.clear)
        corrections = _corrections(start, shape, method.trust, clear, core, method.twins, doubt)
        _steady(self._shown, corrections, math.exp(-elapsed_s / _MEMORY_S))
        return fit.to_frame(start + self._shown), anchors.share(sighting.visibility)


@kernel
def correct(levels: tuple[Level, ...], patch: Gray, shape: Points) -> None:
    """Move `shape` in place. One person's levels know nothing of cover or pose."""
    sums = integrate(patch)
    for level in levels:
        step(level, sums, shape, np.ones(len(shape), np.float32), 0.0, 0.0)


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
