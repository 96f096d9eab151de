"""A model: frozen, and shared by every stream that uses it."""

from dataclasses import dataclass
from typing import Any

from facewire.boosted.hierarchy import Hierarchy
from facewire.boosted.proposer import Proposer
from facewire.checks import require
from facewire.mask.head import Head
from facewire.mask.model import Mask
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.scheme import PointScheme
from facewire.tracking.frame import Frame
from facewire.tracking.sighting import Sighting, sight
from facewire.types import Floats, Indices, Points


@dataclass(frozen=True, eq=False)
class Core:
    """What every model stands on: it finds, judges and poses any face, on its own points."""

    clusters: ShapeClusters
    hierarchy: Hierarchy
    proposer: Proposer
    mask: Mask

    def __post_init__(self) -> None:
        counts = (
            len(self.hierarchy.point_mirror),
            self.proposer.shapes.shape[1],
            len(self.mask.on_skin),
        )
        require(set(counts) == {self.point_count}, "its parts track different points")
        cue_count = self.point_count + len(self.mask.channels) + 1
        require(len(self.hierarchy.cue_mirror) == cue_count, "the cues do not match the mask")

    @property
    def point_count(self) -> int:
        return len(self.clusters.reference)


class Follower:
    """One face's share of a method. This one reports the core's points; others override it."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self._mirrored = False

    def begin(self, points_px: Points) -> Points:
        """The user has given the model's points; answer where the core's points roughly are."""
        return points_px

    def locate(self, frame: Frame, near_px: Points) -> Sighting | None:
        """Find the core's points. Called again, from the answer, while that is in doubt."""
        sighting = sight(self.core.clusters, self.core.hierarchy, frame, near_px, self._mirrored)
        self._mirrored = sighting.mirrored if sighting else False
        return sighting

    def finish(
        self, frame: Frame, sighting: Sighting, visibility: Floats, head: Head
    ) -> tuple[Points, Floats] | None:
        """Called once for each frame with the face, after the mask is fitted.

        Answers the model's points and their visibility, or None where they are the core's.
        """
        return None

    def refine(
        self, sighting: Sighting, core_px: Points, visibility: Floats, elapsed_s: float
    ) -> tuple[Points, Floats]:
        """The last word, on points that are already smoothed; nothing smooths the answer.

        `elapsed_s` is infinite where smoothing is off.
        """
        return core_px, visibility


@dataclass(frozen=True, eq=False)
class Method:
    """How a model places its points. This one leaves it to the core; others extend it."""

    def point_count(self, core: Core) -> int:
        """Also the place to check that the method's parts fit `core`."""
        return core.point_count

    def follower(self, core: Core) -> Follower:
        return Follower(core)


@dataclass(frozen=True, eq=False)
class Model:
    scheme: PointScheme
    card: dict[str, Any]
    core: Core
    method: Method

    def __post_init__(self) -> None:
        require(self.method.point_count(self.core) == len(self.scheme), "points lack their names")

    @property
    def expression_names(self) -> tuple[str, ...]:
        return self.core.mask.channels

    @property
    def mask_triangles(self) -> Indices:
        return self.core.mask.triangles
