"""Fitting the mask under perspective: image forces, through the projection Jacobian.

Image places here are rays: pixels from the image centre over the focal length. A step's unknowns
are a small turn (3), a move (3), and then the weights of the modes.
"""

import math

import numpy as np

from facewire.kernels import kernel
from facewire.lanes import LANES, load, spread, total
from facewire.mask.camera import Vector
from facewire.types import Doubles, Floats, Points

RIGID = 6
_FAINT = 0.002  # a weight that moves nothing by a tenth of a millimetre


@kernel
def add_modes(shaped_mm: Floats, modes_mm: Floats, weights: Floats) -> None:
    for mode in range(len(modes_mm)):
        weight = weights[mode]
        if abs(weight) > _FAINT:
            for axis in range(3):
                for vertex in range(shaped_mm.shape[1]):
                    shaped_mm[axis, vertex] += weight * modes_mm[mode, axis, vertex]


@kernel
def place(shaped_mm: Floats, pose: Doubles) -> Floats:
    """From head to camera axes; `pose` is the rotation with the position as a fourth column."""
    placed = np.empty_like(shaped_mm)
    for axis in range(3):
        a, b, c, offset = pose[axis, 0], pose[axis, 1], pose[axis, 2], pose[axis, 3]
        for v in range(placed.shape[1]):
            placed[axis, v] = (
                a * shaped_mm[0, v] + b * shaped_mm[1, v] + c * shaped_mm[2, v] + offset
            )
    return placed


@kernel
def project(placed_mm: Floats, focal_px: float, centre_px: complex) -> Points:
    points = np.empty((placed_mm.shape[1], 2), np.float32)
    for vertex in range(len(points)):
        zoom = focal_px / max(placed_mm[2, vertex], 1.0)
        points[vertex, 0] = placed_mm[0, vertex] * zoom + centre_px.real
        points[vertex, 1] = placed_mm[1, vertex] * zoom + centre_px.imag
    return points


@kernel
def normal_equations(
    placed_mm: Floats, modes_mm: tuple[Floats, Floats], pose: Doubles, rays: Points, trust: Floats
) -> Doubles:
    """The upper half of LᵀWL, with the generalised forces LᵀWf as one more column.

    `trust` is each point's inverse standard deviation; a point that misses by far pulls less.
    """
    count, size = len(rays), RIGID + len(modes_mm[0]) + len(modes_mm[1])
    width = (2 * count + LANES - 1) // LANES * LANES
    rows = np.zeros((size + 1, width), np.float32)
    pull = np.empty((3, 2 * count), np.float32)  # the projection Jacobian, in head axes
    for p in range(count):
        inverse_depth = 1 / max(placed_mm[2, p], 1.0)
        x, y = placed_mm[0, p] * inverse_depth, placed_mm[1, p] * inverse_depth
        miss_x, miss_y = rays[p, 0] - x, rays[p, 1] - y
        weight = trust[p] / math.sqrt(1 + (miss_x**2 + miss_y**2) * trust[p] ** 2 / 16)
        gain, q = weight * inverse_depth, count + p
        arm_x, arm_y = placed_mm[0, p] - pose[0, 3], placed_mm[1, p] - pose[1, 3]
        arm_z = placed_mm[2, p] - pose[2, 3]
        rows[0, p], rows[0, q] = -gain * x * arm_y, -gain * (arm_z + y * arm_y)
        rows[1, p], rows[1, q] = gain * (arm_z + x * arm_x), gain * y * arm_x
        rows[2, p], rows[2, q] = -gain * arm_y, gain * arm_x
        rows[3, p], rows[3, q] = gain, 0
        rows[4, p], rows[4, q] = 0, gain
        rows[5, p], rows[5, q] = -gain * x, -gain * y
        rows[size, p], rows[size, q] = weight * miss_x, weight * miss_y
        for axis in range(3):
            pull[axis, p] = gain * (pose[0, axis] - x * pose[2, axis])
            pull[axis, q] = gain * (pose[1, axis] - y * pose[2, axis])
    row = RIGID
    for some_mm in modes_mm:
        for mode in range(len(some_mm)):
            for first in 0, count:
                for p in range(count):
                    at = np.uintp(first + p)
                    flat = pull[0, at] * some_mm[mode, 0, p] + pull[1, at] * some_mm[mode, 1, p]
                    rows[row, at] = flat + pull[2, at] * some_mm[mode, 2, p]
            row += 1
    system = np.zeros((size, size + 1))
    for i in range(size):
        for j in range(i, size + 1):
            dot = spread(0)
            for k in range(0, width, LANES):
                dot = dot + load(rows, i * width + k) * load(rows, j * width + k)
            system[i, j] = total(dot)
    return system


@kernel
def eliminate(system: Doubles) -> None:
    """Gaussian elimination: a symmetric system UᵀD⁻¹U becomes U, whose diagonal is D."""
    size = len(system)
    for pivot in range(size):
        for i in range(pivot + 1, size):
            factor = system[pivot, i] / system[pivot, pivot]
            for j in range(i, size + 1):
                system[i, np.uintp(j)] -= factor * system[pivot, np.uintp(j)]


@kernel
def substitute(system: Doubles) -> Doubles:
    """The unknowns of a system that `eliminate` has been through."""
    size = len(system)
    step = np.empty(size)
    for i in range(size - 1, -1, -1):
        rest = system[i, size]
        for j in range(i + 1, size):
            rest -= system[i, j] * step[j]
        step[i] = rest / system[i, i]
    return step


@kernel
def advance(pose: Doubles, turn: Vector, move_mm: Vector) -> None:
    """`turn` is a rotation vector."""
    angle = math.sqrt(turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2) + 1e-12
    x, y, z = turn[0] / angle, turn[1] / angle, turn[2] / angle
    cos, sin = math.cos(angle), math.sin(angle)
    for column in range(3):
        a, b, c = pose[0, column], pose[1, column], pose[2, column]
        along = (x * a + y * b + z * c) * (1 - cos)
        pose[0, column] = a * cos + (y * c - z * b) * sin + x * along
        pose[1, column] = b * cos + (z * a - x * c) * sin + y * along
        pose[2, column] = c * cos + (x * b - y * a) * sin + z * along
        pose[column, 3] += move_mm[column]
