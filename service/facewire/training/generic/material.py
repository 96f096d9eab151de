"""All that the bundled models learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from facewire.kernels import frozen
from facewire.shapes.pose_estimator import PoseEstimator
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.grimaces import MOST_YAW_DEG, grimace
from facewire.training.generic.heads import Heads
from facewire.training.generic.photos import Photo
from facewire.training.generic.scenery import backdrop
from facewire.training.generic.sitters import Casting
from facewire.training.generic.stills import INNER, MIRROR, Still, frame_photo
from facewire.training.generic.studio import Studio
from facewire.training.generic.workers import seeded_map
from facewire.types import Floats, Gray, Shapes

_SITTINGS, _BACKDROPS = 5600, 1500
_BACKDROP_PX = 448


@dataclass(frozen=True, eq=False)
class Material:
    backdrops: Gray
    estimator: PoseEstimator
    renders: list[Still]
    photos: list[Still]
    grimaces: list[Still]  # warped photographs, which teach only where the points are

    @property
    def stills(self) -> list[Still]:
        return self.renders + self.photos + self.grimaces


def gather_material(rng: Generator, heads: Heads, photos: list[Photo], effort: float) -> Material:
    backdrops = np.array(seeded_map(rng, backdrop, [_BACKDROP_PX] * round(_BACKDROPS * effort)))
    casting, studio = Casting(heads, photos), Studio(heads, backdrops)

    def sitting(own: Generator, number: int) -> list[Still]:
        return studio.sitting(own, casting.sitter(own, from_photo=number % 2 == 0), number)

    sittings = seeded_map(rng, sitting, range(round(_SITTINGS * effort)))
    renders = [still for stills in sittings for still in stills]
    estimator = _fit_estimator(rng, renders)

    def framed(some: list[Photo]) -> list[Still]:
        pairs = zip(some, _facings(estimator, renders, some), strict=True)
        return [frame_photo(rng, photo, facing, backdrops) for photo, facing in pairs]

    frontal = [photo for photo in photos[::4] if abs(photo.yaw_deg) < MOST_YAW_DEG]
    grimaces = framed(seeded_map(rng, grimace, frontal))
    return Material(backdrops, estimator, renders, framed(photos), grimaces)


def upright(estimator: PoseEstimator, faces: Sequence[Still | Photo]) -> tuple[Shapes, Floats]:
    """Each shape at unit size, and its yaw and pitch."""
    poses = [estimator.read(face.points_px) for face in faces]
    shapes = [pose.placement.undo(face.points_px) for pose, face in zip(poses, faces, strict=True)]
    return np.array(shapes), np.array([pose[1:] for pose in poses], np.float32)


def _fit_estimator(rng: Generator, renders: list[Still]) -> PoseEstimator:
    shapes = np.array([still.points_px[INNER] for still in renders])
    shapes = shapes + rng.normal(0, 1.1, shapes.shape)  # so that no one point is trusted too far
    rows = (shapes - shapes.mean(axis=1, keepdims=True)).transpose(0, 2, 1).reshape(-1, len(INNER))
    axes = np.concatenate([still.axes_px for still in renders])
    weights = np.zeros((3, len(IBUG68)), np.float32)
    weights[:, INNER] = Ridge(fit_intercept=False).fit(rows, axes).coef_
    weights[:, INNER] -= weights[:, INNER].mean(axis=1, keepdims=True)
    weights += weights[:, MIRROR] * np.array((-1, 1, 1), np.float32)[:, None]  # no favoured side
    return frozen(PoseEstimator(weights * np.float32(0.5)))


def _facings(estimator: PoseEstimator, renders: list[Still], photos: list[Photo]) -> Floats:
    """The head hides the same points of a photograph as of rendered shapes like it."""
    known, asked = (upright(estimator, it)[0][:, INNER] for it in (renders[::4], photos))
    facing = np.array([still.facing for still in renders[::4]])
    model = KNeighborsRegressor(8).fit(known.reshape(len(known), -1), facing)
    return np.asarray(model.predict(asked.reshape(len(asked), -1)), np.float32)
