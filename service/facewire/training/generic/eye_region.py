"""One eye of a picture, in its own axes, for repainting."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facewire.core.eyes import INNER_CORNER
from facewire.training.generic.stills import resample
from facewire.types import Doubles, Floats, Gray, Indices, Points

_UPPER, _LOWER = [1, 2], [5, 4]  # among an eye's points, each from the outer corner
_REACH = 0.9


class EyeRegion:
    """Lengths are in widths of the eye, from the middle of its corners; y is down."""

    def __init__(self, image: Gray, points_px: Points, eye: Indices) -> None:
        self._image, self._points_px, self._eye = image, points_px, eye
        outline = points_px[eye] @ (1, 1j)
        self._middle = middle = (outline[0] + outline[INNER_CORNER]) / 2
        across = outline[INNER_CORNER] - outline[0]
        self._across, self.width_px = across * np.sign(across.real), float(abs(across))
        reach_px = _REACH * self.width_px
        left, top = (max(int(it - reach_px), 0) for it in (middle.real, middle.imag))
        self.pixels = image[top : int(middle.imag + reach_px), left : int(middle.real + reach_px)]
        rows, columns = np.indices(self.pixels.shape)
        places = self.own(columns + left + 1j * (rows + top))
        self.x, self.y = places.real, places.imag
        self.arc = 1.1 * (1 - (self.x / 0.55) ** 2).clip(0)  # 1 at a lid's points, 0 at the corners
        self._heights = self.own(outline).imag
        self.upper, self.lower = (self._heights[it].mean() * self.arc for it in (_UPPER, _LOWER))

    @property
    def gaps(self) -> Floats:
        """Between the lids, at their two pairs of points."""
        return np.asarray(self._heights[_LOWER] - self._heights[_UPPER])

    def own(self, places_px: ArrayLike) -> NDArray[np.complex128]:
        """From complex places in the picture."""
        return np.asarray((np.asarray(places_px) - self._middle) / self._across)

    def sample(self, y: Floats) -> Floats:
        """The region, with each pixel taken from this height."""
        places_px = self._middle + self._across * (self.x + 1j * y)
        places = np.dstack([places_px.real, places_px.imag]).astype(np.float32)
        return resample(self._image, places).astype(np.float32)

    def within(self, depth: Floats | Doubles) -> Floats:
        """1 where `depth` is above 0, with an edge one pixel wide."""
        return np.asarray((depth * self.width_px + 0.5).clip(0, 1))

    def move_lids(self, upper: Floats, lower: Floats) -> None:
        """Move their points down, in place."""
        for points, move in (_UPPER, upper), (_LOWER, lower):
            moves_px = move * 1j * self._across
            self._points_px[self._eye[points]] += np.c_[moves_px.real, moves_px.imag]
