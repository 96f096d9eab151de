"""The adaptive active shape model: KLT carries the points on, and profiles and shape hold them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facewire.asm.fitter import Fitter
from facewire.asm.profiles import Profiles
from facewire.asm.pyramid import Pyramid
from facewire.asm.subspace import Subspace, subspaces
from facewire.boosted.channels import integrate
from facewire.checks import require, require_shape
from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.locator import Locator
from facewire.held import Held, fetch
from facewire.kernels import kernel
from facewire.methods.anchors import Anchors
from facewire.methods.base import Follower, Method
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.flow import follow
from facewire.shapes.patch import UNIT_PX
from facewire.shapes.scheme import IBUG68
from facewire.types import Floats, Gray, Points

# The pyramid levels that a search visits: for a new face, after an unsure move, and otherwise.
_FIRST_LEVELS, _ALL_LEVELS, _FINE_LEVELS = (3, 2, 1, 1, 0, 0), (3, 2, 1, 0), (1, 0)
# In a patch's pixels: the error of the mask's prediction, of the last points, and of a sure flow.
_GUESS_PX, _LAST_PX, _SURE_FLOW_PX = 2.0, 0.45, 1.2
# Mean distances from the judge's points, in face units.
_AGREED_UNITS, _LOST_UNITS = 0.06, 0.15
_SURE = 2.2  # log-odds: nine in ten
_JUMP_UNITS = 0.1  # a face this far from where it was expected is searched at every level
_ADAPTING_FRAMES = 16  # even, so that the shapes learned from are constrained ones
_JAW = IBUG68.select("jaw")


@dataclass(frozen=True, eq=False)
class ActiveShape(Method):
    """Its shapes hold the core's points, followed by the user's if there are anchors."""

    clusters: ShapeClusters
    profiles: Profiles
    anchors: Anchors | None = None
    learning_rate: float = 0.05  # the paper's K; 0 turns adaptation off
    use_klt: bool = True
    use_mask: bool = True

    def point_count(self, locator: Locator) -> int:
        own = self.anchors.point_count(locator.point_count) if self.anchors else 0
        self.clusters.check()
        reference, means = self.clusters.reference, self.clusters.means
        require_shape(reference, locator.point_count + own, 2)
        require_shape(self.profiles.normals, len(means), len(reference), 2)
        require((means @ reference.ravel() > 0).all(), "a cluster's mean shape has no size")
        require(0 <= self.learning_rate < 1, "the learning rate is out of range")
        return own or locator.point_count

    def core_near(self, points_px: Points) -> Points:
        return self.anchors.core_near(points_px) if self.anchors else points_px

    def follower(self, locator: Locator, start_px: Points | None = None) -> "ShapeFollower":
        return ShapeFollower(self, locator.point_count)

    @cached_property
    def subspaces(self) -> tuple[Subspace, ...]:
        return subspaces(self.clusters)


class _Search(NamedTuple):
    patch: Gray
    shape: Points  # in the patch
    points_px: Points
    miss_units: float


class ShapeFollower(Follower):
    """The locator only judges: it gives the patch, and puts a search that is lost back."""

    def __init__(self, method: ActiveShape, core_count: int) -> None:
        self.fitter = Fitter(method.clusters, method.profiles, method.subspaces)
        self.restarts = 0
        self.needs_smoothing = method.anchors is not None
        self._method, self._anchors = method, method.anchors
        self._on_skin = self._shared(
            np.isin(range(core_count), _JAW, invert=True).astype(np.float32)
        )
        self._last: _Search | None = None
        self._age = 0

    def refit(self, held: Held[Sighting], guess_px: Points) -> Points:
        self._sighting = sighting = fetch(held)
        count, rate = len(guess_px), self._method.learning_rate
        if self._last and not self._method.use_mask:
            guess_px = self._last.points_px[:count]
        pyramid, seen = Pyramid(integrate(sighting.fit.patch)), self._shared(sighting.visibility)
        self._last = found = self._search(sighting, pyramid, guess_px, seen)
        if rate and self._age % _ADAPTING_FRAMES == 0:
            # A doubtful frame takes a step of 0, so that warming up compiles this too.
            sure = sighting.log_odds > _SURE and found.miss_units < _AGREED_UNITS
            # What lies beyond the face's edge changes as the head moves: it is not learned.
            self.fitter.adapt(pyramid, found.shape, seen * self._on_skin, rate if sure else 0.0)
        self._age += 1
        return found.points_px[:count]

    def place(
        self, frame: Frame, seen: Held[Sighting], steady_px: Points, since_s: float
    ) -> tuple[Points, Floats]:
        sighting = self._sighting
        if not (self._anchors and self._last):
            return steady_px, sighting.visibility
        return self._last.points_px[len(steady_px) :], self._anchors.share(sighting.visibility)

    def _search(
        self, sighting: Sighting, pyramid: Pyramid, guess_px: Points, seen: Floats
    ) -> _Search:
        patch, to_frame = sighting.fit.patch, sighting.fit.to_frame
        judged = to_frame.undo(sighting.fit.points_px)

        def ending_at(shape: Points) -> _Search:
            return _Search(patch, shape, to_frame(shape), _mean_miss(shape, judged, seen) / UNIT_PX)

        if last := self._last:
            moves_px = extend(self._anchors, guess_px - last.points_px[: len(guess_px)])
            guess = to_frame.undo(last.points_px + moves_px)
            calm = _mean_miss(guess, judged, seen) < _JUMP_UNITS * UNIT_PX
            found = ending_at(self._track(last, patch, pyramid, guess, seen, calm))
            if found.miss_units < _LOST_UNITS:
                return found
            self.restarts += 1
        # No modes: the mean shape of the face's view, laid over it.
        start = self._method.clusters.constrain(extend(self._anchors, judged), 0)
        return ending_at(self.fitter.search(pyramid, start, seen, _FIRST_LEVELS))

    def _track(
        self,
        last: _Search,
        patch: Gray,
        pyramid: Pyramid,
        guess: Points,
        seen: Floats,
        calm: bool,
    ) -> Points:
        variances = np.full(len(guess), _GUESS_PX**2 + _LAST_PX**2, np.float32)
        if self._method.use_klt:
            flowed = guess.copy()
            flow_variances = follow(last.patch, patch, last.shape, flowed, _GUESS_PX, 2)
            calm = calm and flow_variances @ seen < _SURE_FLOW_PX**2 * seen.sum()
            # A hidden point would flow with its cover, and one on the face's edge with the skin.
            _trust_flow(guess, variances, flowed, flow_variances, seen * self._on_skin)
        if calm and self._age % 2:
            return self.fitter.nudge(pyramid, guess, seen, variances)
        return self.fitter.search(pyramid, guess, seen, _FINE_LEVELS if calm else _ALL_LEVELS)

    def _shared(self, values: Floats) -> Floats:
        """A value for each of the core's points, then its share for each of the user's."""
        return np.concatenate([values, self._anchors.share(values)]) if self._anchors else values


def extend(anchors: Anchors | None, core_points: Points) -> Points:
    """The core's points, then the user's as they would lie with them."""
    return np.concatenate([core_points, anchors.place(core_points)]) if anchors else core_points


@kernel
def _trust_flow(
    shape: Points, variances: Floats, flowed: Points, flow_variances: Floats, trust: Floats
) -> None:
    for point in range(len(shape)):
        variances[point] += trust[point] * (flow_variances[point] - _GUESS_PX**2)
        for axis in range(2):
            shape[point, axis] += trust[point] * (flowed[point, axis] - shape[point, axis])


@kernel
def _mean_miss(shape: Points, judged: Points, seen: Floats) -> float:
    miss, whole = 0.0, 1e-3
    for point in range(len(judged)):
        x, y = shape[point, 0] - judged[point, 0], shape[point, 1] - judged[point, 1]
        miss, whole = miss + seen[point] * np.hypot(x, y), whole + seen[point]
    return miss / whole
