"""The core: frozen, and shared by every model."""

from dataclasses import dataclass

from facewire.boosted.hierarchy import Hierarchy
from facewire.boosted.proposer import Proposer
from facewire.checks import require
from facewire.core.frame import Frame
from facewire.core.sighting import Sighting, sight
from facewire.mask.model import Mask
from facewire.shapes.clusters import ShapeClusters
from facewire.types import Points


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

    def locate(self, frame: Frame, near_px: Points) -> Sighting | None:
        return sight(self.clusters, self.hierarchy, frame, near_px, mirrored=False)
