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
        return transform(points, 1 / self.factor, -self.shift / self.factor)


IDENTITY = Similarity(1 + 0j, 0j)


@kernel
def transform(points: Points, factor: complex, shift: complex) -> Points:
    moved = np.empty_like(points)
    transform_into(moved, points, factor, shift)
    return moved


@kernel
def transform_into(moved: Points, points: Points, factor: complex, shift: complex) -> None:
    for i in range(len(points)):
        z = factor * complex(points[i, 0], points[i, 1]) + shift
        moved[i, 0], moved[i, 1] = z.real, z.imag


@kernel
def best_fit(source: Points, target: Points) -> tuple[complex, complex]:
    """The factor and shift that bring `source` nearest to `target`."""
    source_sum, target_sum, cross, power = 0j, 0j, 0j, 0.0
    for i in range(len(source)):
        z, w = complex(source[i, 0], source[i, 1]), complex(target[i, 0], target[i, 1])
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
