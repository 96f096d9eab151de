"""What a level sees: support samples around points, then the shape itself."""

from typing import NamedTuple

import numpy as np

from facewire.boosted.channels import FEATURE_ONE
from facewire.checks import require, require_below, require_shape
from facewire.kernels import kernel
from facewire.lanes import LANES, RUN, load, rectify, root, spread, store, total
from facewire.shapes.scheme import MAX_POINTS
from facewire.types import Features, Floats, Indices, Points

GRID = 3
PLACE_FEATURES = GRID * GRID * LANES
SHAPE_GAIN = FEATURE_ONE / 16  # 16 pixels weigh as much as one place's whole appearance
# Edges fainter than this share of the patch's contrast, plus so many grey levels, stay faint.
_FLOOR_SHARE, _FLOOR_LEVELS = 0.3, 0.5


class CellSupport(NamedTuple):
    """Gradient channels in a 3 × 3 grid of cells, at places on the lines between points."""

    point_count: int
    ends: Indices  # (places, 2): two points; the place is covered when the first one is
    along: Floats  # (places,): 0 is the first point, and 1 the second
    cell_px: float

    @classmethod
    def at_points(cls, point_count: int, cell_px: float) -> "CellSupport":
        ends = np.arange(point_count, dtype=np.int32)[:, None].repeat(2, axis=1)
        return cls(point_count, ends, np.zeros(point_count, np.float32), cell_px)

    def check(self) -> None:
        require_shape(self.along, None)
        require_shape(self.ends, len(self.along), 2)
        require_below(self.ends, self.point_count)
        require(max(len(self.along), self.point_count) <= MAX_POINTS, "a level samples too much")
        require(0 < self.cell_px < 1000, "a cell has no size")

    @property
    def size(self) -> int:
        return padded(len(self.along) * PLACE_FEATURES + 3 * self.point_count)


@kernel
def between(place: float, last: int) -> tuple[int, float]:
    """A whole index below `last` and the share of the next; NaN gives 0."""
    inside = min(place, last - 1e-3) if place > 0 else 0.0
    return int(inside), inside - int(inside)


@kernel
def padded(count: int) -> int:
    """Features end in zeros, up to a whole run."""
    return (count + RUN - 1) // RUN * RUN


@kernel
def contrast_of(sums: Floats) -> float:
    """The mean strength of a patch's edges, in grey levels."""
    height, width = sums.shape[0] - 1, sums.shape[1] - 1
    return float(total(load(sums, sums.size - LANES)) / (height * width))


@kernel
def sample_cells(support: CellSupport, sums: Floats, shape: Points, clear: Floats) -> Features:
    """Each place's cells, then each point's x, y and chance of having nothing in front.

    `sums` is from `integrate`. Covered places count less.
    """
    _, ends, along, cell_px = support
    height, width = sums.shape[0] - 1, sums.shape[1] - 1
    stride, side = (width + 1) * LANES, GRID + 1
    features = np.zeros(padded(len(ends) * PLACE_FEATURES + 3 * len(shape)), np.int16)
    corners = np.empty(side * side * LANES, np.float32)
    cells = np.empty(PLACE_FEATURES, np.float32)
    # The floor follows the patch's contrast, so dim faces read as bright ones do.
    floor = (_FLOOR_SHARE * contrast_of(sums) + _FLOOR_LEVELS) * (GRID * cell_px) ** 2
    for n in range(len(ends)):
        point, other = ends[n, 0], ends[n, 1]
        place_x = shape[point, 0] + along[n] * (shape[other, 0] - shape[point, 0])
        place_y = shape[point, 1] + along[n] * (shape[other, 1] - shape[point, 1])
        for row in range(side):
            y, down = between(place_y + 0.5 + (row - GRID / 2) * cell_px, height)
            for column in range(side):
                x, right = between(place_x + 0.5 + (column - GRID / 2) * cell_px, width)
                at = y * stride + x * LANES
                upper, lower = load(sums, at), load(sums, at + stride)
                upper = upper + (load(sums, at + LANES) - upper) * spread(right)
                lower = lower + (load(sums, at + stride + LANES) - lower) * spread(right)
                store(
                    corners, (row * side + column) * LANES, upper + (lower - upper) * spread(down)
                )
        mass = spread(0)
        for row in range(GRID):
            for column in range(GRID):
                at = (row * side + column) * LANES
                upper = load(corners, at + LANES) - load(corners, at)
                lower = load(corners, at + (side + 1) * LANES) - load(corners, at + side * LANES)
                cell = rectify(lower - upper)
                store(cells, (row * GRID + column) * LANES, cell)
                mass = mass + cell
        gain = spread((FEATURE_ONE * clear[point]) ** 2 / (total(mass) + floor))
        for at in range(0, PLACE_FEATURES, LANES):
            store(features, n * PLACE_FEATURES + at, root(load(cells, at) * gain))
    for point in range(len(shape)):
        at = len(ends) * PLACE_FEATURES + 3 * point
        features[at] = np.int16((shape[point, 0] - width / 2) * SHAPE_GAIN)
        features[at + 1] = np.int16((shape[point, 1] - height / 2) * SHAPE_GAIN)
        features[at + 2] = np.int16(clear[point] * FEATURE_ONE)
    return features
