"""Which points a model tracks, and how they relate."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import orjson

from facewire.errors import InputError
from facewire.types import Indices

MAX_POINTS = 256


@dataclass(frozen=True)
class PointScheme:
    names: tuple[str, ...]
    outlines: tuple[tuple[int, ...], ...] = ()  # polylines; a closed one repeats its first point

    def __post_init__(self) -> None:
        if not 1 <= len(self.names) <= MAX_POINTS:
            raise InputError(f"expected 1 to {MAX_POINTS} points, got {len(self.names)}")
        if len(set(self.names)) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise InputError(f"two points are named {twice!r}")
        if any(not 0 <= point < len(self.names) for line in self.outlines for point in line):
            raise InputError("an outline joins a point that does not exist")

    def __len__(self) -> int:
        return len(self.names)

    def select(self, *prefixes: str) -> Indices:
        """The points whose names start with any of `prefixes`."""
        return np.flatnonzero([name.startswith(prefixes) for name in self.names]).astype(np.int32)

    def mirror_order(self) -> Indices:
        """For each point, the one that takes its place in a mirror."""
        return np.array([self.names.index(other_side(name)) for name in self.names], np.int32)


def other_side(name: str) -> str:
    for left, right in (("left", "right"), ("Left", "Right")):
        if left in name or right in name:
            return name.replace(left, right) if left in name else name.replace(right, left)
    return name


def _bundled(name: str) -> PointScheme:
    stored = orjson.loads(files(__package__).joinpath(f"{name}.json").read_bytes())
    return PointScheme(tuple(stored["names"]), tuple(map(tuple, stored["outlines"])))


IBUG68 = _bundled("ibug68")
