"""Where a stream's picture has changed lately. A face cannot arrive anywhere else."""

import math

import numpy as np

from facewire.core.proposals import Scan
from facewire.kernels import kernel
from facewire.shapes.procrustes import Similarity
from facewire.types import Floats, Indices, Pixels, Points

_CELLS = 48  # along the frame's longer side
_TAPS = 3  # of a cell, along each axis
_NOISE_LEVELS, _NOISE_SHARE = 1.5, 0.08  # a cell has changed past so much, and so much of its grey
# What moves with a followed face, in its units: to each side of the head, and of the body below.
_HEAD_UNITS, _BODY_UNITS, _ABOVE_UNITS = 1.4, 2.6, 1.9
# A face that arrives changes this share of a square, of so many units. A camera's drift changes
# only scattered edges.
_LEAST_SHARE, _SQUARE_UNITS = 0.4, 1.3


class Stir:
    """Its time is a count of the looks that it has taken."""

    def __init__(self, width: int, height: int) -> None:
        self._cell_px = max(math.ceil(max(width, height) / _CELLS), 1)
        cells = max(height // self._cell_px, 1), max(width // self._cell_px, 1)
        self._greys = np.zeros(cells, np.float32)  # as each cell was when it last changed
        self._changed_at = np.zeros(cells, np.int32)
        self.now = self.last_change = 0

    def look(self, pixels: Pixels, faces: list[Similarity]) -> None:
        places = [(it.shift.real, it.shift.imag, it.scale) for it in faces]
        in_cells = np.array(places, np.float32).reshape(-1, 3) / np.float32(self._cell_px)
        self.now += 1
        if _look(pixels, self._cell_px, in_cells, self.now, self._greys, self._changed_at):
            self.last_change = self.now

    def stir_all(self) -> None:
        self._changed_at[:] = self.last_change = self.now = self.now + 1

    def narrowed(self, scan: Scan, since: int) -> Scan | None:
        """The part of a scan in which a face could have arrived after that time."""
        low, high = scan.middle - scan.extent / 2, scan.middle + scan.extent / 2
        corners = low / self._cell_px, high / self._cell_px
        side = max(round(_SQUARE_UNITS * scan.unit_px / self._cell_px), 1)
        first, last = _stirred(self._changed_at, *corners, since, side)
        if first.real > last.real:
            return None
        margin = scan.unit_px / 2 * (1 + 1j)
        first, last = first * self._cell_px - margin, last * self._cell_px + margin
        low = complex(max(first.real, low.real), max(first.imag, low.imag))
        high = complex(min(last.real, high.real), min(last.imag, high.imag))
        return scan._replace(middle=(low + high) / 2, extent=high - low)


@kernel
def _look(
    pixels: Pixels, cell_px: int, faces: Points, now: int, greys: Floats, changed_at: Indices
) -> bool:
    (height, width, channels), changed = pixels.shape, False
    flat, sums = pixels.ravel(), np.empty(greys.shape[1], np.int32)
    for row in range(len(greys)):
        sums[:] = 0
        for tap in range(_TAPS**2):
            y = row * cell_px + (2 * (tap // _TAPS) + 1) * cell_px // (2 * _TAPS)
            x = (2 * (tap % _TAPS) + 1) * cell_px // (2 * _TAPS)
            first = (min(y, height - 1) * width + min(x, width - 1)) * channels + channels // 2
            for column in range(len(sums)):
                sums[column] += flat[np.uintp(first + column * cell_px * channels)]
        for column in range(len(sums)):
            grey = sums[column] * (1 / _TAPS**2)
            if abs(grey - greys[row, column]) > _NOISE_LEVELS + _NOISE_SHARE * grey:
                greys[row, column] = grey
                if not _is_taken(faces, column + 0.5, row + 0.5):
                    changed_at[row, column], changed = now, True
    return changed


@kernel
def _is_taken(faces: Points, x: float, y: float) -> bool:
    for face in range(len(faces)):
        across, down = (x - faces[face, 0]) / faces[face, 2], (y - faces[face, 1]) / faces[face, 2]
        if down > -_ABOVE_UNITS and abs(across) < (_HEAD_UNITS if down < 1 else _BODY_UNITS):
            return True
    return False


@kernel
def _stirred(
    changed_at: Indices, low: complex, high: complex, since: int, side: int
) -> tuple[complex, complex]:
    """The corners of all squares between two others in which enough cells have changed."""
    first_row, first_column = max(int(low.imag), 0), max(int(low.real), 0)
    rows = min(int(high.imag) + 1, len(changed_at)) - first_row
    columns = min(int(high.real) + 1, changed_at.shape[1]) - first_column
    sums = np.zeros((max(rows, 0) + 1, max(columns, 0) + 1), np.int32)
    side, left, top, right, bottom = min(side, rows, columns), _CELLS, _CELLS, 0, 0
    for y in range(1, rows + 1):
        for x in range(1, columns + 1):
            changed = 1 if changed_at[first_row + y - 1, first_column + x - 1] > since else 0
            sums[y, x] = changed + sums[y - 1, x] + sums[y, x - 1] - sums[y - 1, x - 1]
            if min(x, y) >= side:
                count = sums[y, x] - sums[y - side, x] - sums[y, x - side]
                if count + sums[y - side, x - side] > _LEAST_SHARE * side**2:
                    left, top = min(left, x - side), min(top, y - side)
                    right, bottom = max(right, x), max(bottom, y)
    origin = complex(first_column, first_row)
    return origin + complex(left, top), origin + complex(right, bottom)
