"""Similarity transforms between shapes, with points as complex numbers x + iy."""

from typing import NamedTuple

import numpy as np

from facewire.kernels import kernel
from facewire.types import Points, Shapes


class Similarity(NamedTuple):
    """Takes z to factor·z + shift; the factor's size is the scale, and its angle the roll."""

    factor: complex
    shift: complex

    @property
    def scale(self) -> float:
        return abs(self.factor)

    def inverse(self) -> "Similarity":
        return Similarity(1 / self.factor, -self.shift / self.factor)

    def after(self, first: "Similarity") -> "Similarity":
        return Similarity(self.factor * first.factor, self.factor * first.shift + self.shift)

    def __call__(self, points: Points) -> Points:
        return transform(points, self.factor, self.shift)

    def undo(self, points: Points) -> Points:
        return self.inverse()(points)


IDENTITY = Similarity(1 + 0j, 0j)


@kernel
def chain(first: Similarity, second: Similarity) -> Similarity:
    """`second.after(first)`, for kernels, which cannot call a method."""
    return Similarity(second.factor * first.factor, second.factor * first.shift + second.shift)


@kernel
def place_of(points: Points, point: int) -> complex:
    return complex(points[point, 0], points[point, 1])


@kernel
def put_place(points: Points, point: int, place: complex) -> None:
    points[point, 0], points[point, 1] = place.real, place.imag


@kernel
def transform(points: Points, factor: complex, shift: complex) -> Points:
    moved = np.empty((len(points), 2), np.float32)
    for point in range(len(points)):
        put_place(moved, point, factor * place_of(points, point) + shift)
    return moved


@kernel
def untransform(points: Points, factor: complex, shift: complex) -> Points:
    back = factor.conjugate() * (1 / abs(factor) ** 2)  # for a size of 0: NaN, and not an error
    return transform(points, back, -shift * back)


@kernel
def best_fit(source: Points, target: Points) -> tuple[complex, complex]:
    """The factor and shift that bring `source` nearest to `target`."""
    source_sum, target_sum, cross, power = 0j, 0j, 0j, 0.0
    for i in range(len(source)):
        z, w = place_of(source, i), place_of(target, i)
        source_sum += z
        target_sum += w
        cross += z.conjugate() * w
        power += z.real**2 + z.imag**2
    centre = source_sum * (1 / len(source))
    spread = power - (centre.conjugate() * source_sum).real
    factor = (cross - centre.conjugate() * target_sum) * (1 / spread) if spread > 1e-12 else 1 + 0j
    return factor, target_sum * (1 / len(source)) - factor * centre


def align(source: Points, target: Points) -> Similarity:
    return Similarity(*best_fit(source, target))


def to_tangent(shape: Points, reference: Points) -> Points:
    """Undo the reference's best fit to `shape`: what is left lies in its tangent plane."""
    return align(reference, shape).undo(shape)


def mean_shape(shapes: Shapes) -> Points:
    """Generalised Procrustes analysis: centred, of unit length, and upright as the shapes are."""
    mean: Points = (shapes - shapes.mean(axis=1, keepdims=True)).mean(axis=0)
    for _ in range(3):
        mean = np.mean([to_tangent(shape, mean) for shape in shapes], axis=0)
        mean /= np.linalg.norm(mean)
    return mean
