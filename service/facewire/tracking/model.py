"""A model: frozen, and shared by every stream that uses it."""

from dataclasses import dataclass
from typing import Any

from facewire.checks import require
from facewire.core.locator import Locator
from facewire.core.model import Core
from facewire.mask.channels import CHANNELS
from facewire.methods.base import Method
from facewire.shapes.scheme import PointScheme
from facewire.types import Indices


@dataclass(frozen=True, eq=False)
class Model:
    """Its points come from `locator` and `method`, which its file holds; all else from `core`."""

    scheme: PointScheme
    card: dict[str, Any]
    core: Core
    locator: Locator
    method: Method

    def __post_init__(self) -> None:
        require(self.locator.point_count == self.core.locator.point_count, "its locator is foreign")
        require(
            self.method.point_count(self.locator) == len(self.scheme), "points lack their names"
        )

    @property
    def expression_names(self) -> tuple[str, ...]:
        return CHANNELS

    @property
    def mask_triangles(self) -> Indices:
        return self.core.mask.triangles
