"""What a method of placing points must do."""

from dataclasses import dataclass

from facewire.core.frame import Frame
from facewire.core.model import Core
from facewire.core.sighting import Sighting, sight
from facewire.mask.head import Head
from facewire.types import Floats, Points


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
