"""The adaptive active shape model: KLT carries the points on, and profiles and shape hold them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facewire.asm.fitter import Fitter
from facewire.asm.profiles import Profiles
from facewire.asm.pyramid import Pyramid
from facewire.boosted.channels import integrate
from facewire.checks import require, require_shape
from facewire.core.frame import Frame
from facewire.core.model import Core
from facewire.core.sighting import Sighting, in_view
from facewire.kernels import kernel
from facewire.mask.head import Head
from facewire.methods.anchors import Anchors
from facewire.methods.base import Follower, Method
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.flow import follow
from facewire.shapes.patch import UNIT_PX
from facewire.types import Floats, Points

# The pyramid levels that a search visits: for a new face, after an unsure move, and otherwise.
_FIRST_LEVELS, _ALL_LEVELS, _FINE_LEVELS = (3, 2, 1, 1, 0, 0), (3, 2, 1, 0), (1, 0)
# In a patch's pixels: the error of the mask's prediction, of the last points, and of a sure flow.
_GUESS_PX, _LAST_PX, _SURE_FLOW_PX = 2.0, 0.45, 1.2
# Mean distances from the judge's points, in face units.
_AGREED_UNITS, _LOST_UNITS = 0.06, 0.15
_SURE = 0.9
_LESSON_FRAMES = 8  # even, so that the shapes learned from are constrained ones


@dataclass(frozen=True, eq=False)
class ActiveShape(Method):
    """Its shapes hold the core's points, followed by the user's if there are anchors."""

    clusters: ShapeClusters
    profiles: Profiles
    anchors: Anchors | None = None
    learning_rate: float = 0.05  # the paper's K; 0 turns adaptation off
    use_klt: bool = True
    use_mask: bool = True

    def point_count(self, core: Core) -> int:
        own = self.anchors.point_count(core.point_count) if self.anchors else 0
        reference, means = self.clusters.reference, self.clusters.means
        require_shape(reference, core.point_count + own, 2)
        require_shape(self.profiles.normals, len(means), len(reference), 2)
        require((means @ reference.ravel() > 0).all(), "a cluster's mean shape has no size")
        require(0 <= self.learning_rate < 1, "the learning rate is out of range")
        return own or core.point_count

    def follower(self, core: Core) -> "ShapeFollower":
        return ShapeFollower(core, self)


class _Fit(NamedTuple):
    patch: Floats
    shape: Points  # in the patch
    points_px: Points
    seen: Floats
    miss_units: float


class ShapeFollower(Follower):
    """The core only judges: it gives the confidence, and says which points show."""

    def __init__(self, core: Core, method: ActiveShape) -> None:
        super().__init__(core)
        self.fitter = Fitter(method.clusters, method.profiles)
        self.restarts = 0
        self._method, self._anchors = method, method.anchors
        self._on_skin = self._shared(core.mask.on_skin)
        self._last: _Fit | None = None  # of the frame before
        self._now: tuple[_Fit, Pyramid] | None = None
        self._age = 0

    def begin(self, points_px: Points) -> Points:
        return self._anchors.core_near(points_px) if self._anchors else points_px

    def locate(self, frame: Frame, near_px: Points) -> Sighting | None:
        count = len(near_px)
        if self._last and not self._now and not self._method.use_mask:
            near_px = self._last.points_px[:count]
        judged = super().locate(frame, near_px)
        if judged is None:
            return None
        pyramid = Pyramid(integrate(judged.patch))
        fit = self._fit(judged, pyramid, near_px)
        self._now, points_px = (fit, pyramid), fit.points_px[:count]
        placement, yaw_deg = self.core.hierarchy.estimator.read(points_px)
        if not in_view(placement, frame):
            return None
        return judged._replace(points_px=points_px, placement=placement, yaw_deg=yaw_deg)

    def finish(
        self, frame: Frame, sighting: Sighting, visibility: Floats, head: Head
    ) -> tuple[Points, Floats] | None:
        count, rate = len(visibility), self._method.learning_rate
        if self._now:
            (fit, pyramid), self._now = self._now, None
            if rate and self._age % _LESSON_FRAMES == 0:
                # A doubtful frame takes a step of 0, so that warming up compiles this too.
                sure = sighting.confidence > _SURE and fit.miss_units < _AGREED_UNITS
                # What lies beyond the face's edge changes as the head moves: it is not learned.
                self.fitter.adapt(pyramid, fit.shape, fit.seen * self._on_skin, rate * sure)
            self._last, self._age, points_px = fit, self._age + 1, fit.points_px
        else:  # a face at the frame's edge, which only its finder could see
            points_px = extend(self._anchors, sighting.points_px)
        return (points_px[count:], self._anchors.share(visibility)) if self._anchors else None

    def _fit(self, judged: Sighting, pyramid: Pyramid, near_px: Points) -> _Fit:
        patch, to_frame = judged.patch.astype(np.float32), judged.to_frame
        seen = self._shared(_seen(judged.clear, judged.facing))
        judged_shape = to_frame.undo(judged.points_px)

        def fit_of(shape: Points) -> _Fit:
            miss_units = _mean_miss(shape, judged_shape, seen) / UNIT_PX
            return _Fit(patch, shape, to_frame(shape), seen, miss_units)

        if last := self._last:
            moves_px = extend(self._anchors, near_px - last.points_px[: len(near_px)])
            guess = to_frame.undo(last.points_px + moves_px)
            fit = fit_of(self._track(last, patch, pyramid, guess, seen))
            if fit.miss_units < _LOST_UNITS:
                return fit
            self.restarts += 1
        # No modes: the mean shape of the face's view, laid over it.
        start = self._method.clusters.constrain(extend(self._anchors, judged_shape), 0)
        return fit_of(self.fitter.search(pyramid, start, seen, _FIRST_LEVELS))

    def _track(
        self, last: _Fit, patch: Floats, pyramid: Pyramid, guess: Points, seen: Floats
    ) -> Points:
        variances = np.full(len(guess), _GUESS_PX**2 + _LAST_PX**2, np.float32)
        calm = not self._now  # a second look at one frame means that the face has jumped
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
def _seen(clear: Floats, facing: Floats) -> Floats:
    seen = np.empty_like(clear)
    for point in range(len(seen)):
        seen[point] = clear[point] * min(max(facing[point], 0), 1)
    return seen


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
