"""All that is said of one face in one frame, as a block of numbers that a kernel fills."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facewire.core.reader import FACE_OUTPUTS
from facewire.held import Held
from facewire.kernels import copy_into, kernel, rounded
from facewire.mask.camera import Vector
from facewire.mask.channels import CHANNEL_PARTS, CHANNELS, EYE_PARTS
from facewire.mask.head import Head, turn_deg
from facewire.mask.model import Mask
from facewire.types import Doubles, Floats, Points

Record = Any  # an element of Records, whose fields a kernel takes as attributes
Records = NDArray[np.void]
BOTH_EYES = sum(1 << part for part in EYE_PARTS)


def record_layout(mask: Mask) -> np.dtype[np.void]:
    return _layout(
        len(mask.on_skin), mask.rest_mm.shape[1], len(mask.slack_mm), len(mask.traits_mm)
    )


@cache
def _layout(point_count: int, vertex_count: int, slack: int, traits: int) -> np.dtype[np.void]:
    fields: list[Any] = [
        ("confidence", float),
        ("points", np.float32, (point_count, 2)),
        ("visibility", np.float32, point_count),
        ("fits", bool),  # the mask, on the points; if not, all that follows is stale
        ("angles_deg", float, 3),
        ("facing_deg", float, 3),
        ("position_mm", np.float32, 3),
        ("matrix", float, (4, 4)),
        ("mask", np.float32, (vertex_count, 2)),
        ("slack", np.float32, slack),
        ("traits", np.float32, traits),
        ("levels", np.float32, FACE_OUTPUTS),  # as they were read, and given to the mask
        ("channels", float, len(CHANNELS)),
        ("hidden", np.int64),  # a bit for each part of the face; -1 before the first reading
        ("irises", np.float32, (2, 2)),
        ("gaze_deg", float, 3),
        ("quality", float),
        ("lip_gap_units", float),
    ]
    return np.dtype(fields, align=True)


@cache
def unseen_channels(hidden: int) -> tuple[str, ...]:
    parts = zip(CHANNELS, CHANNEL_PARTS.tolist(), strict=True)
    return tuple(name for name, (one, other) in parts if hidden >> one & hidden >> other & 1)


@kernel
def put_points(short_px: Points, short: Floats, points_px: Points, visibility: Floats) -> None:
    """Fill the first two from the others, with few digits."""
    for point in range(len(points_px)):
        short[point] = rounded(visibility[point], 100)
        for axis in range(2):
            short_px[point, axis] = rounded(points_px[point, axis], 100)


@kernel
def put_head(record: Record, held: Held[Head]) -> None:
    head = held.value
    put_angles(record.angles_deg, turn_deg(head.real.pose))
    put_angles(record.facing_deg, turn_deg(head.aimed.pose))
    for row in range(3):
        record.position_mm[row] = rounded(head.position_mm[row], 10)
        for column in range(4):
            record.matrix[row, column] = rounded(head.real.pose[row, column], 100_000)
    record.matrix[3, 3] = 1
    copy_into(record.mask, head.vertices_px)
    copy_into(record.slack, head.real.slack)
    copy_into(record.traits, head.real.traits)


@kernel
def put_angles(short_deg: Doubles, angles_deg: Vector) -> None:
    for i in range(3):
        short_deg[i] = rounded(angles_deg[i], 100)
