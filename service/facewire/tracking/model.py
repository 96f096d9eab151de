"""A model: frozen, and shared by every stream that uses it."""

from dataclasses import dataclass
from typing import Any

from facewire.checks import require
from facewire.core.model import Core
from facewire.methods.base import Method
from facewire.shapes.scheme import PointScheme
from facewire.types import Indices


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
