"""Where a face might be: a window slid over the gradient channels, screened and then scored."""

from typing import NamedTuple

import numpy as np

from facewire.boosted.channels import CELL_PX, pool
from facewire.boosted.network import Network, evaluate
from facewire.checks import require_shape
from facewire.kernels import frozen, kernel
from facewire.lanes import LANES, RUN, products, spread, total
from facewire.types import Bytes, Features, Floats, Gray, Indices, Shapes

WINDOW_CELLS = RUN // LANES  # so that a column of a window is one run
WINDOW_PX = CELL_PX * WINDOW_CELLS
WINDOW_UNIT_PX = 12.0  # the face unit that fits the window
WINDOW_FEATURES = WINDOW_CELLS * RUN
SCREENS = 4  # for faces turned to image left, frontal, turned to image right, and masked
# The network answers the log-odds of a face; its x and y from the window's middle in face units;
# the logarithm of its size; its roll in radians; and then a score for each view.
LEADING_OUTPUTS = 5
_MANY_WINDOWS = 1500  # in a picture with so many, only the best of neighbours is scored


class Proposer(NamedTuple):
    filters: Bytes  # (SCREENS, WINDOW_FEATURES)
    thresholds: Floats  # (SCREENS,): only windows above one of these reach the network
    network: Network
    shapes: Shapes  # each view's mean shape, at unit size; the first is frontal

    def unscreened(self) -> "Proposer":
        """Slower, and misses no window."""
        return self._replace(thresholds=frozen(np.full(SCREENS, -1e9, np.float32)))

    def check(self, point_count: int) -> None:
        require_shape(self.filters, SCREENS, WINDOW_FEATURES)
        require_shape(self.thresholds, SCREENS)
        require_shape(self.shapes, None, point_count, 2)
        self.network.check(WINDOW_FEATURES, LEADING_OUTPUTS + len(self.shapes))


@kernel
def scan(proposer: Proposer, image: Gray, least_log_odds: float) -> Floats:
    """A row for each likely face: the leading outputs, with x and y in the image, then its view."""
    cells = pool(image)
    passed = screen(cells, proposer.filters, proposer.thresholds)
    found, count = np.empty((len(passed), LEADING_OUTPUTS + 1), np.float32), 0
    for n in range(len(passed)):
        outputs = evaluate(proposer.network, window_features(cells, passed[n, 0], passed[n, 1]))
        if outputs[0] > least_log_odds:
            for i in range(LEADING_OUTPUTS):
                found[count, i] = outputs[i]
            for axis in range(2):
                middle_px = passed[n, axis] * CELL_PX + (WINDOW_PX - 1) / 2
                found[count, 1 + axis] = middle_px + WINDOW_UNIT_PX * outputs[1 + axis]
            best = LEADING_OUTPUTS
            for view in range(LEADING_OUTPUTS, len(outputs)):
                best = view if outputs[view] > outputs[best] else best
            found[count, LEADING_OUTPUTS] = best - LEADING_OUTPUTS
            count += 1
    return found[:count]


@kernel
def screen(cells: Features, filters: Bytes, thresholds: Floats) -> Indices:
    """The column and row of each window that clears a threshold."""
    columns, rows = cells.shape[0], cells.shape[1]
    margins = np.zeros((columns + 1, rows + 1), np.float32)  # with a border
    for column in range(columns - WINDOW_CELLS + 1):
        for row in range(rows - WINDOW_CELLS + 1):
            left = front = right = masked = spread(0)
            for along in range(WINDOW_CELLS):
                at, first = ((column + along) * rows + row) * LANES, along * RUN
                left = left + products(filters, first, cells, at)
                front = front + products(filters, first + WINDOW_FEATURES, cells, at)
                right = right + products(filters, first + 2 * WINDOW_FEATURES, cells, at)
                masked = masked + products(filters, first + 3 * WINDOW_FEATURES, cells, at)
            turned = max(total(left) - thresholds[0], total(right) - thresholds[2])
            frontal = max(total(front) - thresholds[1], total(masked) - thresholds[3])
            margins[column + 1, row + 1] = max(turned, frontal)
    passed, count = np.empty((rows * columns, 2), np.int32), 0
    for column in range(1, columns):
        for row in range(1, rows):
            margin = margins[column, row]
            if margin > 0 and (rows * columns < _MANY_WINDOWS or _is_peak(margins, column, row)):
                passed[count, 0], passed[count, 1] = column - 1, row - 1
                count += 1
    return passed[:count]


@kernel
def _is_peak(margins: Floats, column: int, row: int) -> bool:
    beside = max(margins[column - 1, row], margins[column + 1, row])
    return bool(
        margins[column, row] >= max(beside, margins[column, row - 1], margins[column, row + 1])
    )


@kernel
def window_features(cells: Features, column: int, row: int) -> Features:
    features, flat = np.empty(WINDOW_FEATURES, np.int16), cells.ravel()
    for along in range(WINDOW_CELLS):
        first = np.uint32(((column + along) * cells.shape[1] + row) * LANES)
        for i in range(RUN):
            features[along * RUN + i] = flat[first + np.uint32(i)]
    return features
