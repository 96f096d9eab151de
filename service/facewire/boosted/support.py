"""What a level sees: support samples around points, then the shape itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facewire.boosted.channels import integrate
from facewire.checks import require, require_below, require_shape
from facewire.kernels import LANES, kernel, load, rectify, root, spread, store, total
from facewire.types import Features, Floats, Gray, Indices, Points

GRID = 3
POINT_FEATURES = GRID * GRID * LANES
FEATURE_ONE = 2048.0  # the integer that stands for 1
_SHAPE_GAIN = FEATURE_ONE / 16  # 16 pixels weigh as much as one point's whole appearance


class View:
    """A face's patch, and the channels that its levels share."""

    def __init__(self, patch: Gray) -> None:
        self.patch = patch

    @cached_property
    def sums(self) -> Floats:
        return integrate(self.patch)


@dataclass(frozen=True, eq=False)
class CellSupport:
    """Gradient channels in a 3 × 3 grid of cells at each of some points."""

    point_count: int
    sampled: Indices
    cell_px: float

    def __post_init__(self) -> None:
        require_shape(self.sampled, None)
        require_below(self.sampled, self.point_count)
        require(len(self.sampled) <= self.point_count, "a level samples a point twice")
        require(0 < self.cell_px < 1000, "a cell has no size")

    @property
    def size(self) -> int:
        return _padded_size(len(self.sampled), self.point_count)

    def sample(self, view: View, shape: Points, clear: Floats) -> Features:
        """`clear` is each point's chance of having nothing in front; covered ones count less."""
        return sample_cells(view.sums, shape, clear, self.sampled, self.cell_px)


@kernel
def between(place: float, last: int) -> tuple[int, float]:
    """A whole index below `last` and the share of the next; NaN gives 0."""
    inside = min(place, last - 1e-3) if place > 0 else 0.0
    return int(inside), inside - int(inside)


@kernel
def _padded_size(sampled_count: int, point_count: int) -> int:
    """Cells, then each point's x, y and clearness, then zeros: whole vectors multiply faster."""
    return (sampled_count * POINT_FEATURES + 3 * point_count + 63) // 64 * 64


@kernel
def sample_cells(
    sums: Floats, shape: Points, clear: Floats, sampled: Indices, cell_px: float
) -> Features:
    height, width = sums.shape[0] - 1, sums.shape[1] - 1
    stride, side = (width + 1) * LANES, GRID + 1
    features = np.zeros(_padded_size(len(sampled), len(shape)), np.int16)
    corners = np.empty(side * side * LANES, np.float32)
    cells = np.empty(len(sampled) * POINT_FEATURES, np.float32)
    # The floor follows the patch's contrast, so dim faces read as bright ones do.
    contrast = total(load(sums, height * stride + width * LANES)) / (height * width)
    floor = (0.3 * contrast + 0.5) * (GRID * cell_px) ** 2
    for n in range(len(sampled)):
        point = sampled[n]
        for row in range(side):
            y, down = between(shape[point, 1] + 0.5 + (row - GRID / 2) * cell_px, height)
            for column in range(side):
                x, right = between(shape[point, 0] + 0.5 + (column - GRID / 2) * cell_px, width)
                at = y * stride + x * LANES
                upper, lower = load(sums, at), load(sums, at + stride)
                upper = upper + (load(sums, at + LANES) - upper) * spread(right)
                lower = lower + (load(sums, at + stride + LANES) - lower) * spread(right)
                store(
                    corners, (row * side + column) * LANES, upper + (lower - upper) * spread(down)
                )
        mass, first = spread(0), n * POINT_FEATURES
        for row in range(GRID):
            for column in range(GRID):
                at = (row * side + column) * LANES
                upper = load(corners, at + LANES) - load(corners, at)
                lower = load(corners, at + (side + 1) * LANES) - load(corners, at + side * LANES)
                cell = rectify(lower - upper)
                store(cells, first + (row * GRID + column) * LANES, cell)
                mass = mass + cell
        gain = spread((FEATURE_ONE * clear[point]) ** 2 / (total(mass) + floor))
        for at in range(first, first + POINT_FEATURES, LANES):
            store(cells, at, root(load(cells, at) * gain))
    for i in range(len(cells)):
        features[i] = np.int16(cells[i])
    for point in range(len(shape)):
        at = len(cells) + 3 * point
        features[at] = np.int16((shape[point, 0] - width / 2) * _SHAPE_GAIN)
        features[at + 1] = np.int16((shape[point, 1] - height / 2) * _SHAPE_GAIN)
        features[at + 2] = np.int16(clear[point] * FEATURE_ONE)
    return features
