"""The personal method: the core's points give a start, and one person's levels correct it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facewire.boosted.channels import integrate
from facewire.boosted.level import MOST_LEVELS, Level, step
from facewire.checks import require, require_below, require_shape
from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.locator import Locator
from facewire.held import Held, hold
from facewire.kernels import copy_into, frozen, kernel
from facewire.methods.anchors import Anchors, anchored, shared, strangeness
from facewire.methods.base import Follower, Method
from facewire.shapes.patch import UNIT_PX
from facewire.shapes.procrustes import place_of, put_place, untransform
from facewire.types import Floats, Gray, Indices, Points, Shapes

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


class _Memory(NamedTuple):
    """The method's arrays, as a kernel takes them, and what one face keeps."""

    levels: tuple[Level, ...]
    weights: Floats
    nearness: Floats
    unit_shapes: Shapes
    trust: Floats
    twins: Indices
    shown: Points  # the last corrections
    points_px: Points
    visibility: Floats


class _PersonalFollower(Follower):
    def __init__(self, method: Personal) -> None:
        anchors, count = method.anchors, len(method.trust)
        parts = method.levels, anchors.weights, anchors.nearness, anchors.unit_shapes
        shown, points_px = np.zeros((2, count, 2), np.float32)
        self._placed = points_px, np.zeros(count, np.float32)
        self._memory = hold(
            _Memory(*frozen((*parts, method.trust, method.twins)), shown, *self._placed)
        )

    def place(
        self, frame: Frame, seen: Held[Sighting], steady_px: Points, since_s: float
    ) -> tuple[Points, Floats]:
        _place(self._memory, seen, steady_px, since_s)
        return self._placed


@kernel
def _place(held: Held[_Memory], seen: Held[Sighting], steady_px: Points, since_s: float) -> None:
    """The anchors move smoothly, so only the corrections need steadying, and no more flow."""
    memory, fit, (factor, shift) = held.value, seen.value.fit, seen.value.fit.to_frame
    core = untransform(steady_px, factor, shift)
    start = anchored(memory.weights, core)
    shape = start.copy()
    correct(memory.levels, fit.patch, shape)
    doubt = _MOST_DOUBT * (1 - 1 / (1 + (strangeness(core, memory.unit_shapes) / _STRANGE) ** 2))
    clear = shared(memory.nearness, fit.clear)
    corrections = _corrections(start, shape, memory.trust, clear, core, memory.twins, doubt)
    _steady(memory.shown, corrections, math.exp(-since_s / _MEMORY_S))
    for point in range(len(start)):
        place = place_of(start, point) + place_of(memory.shown, point)
        put_place(memory.points_px, point, factor * place + shift)
    copy_into(memory.visibility, shared(memory.nearness, seen.value.visibility))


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
    """Follow a large change at once, as in a blink, and a small one slowly."""
    for point in range(len(shown)):
        for axis in range(2):
            lag = shown[point, axis] - corrections[point, axis]
            lag = lag * kept / (1 + (lag / _NOISE_PX) ** 2)
            shown[point, axis] = corrections[point, axis] + lag
