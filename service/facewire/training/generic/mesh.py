"""Making the dense head for a mask, from the mean of the training heads."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from facewire.mask.channels import CHANNELS, FULL_LOOK_DEG
from facewire.mask.mesh import HeadMesh
from facewire.mask.model import Mask
from facewire.training.generic.heads import EYEBALLS, FACE_VERTICES, Heads
from facewire.training.generic.raster import vertex_normals
from facewire.training.generic.simplify import simplify
from facewire.types import Floats, Indices

_VERTICES = 4000
# Where the linings of the mouth and eyes, the teeth and the eyeballs start, from the last vertex.
_INNER_PARTS = (-5496, -2682, EYEBALLS[1].start)
_NECK_NORMAL, _NECK_CM = np.array([0, 0.93, 0.37], np.float32), 8.6  # the plane of the cut
_LEAST_MOVE_MM, _LEAST_TILT = 0.05, 0.01  # what is smaller is left out, to keep the targets sparse
# What a difference counts for in thinning, against one millimetre of shape.
_COLOUR_MM, _MOVEMENT_SHARE = 12.0, 0.3
_SKIN_SHARE = 0.85  # of the texture's height
# From the middle of the pupil outwards: millimetres, then red, green and blue.
_EYE = np.array(
    [
        (1.8, 0.03, 0.03, 0.03),
        (2.6, 0.36, 0.27, 0.16),
        (4.8, 0.34, 0.31, 0.22),
        (5.7, 0.14, 0.13, 0.12),
        (6.5, 0.84, 0.82, 0.80),
        (13.0, 0.76, 0.67, 0.65),
    ]
)


def fit_mesh(heads: Heads, mask: Mask) -> HeadMesh:
    shift_mm = (mask.rest_mm.T[: len(heads.landmarks)] - 10 * heads.mean_cm[heads.landmarks]).mean(
        0
    )
    cut_cm, triangles = _cut_at_the_neck(heads.mean_cm, heads.triangles)
    rest_mm, movements_mm = 10 * cut_cm + shift_mm, 10 * heads.offsets_cm
    masked = KDTree(rest_mm[:FACE_VERTICES]).query(mask.rest_mm.T)[1]
    people_mm = 10 * (heads.vertices_cm - heads.mean_cm)
    people_mm -= people_mm[:, masked].mean(axis=1, keepdims=True)
    modes_mm = np.r_[
        _spread(mask.slack_mm, movements_mm, masked), _spread(mask.traits_mm, people_mm, masked)
    ]
    colours = heads.mean_colours[:, ::-1] / np.float32(255)
    for side, ball in zip(("Right", "Left"), EYEBALLS, strict=True):
        centred_mm = _from_its_centre(rest_mm[ball])
        colours[ball] = _eye_colours(centred_mm)
        for way, turn in _turns(side).items():
            channel = CHANNELS.index(f"eyeLook{way}{side}")
            movements_mm[channel, ball] = turn.apply(centred_mm) - centred_mm

    moves_mm = np.linalg.norm(movements_mm, axis=2).T * np.float32(_MOVEMENT_SHARE)
    looks_mm = np.c_[_COLOUR_MM * colours, moves_mm]
    triangles = simplify(rest_mm, triangles, looks_mm, masked, _VERTICES)
    normals = vertex_normals(rest_mm, triangles)
    tilts = np.array([vertex_normals(rest_mm + it, triangles) - normals for it in movements_mm])
    sources, uvs, triangles = _unwrapped(rest_mm - shift_mm, triangles, heads.landmarks)
    return HeadMesh(
        rest_mm=rest_mm[sources],
        movements_mm=_without_small(movements_mm[:, sources], _LEAST_MOVE_MM),
        modes_mm=modes_mm[:, sources],
        normals=normals[sources],
        normal_movements=_without_small(tilts[:, sources], _LEAST_TILT),
        colours=colours[sources],
        uvs=uvs,
        triangles=triangles,
        eyeballs=np.flatnonzero(sources >= len(rest_mm) + EYEBALLS[1].start).astype(np.int32),
    )


def _cut_at_the_neck(vertices_cm: Floats, triangles: Indices) -> tuple[Floats, Indices]:
    """Shoulders would turn with the head."""
    past_cm = (vertices_cm @ _NECK_NORMAL - _NECK_CM).clip(0)
    return vertices_cm - past_cm[:, None] * _NECK_NORMAL, triangles[past_cm[triangles].min(1) == 0]


def _spread(modes_mm: Floats, shapes_mm: Floats, masked: Indices) -> Floats:
    """Each of the mask's modes is a blend of `shapes_mm`; this is that blend on every vertex."""
    seen_mm = shapes_mm[:, masked].transpose(0, 2, 1).reshape(len(shapes_mm), -1)
    blends = np.linalg.lstsq(seen_mm.T, modes_mm.reshape(len(modes_mm), -1).T, rcond=1e-3)[0]
    return np.asarray(np.tensordot(blends.T, shapes_mm, 1), np.float32)


def _from_its_centre(ball_mm: Floats) -> Floats:
    """The cornea bulges, so the depth is taken from the back."""
    centre_mm = (ball_mm.min(axis=0) + ball_mm.max(axis=0)) / 2
    centre_mm[2] = ball_mm[:, 2].max() - np.ptp(ball_mm[:, 0]) / 2
    return np.asarray(ball_mm - centre_mm)


def _eye_colours(ball_mm: Floats) -> Floats:
    """Painted, since the mean of many irises is a blur."""
    apart_mm = np.where(ball_mm[:, 2] < 0, np.linalg.norm(ball_mm[:, :2], axis=1), np.inf)
    return np.array([np.interp(apart_mm, _EYE[:, 0], it) for it in _EYE.T[1:]], np.float32).T


def _turns(side: str) -> dict[str, Rotation]:
    outwards = 1 if side == "Right" else -1
    axes = {"Out": (0, outwards, 0), "In": (0, -outwards, 0), "Up": (-1, 0, 0), "Down": (1, 0, 0)}
    angle = np.radians(FULL_LOOK_DEG)
    return {way: Rotation.from_rotvec(angle * np.array(axis)) for way, axis in axes.items()}


def _without_small(vectors: Floats, least: float) -> Floats:
    return np.where(np.linalg.norm(vectors, axis=2, keepdims=True) < least, np.float32(0), vectors)


def _unwrapped(
    vertices_mm: Floats, triangles: Indices, first: Indices
) -> tuple[Indices, Floats, Indices]:
    """The vertices in use, `first` first; their UVs; and the triangles, renumbered.

    The skin is laid out by longitude and latitude; below it, the inner parts are seen from the
    front. A vertex on a seam comes once for each side.
    """
    count, (x, y, z) = len(vertices_mm), vertices_mm.T
    longitudes = np.arctan2(x, -z)
    across = np.ptp(longitudes[triangles], axis=1, keepdims=True) > np.pi
    parts = np.digitize(triangles.max(axis=1, keepdims=True) - count, _INNER_PARTS)
    triangles = triangles + count * np.where(parts, 1 + parts, across & (longitudes[triangles] < 0))
    used = np.r_[first, np.setdiff1d(triangles, first)]
    (copies, sources), numbers = np.divmod(used, count), np.zeros(used.max() + 1, np.int32)
    numbers[used] = np.arange(len(used))
    around = (longitudes[sources] + 2 * np.pi * (copies == 1)).clip(max=1.1 * np.pi)
    uvs = np.c_[0.5 + around / (2.2 * np.pi), np.arctan2(y, np.hypot(x, z))[sources]]
    uvs[copies < 2, 1] = _SKIN_SHARE * _to_unit(uvs[copies < 2, 1])
    for part in range(len(_INNER_PARTS)):
        own, corner = copies == 2 + part, (0.01 + part / 3, _SKIN_SHARE + 0.01)
        uvs[own] = _to_unit(vertices_mm[sources[own], :2]) * (0.31, 0.98 - _SKIN_SHARE) + corner
    return sources, uvs.astype(np.float32), numbers[triangles]


def _to_unit(values: Floats) -> Floats:
    return np.asarray((values - values.min(axis=0)) / np.ptp(values, axis=0))
