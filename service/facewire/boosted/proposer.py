"""Where a face might be: a window slid over the gradient channels, linear first and then trees."""

from dataclasses import dataclass

import numpy as np

from facewire.boosted.channels import edge_at, row_gradients
from facewire.boosted.support import FEATURE_ONE
from facewire.boosted.trees import Trees, sum_leaves
from facewire.checks import require, require_below, require_shape
from facewire.kernels import LANES, kernel, load, root, spread, store, total
from facewire.types import Features, Floats, Gray, Indices, Shapes

CELL_PX, WINDOW_CELLS = 3, 8
WINDOW_PX = CELL_PX * WINDOW_CELLS
WINDOW_UNIT_PX = 12.0  # the face unit that fits the window
WINDOW_FEATURES = WINDOW_CELLS**2 * LANES
VIEWS = 3  # turned to image left, frontal, turned to image right
_ROW = WINDOW_CELLS * LANES


@dataclass(frozen=True, eq=False)
class Proposer:
    filters: Floats  # (VIEWS, WINDOW_FEATURES)
    thresholds: Floats  # (VIEWS,): only windows above these reach the trees
    trees: Trees  # a group for each view; the sum is a log-odds
    shapes: Shapes  # each view's mean shape, at unit size

    def __post_init__(self) -> None:
        require_shape(self.filters, VIEWS, WINDOW_FEATURES)
        require_shape(self.thresholds, VIEWS)
        require_shape(self.shapes, VIEWS, None, 2)
        require_below(self.trees.feature_ids, WINDOW_FEATURES)
        require(len(self.trees.cuts) == VIEWS, "the proposer lacks a view")

    def scan(self, image: Gray) -> Floats:
        """A row for each likely window: its log-odds, its view, and the x and y of its middle."""
        cells = pool(image)
        passed = screen(cells, self.filters, self.thresholds)
        return _rescore(cells, passed, self.trees.feature_ids, self.trees.cuts, self.trees.leaves)


@kernel
def pool(image: Gray) -> Floats:
    """(rows, columns, 8): each cell's channels over those of its neighbourhood, square-rooted."""
    rows, columns = image.shape[0] // CELL_PX, image.shape[1] // CELL_PX
    cells = np.zeros((rows, columns, LANES), np.float32)
    mass = np.empty((rows, columns), np.float32)
    gradients = np.zeros((3, image.shape[1]), np.float32)
    for y in range(rows * CELL_PX):
        row_gradients(image, y, gradients)
        for column in range(columns):
            at = (y // CELL_PX * columns + column) * LANES
            cell = load(cells, at)
            for x in range(CELL_PX):
                cell = cell + edge_at(gradients, column * CELL_PX + x)
            store(cells, at, cell)
            mass[y // CELL_PX, column] = total(cell)
    for row in range(rows):
        above, below = max(row - 1, 0), min(row + 1, rows - 1)
        for column in range(columns):
            around = np.float32(150)  # a floor, so that noise stays faint
            for x in (max(column - 1, 0), column, min(column + 1, columns - 1)):
                around += mass[above, x] + mass[row, x] + mass[below, x]
            at = (row * columns + column) * LANES
            store(cells, at, root(load(cells, at) * spread(np.float32(1) / around)))
    return cells


@kernel
def screen(cells: Floats, filters: Floats, thresholds: Floats) -> Indices:
    """The view, row and column of each window whose best view clears its threshold."""
    rows, columns = cells.shape[0], cells.shape[1]
    passed, count = np.empty((rows * columns, 3), np.int32), 0
    for row in range(rows - WINDOW_CELLS + 1):
        for column in range(columns - WINDOW_CELLS + 1):
            left = front = right = spread(0)
            for down in range(WINDOW_CELLS):
                first = ((row + down) * columns + column) * LANES
                for along in range(0, _ROW, LANES):
                    cell, at = load(cells, first + along), down * _ROW + along
                    left = left + cell * load(filters, at)
                    front = front + cell * load(filters, WINDOW_FEATURES + at)
                    right = right + cell * load(filters, 2 * WINDOW_FEATURES + at)
            best, view = 0.0, -1
            for its_view, score in enumerate((total(left), total(front), total(right))):
                if score - thresholds[its_view] > best:
                    best, view = score - thresholds[its_view], its_view
            if view >= 0:
                passed[count, 0], passed[count, 1], passed[count, 2] = view, row, column
                count += 1
    return passed[:count]


@kernel
def window_features(cells: Floats, row: int, column: int) -> Features:
    features = np.empty(WINDOW_FEATURES, np.int16)
    for down in range(WINDOW_CELLS):
        source, target = cells[row + down].ravel()[column * LANES :], features[down * _ROW :]
        for i in range(_ROW):
            target[i] = np.int16(source[i] * np.float32(FEATURE_ONE))
    return features


@kernel
def _rescore(
    cells: Floats, passed: Indices, feature_ids: Indices, cuts: Features, leaves: Floats
) -> Floats:
    found = np.empty((len(passed), 4), np.float32)
    for n in range(len(passed)):
        view, row, column = passed[n, 0], passed[n, 1], passed[n, 2]
        features, own = window_features(cells, row, column), slice(view, view + 1)
        found[n, 0] = sum_leaves(features, feature_ids[own], cuts[own], leaves[own])[0, 0]
        found[n, 1] = view
        found[n, 2] = column * CELL_PX + (WINDOW_PX - 1) / 2
        found[n, 3] = row * CELL_PX + (WINDOW_PX - 1) / 2
    return found
