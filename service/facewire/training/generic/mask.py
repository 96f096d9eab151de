"""Learning the 3D mask from the training heads."""

import numpy as np
from scipy.spatial import Delaunay

from facewire.boosted.hierarchy import Hierarchy
from facewire.mask.model import Mask
from facewire.shapes.patch import UNIT_PX
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.examples import Examples
from facewire.training.generic.expression import fit_sharpening, readable
from facewire.training.generic.heads import EYE_CORNERS, FACE_VERTICES, Heads
from facewire.training.generic.stills import JAW
from facewire.training.learners.shape_model import principal_modes
from facewire.types import Floats, Indices

CHANNELS = (
    *("browDownLeft", "browDownRight", "browInnerUp", "browOuterUpLeft", "browOuterUpRight"),
    *("eyeBlinkLeft", "eyeBlinkRight", "jawOpen", "mouthFrownLeft", "mouthFrownRight"),
    *("mouthFunnel", "mouthLeft", "mouthPucker", "mouthRight", "mouthSmileLeft", "mouthSmileRight"),
)
TRAITS = 26
_SLIDING = 2.0  # a jaw point leaves its vertex as the head turns, which adds to its error
# Skin that fills out the surface, as x and y in cm; each has a twin across the nose.
_FILLERS_CM = (
    (1.6, -8.2),
    (4.4, -7.8),
    (6.2, -5.8),
    (2.2, -1.6),
    (4.8, -1),
    (4.2, 1.6),
    (4, 4),
    (1.4, 5.8),
)


def fit_mask(heads: Heads, hierarchy: Hierarchy, examples: Examples) -> Mask:
    """`examples` must be new to the hierarchy: they show how far it can be trusted."""
    vertices = np.r_[heads.landmarks, _fillers(heads.mean_cm[:FACE_VERTICES])]
    people_mm = 10 * heads.vertices_cm[:, vertices].transpose(0, 2, 1)
    people_mm -= people_mm.mean(axis=2, keepdims=True)
    rest_mm = people_mm.mean(axis=0)
    modes, sigmas = principal_modes(people_mm.reshape(len(people_mm), -1), TRAITS)
    traits_mm = (modes * sigmas[:, None]).reshape(TRAITS, 3, -1)
    channels = [heads.channels.index(name) for name in CHANNELS]
    movements_mm = 10 * heads.offsets_cm[channels][:, vertices].transpose(0, 2, 1)
    on_skin = np.ones(len(IBUG68), np.float32)
    on_skin[JAW] = 0
    return Mask(
        np.ascontiguousarray(rest_mm),
        np.ascontiguousarray(np.concatenate([movements_mm, traits_mm])),
        CHANNELS,
        _triangles(rest_mm),
        EYE_CORNERS,
        on_skin,
        *_errors(hierarchy, examples, on_skin),
    )


def _errors(
    hierarchy: Hierarchy, examples: Examples, on_skin: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    yaw_deg = np.array([hierarchy.estimator.yaw_deg(shape) for shape in examples.true_shapes])
    used = readable(examples.sitters, yaw_deg, examples.true_clear)
    fits = [
        hierarchy.fit(examples.patches[n], examples.shapes[n], False) for n in np.flatnonzero(used)
    ]
    misses = np.linalg.norm(
        np.array([fit.shape for fit in fits]) - examples.true_shapes[used], axis=2
    )
    point_errors = np.median(misses, axis=0) / UNIT_PX * np.where(on_skin, 1, _SLIDING)
    channels = slice(len(on_skin), len(on_skin) + len(CHANNELS))
    cues, truth = np.array([fit.cues[channels] for fit in fits]), examples.true_cues[used, channels]
    return point_errors.astype(np.float32), *fit_sharpening(cues, truth, examples.sitters[used])


def _fillers(skin_cm: Floats) -> Indices:
    spots = np.array([(side * x, y) for x, y in _FILLERS_CM for side in (-1, 1)])
    misses = np.linalg.norm(skin_cm[:, None, :2] - spots, axis=2) + 0.05 * skin_cm[:, 2:]
    return np.asarray(misses.argmin(axis=0), np.int32)


def _triangles(rest_mm: Floats) -> Indices:
    """Joined as seen from the front, with the eyes and the mouth left open."""
    triangles = Delaunay(rest_mm[:2].T).simplices
    for opening in ("eye_left", "eye_right", "mouth"):
        triangles = triangles[~np.isin(triangles, IBUG68.select(opening)).all(axis=1)]
    return np.asarray(triangles, np.int32)
