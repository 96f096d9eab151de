"""People to render. Many take the skin and proportions of a photograph, and so look real."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator
from scipy.spatial.transform import Rotation

from facewire.mask.channels import CHANNELS, select_channels
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.heads import EYEBALLS, FACE_VERTICES, Heads
from facewire.training.generic.photos import Photo
from facewire.training.generic.raster import vertex_normals
from facewire.training.generic.stills import INNER, JAW, MIRROR, resample
from facewire.types import Floats, Indices

_LOOKS = select_channels("eyeLook", "eyeSquint")  # the labels give these to most resting faces
_MOVING = np.setdiff1d(np.arange(len(CHANNELS)), _LOOKS)
_LID_GAP = IBUG68.select("eye_right_upper_1", "eye_right_lower_1")
_LIP_GAP = IBUG68.select("mouth_upper_middle", "mouth_lower_middle")
_LID_EDGES = [IBUG68.select(f"eye_{side}_upper") for side in ("right", "left")]


@dataclass(frozen=True, eq=False)
class Sitter:
    vertices_cm: Floats
    shades: Floats
    iris_reach: float  # how far the iris moves for a turn of the eye, against the mesh's own
    lid_shadow: float  # how much the lids darken the eyeball
    creasing: Floats  # for each vertex, how much it darkens when the skin there is squeezed


class Casting:
    def __init__(self, heads: Heads, photos: list[Photo]) -> None:
        self._heads, mean = heads, heads.mean_cm
        self._donors = [photo for photo in photos if _is_plain(photo)]
        marks = mean[heads.landmarks]
        self._to_photo = spline(
            mean, marks, IBUG68.select("jaw", "brow", "nose", "eye", "lip"), 0.02
        )
        corners = (f"eye_{side}_{end}" for side in ("left", "right") for end in ("inner", "outer"))
        self._to_head = spline(
            mean, marks, IBUG68.select("jaw", "brow", "nose", "lip", *corners), 0.5
        )
        self._to_head *= ((6 - mean[:, 2:]) / 12).clip(0, 1) * ((16 - mean[:, 1:2]) / 7).clip(0, 1)
        fronts = np.array([_from_the_front(photo, marks) for photo in self._donors], np.float32)
        self._proportions_cm = fronts - fronts.mean(axis=0)
        frontal = -vertex_normals(mean, heads.triangles)[:, 2]
        ahead = (marks[JAW, 2].max() - 1 - mean[:, 2]) / 3
        above_chin = marks[JAW, 1].max() + 0.5 - mean[:, 1]
        self._worn = ahead.clip(0, 1) * above_chin.clip(0, 1)
        self._worn *= np.where(mean[:, 2] < -8, 1, (2 * frontal).clip(0, 1))
        self._worn[FACE_VERTICES:][np.abs(mean[FACE_VERTICES:, 1] - marks[_LID_GAP[0], 1]) > 2] = 0
        self._lashes = np.maximum(*(_near_line(mean, marks[edge]) for edge in _LID_EDGES))

    def sitter(self, rng: Generator, from_photo: bool) -> Sitter:
        vertices_cm, shades = self._heads.mix(rng)
        creasing = rng.uniform(0, 0.5) * rng.exponential(1, len(shades)).astype(np.float32)
        if not from_photo:
            shades = self._dressed(rng, shades, 0.3)
            return Sitter(vertices_cm, shades, iris_reach=1, lid_shadow=0, creasing=0 * creasing)
        donor = rng.integers(len(self._donors))
        shades = self._wear(self._donors[donor], shades)
        skin = float(np.median(shades[self._heads.landmarks[INNER]]))
        shades *= 1 - rng.uniform(0, 0.8) * self._lashes
        shades = self._with_hair(rng, shades) if rng.random() < 0.6 else shades
        self._paint_eyeballs(rng, shades, skin)
        return Sitter(
            vertices_cm=self._reshaped(rng, vertices_cm, self._proportions_cm[donor]),
            shades=self._dressed(rng, shades, 0.7),
            iris_reach=rng.uniform(0.72, 0.88),  # a real eye turns about a point nearer its front
            lid_shadow=rng.uniform(0.2, 0.8),
            creasing=creasing,
        )

    def _reshaped(self, rng: Generator, vertices_cm: Floats, proportions_cm: Floats) -> Floats:
        heads, lids = self._heads, np.zeros(len(CHANNELS), np.float32)
        own_cm = (vertices_cm - heads.mean_cm)[heads.landmarks, :2]
        shifts_cm = self._to_head @ (proportions_cm - own_cm) * np.float32(rng.uniform(0.5, 1))
        for ball in EYEBALLS:
            shifts_cm[ball] = shifts_cm[ball].mean(axis=0)
        # Eyes that are narrower or rounder than the heads' are at rest too.
        opening_cm = np.diff((proportions_cm - own_cm)[_LID_GAP, 1]).item()
        lids[select_channels("eyeBlink")] = np.clip(-0.7 * opening_cm, -0.12, 0.22)
        return vertices_cm + np.pad(shifts_cm, ((0, 0), (0, 1))) + heads.moved_cm(lids)

    def _wear(self, photo: Photo, shades: Floats) -> Floats:
        at = self._to_photo @ photo.points_px
        worn = resample(photo.image, at[None])[0]
        inside = (np.minimum(at, len(photo.image) - at).min(axis=1) / 15).clip(0, 1)
        share = (self._worn * inside).astype(np.float32)
        ratio = (share @ worn + 1) / (share @ shades)
        return np.asarray((shades * ratio + share * (worn - shades * ratio)) / np.sqrt(ratio))

    def _paint_eyeballs(self, rng: Generator, shades: Floats, skin: float) -> None:
        white = min(skin**0.7 * rng.uniform(4, 7.5), 245)
        iris = white * rng.choice((rng.uniform(0.08, 0.3), rng.uniform(0.3, 0.65)), p=(0.7, 0.3))
        iris_cm, pupil_cm = rng.uniform(0.52, 0.66), rng.uniform(0.12, 0.3)
        radii_cm = (
            pupil_cm - 0.04,
            pupil_cm + 0.04,
            iris_cm - 0.14,
            iris_cm - 0.04,
            iris_cm + 0.05,
        )
        for ball in EYEBALLS:
            flat_cm = self._heads.mean_cm[ball, :2]
            apart_cm = np.linalg.norm(
                flat_cm - (flat_cm.min(axis=0) + flat_cm.max(axis=0)) / 2, axis=1
            )
            shades[ball] = np.interp(
                apart_cm, radii_cm, (0.06 * white, iris, iris, 0.7 * iris, white)
            )

    def _with_hair(self, rng: Generator, shades: Floats) -> Floats:
        """The heads' hair is short or tied back; many people's covers the ears and neck."""
        x, y, z = self._heads.mean_cm.T
        hairline = z + rng.uniform(1, 7) - rng.uniform(0, 0.5) * y + rng.normal(0, 0.3, len(z))
        strands = np.sin(rng.uniform(2, 6) * (z + 0.3 * y + abs(x))) + rng.normal(0, 1, len(z))
        hair = rng.uniform(15, 170) * (1 + rng.uniform(0.05, 0.3) * strands)
        return np.asarray(shades + hairline.clip(0, 1) * (hair - shades), np.float32)

    def _dressed(self, rng: Generator, shades: Floats, chance: float) -> Floats:
        _, y, z = self._heads.mean_cm.T
        below = (y + 0.45 * z - rng.uniform(6.5, 12)).clip(0, 1)
        if rng.random() >= chance:
            below[:] = 0
        below[:FACE_VERTICES] = 0
        return np.asarray(shades + below * (rng.uniform(10, 240) - shades), np.float32)


def _is_plain(photo: Photo) -> bool:
    """Frontal and at rest, as the heads are."""
    lid_gap, lip_gap = (
        np.ptp(photo.points_px[it, 1]) / photo.unit_px for it in (_LID_GAP, _LIP_GAP)
    )
    calm = abs(photo.yaw_deg) < 14 and lip_gap < 0.025 and lid_gap > 0.055
    return bool(calm and photo.expression[_MOVING].max() < 0.45 and not photo.wears_sunglasses())


def spline(vertices_cm: Floats, marks_cm: Floats, used: Indices, smoothing: float) -> Floats:
    """(vertices, points): spreads a value at each used point over the head, seen from the front."""
    spline = RBFInterpolator(marks_cm[used, :2], np.eye(len(marks_cm))[used], smoothing=smoothing)
    return np.asarray(spline(vertices_cm[:, :2]), np.float32)


def _from_the_front(photo: Photo, marks_cm: Floats) -> Floats:
    """The labels, turned and scaled to lie on the mean head, and made the same on both sides."""
    solid = np.c_[photo.points_px, photo.depths_px]
    solid, wanted = solid - solid[INNER].mean(axis=0), marks_cm - marks_cm[INNER].mean(axis=0)
    front = Rotation.align_vectors(wanted[INNER], solid[INNER])[0].apply(solid)[:, :2]
    front *= np.linalg.norm(wanted[INNER, :2]) / np.linalg.norm(front[INNER])
    return np.asarray((front + front[MIRROR] * (-1, 1)) / 2)


def _near_line(vertices_cm: Floats, ends_cm: Floats) -> Floats:
    """1 on the upper lid's edge, which arches through `ends_cm`, and 0 two millimetres away."""
    middle_cm = ends_cm.mean(axis=0)
    x, y, z = (vertices_cm - middle_cm).T
    near = np.exp(-(((y - 0.22 * x**2 + 0.06) / 0.14) ** 2) - (x / 1.4) ** 6) * (
        z < 0.3 + 0.4 * x**2
    )
    near[FACE_VERTICES:] = 0
    return np.asarray(near, np.float32)
