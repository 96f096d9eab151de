"""Training pictures of one size: rendered heads with exact truth, and model-labelled photos."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator
from scipy.spatial.transform import Rotation

from facewire.shapes.scheme import IBUG68
from facewire.training.generic.heads import EYE_CORNERS, FACE_VERTICES, Heads
from facewire.training.generic.raster import paint, vertex_normals
from facewire.training.generic.scenery import to_gray, window
from facewire.types import Flags, Floats, Gray, Indices, Points

STILL_PX = 176
STILL_UNIT_PX = 57.0
PHOTO_PX = 112  # a photograph at half size, which gives it about that face unit
PHOTO_MARGIN_PX = (STILL_PX - PHOTO_PX) // 2
HELD_OUT_PHOTOS = 700  # the last ones are never trained on: the card's figures come from them
JAW = IBUG68.select("jaw")
INNER = np.setdiff1d(np.arange(len(IBUG68)), JAW)
STILLS_A_SITTING = 8
# How far behind the nearest surface a point still shows; the jaw line is seen edge-on.
_SLACK_CM = np.where(np.isin(np.arange(len(IBUG68)), JAW), 3.5, 0.8)


@dataclass(eq=False)
class Still:
    image: Gray
    points_px: Points
    clear: Flags  # inside the picture
    facing: Floats  # 1 where the head itself does not hide the point
    expression: Floats
    axes_px: Floats | None  # (2, 3): the head's axes in the picture; unknown for a photograph
    sitter: int = -1  # the same for all stills of one rendered person


@dataclass(frozen=True, eq=False)
class Photo:
    image: Gray
    points_px: Points
    unit_px: float
    yaw_deg: float
    group: str


def read_photos(folder: Path) -> list[Photo]:
    labels = dict(np.load(folder / "labels.npz"))
    archives = [zipfile.ZipFile(folder / f"images{n}.zip") for n in range(3)]
    return [
        Photo(
            np.asarray(cv2.imdecode(np.frombuffer(archives[n % 3].read(name), np.uint8), 0)),
            labels["points"][n, :, :2].astype(np.float32),
            float(labels["unit"][n]),
            float(labels["yaw_deg"][n]),
            str(labels["group"][n]),
        )
        for n, name in enumerate(labels["name"])
    ]


def frame_photo(rng: Generator, photo: Photo, backdrops: Gray) -> tuple[Gray, Points, Flags]:
    """The tight crop fades into a backdrop, so that its edge gives no hint of where the face is."""
    margin = PHOTO_MARGIN_PX
    small = cv2.resize(photo.image, (PHOTO_PX, PHOTO_PX), interpolation=cv2.INTER_AREA)
    padded = np.pad(small, margin, mode="edge").astype(np.float32)
    beyond = np.abs(np.arange(STILL_PX, dtype=np.float32) - (STILL_PX - 1) / 2) - PHOTO_PX / 2
    outside = np.maximum.outer(beyond, beyond)
    padded += (outside / 4).clip(0, 1) * (cv2.blur(padded, (9, 9)) - padded)
    share = ((outside - rng.uniform(0, 10)) / rng.uniform(8, 25)).clip(0, 1)
    image = to_gray(padded + share * (window(rng, backdrops, STILL_PX) - padded))
    points_px = (photo.points_px - 0.5) / 2 + margin
    return image, points_px, (np.abs(points_px - (STILL_PX - 1) / 2) < PHOTO_PX / 2).all(axis=1)


def resample(image: Gray, places_px: Floats) -> Gray:
    """The image at a grid of places, each an x and a y."""
    xs, ys = places_px[..., 0], places_px[..., 1]
    return np.asarray(cv2.remap(image, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


class Studio:
    """Renders heads. Some wear the face of a photograph, which brings real skin to the profiles."""

    def __init__(self, heads: Heads, photos: list[Photo], backdrops: Gray) -> None:
        self.heads, self.backdrops = heads, backdrops
        self.donors = [photo for photo in photos if _is_plain(photo)]
        mean = heads.mean_cm
        marks = mean[heads.landmarks]
        apart = IBUG68.select("jaw", "brow", "nose", "eye", "lip")
        spline = RBFInterpolator(marks[apart, :2], np.eye(len(marks))[apart], smoothing=0.02)
        self.to_photo = spline(mean[:, :2]).astype(np.float32)
        frontal = -vertex_normals(mean, heads.triangles)[:, 2]
        ahead = (marks[JAW, 2].max() - 1 - mean[:, 2]) / 3
        above_chin = marks[JAW, 1].max() + 0.5 - mean[:, 1]
        self.worn = (
            ahead.clip(0, 1)
            * above_chin.clip(0, 1)
            * np.where(mean[:, 2] < -8, 1, (2 * frontal).clip(0, 1))
        )
        self.worn[FACE_VERTICES:][
            np.abs(mean[FACE_VERTICES:, 1] - marks[EYE_CORNERS[0], 1]) > 2
        ] = 0
        self.cheeks = [_cheek(mean[:FACE_VERTICES], vertex) for vertex in heads.landmarks[JAW]]

    def sitting(self, rng: Generator, sitter: int, wear_photo: bool) -> list[Still]:
        """Several stills of one new person."""
        neutral, shades = self.heads.mix(rng)
        if wear_photo:
            shades = self._wear(self.donors[rng.integers(len(self.donors))], shades)
            shades = self._add_hair(rng, shades) if rng.random() < 0.6 else shades
        return [self._render(rng, sitter, neutral, shades) for _ in range(STILLS_A_SITTING)]

    def _render(self, rng: Generator, sitter: int, neutral: Floats, shades: Floats) -> Still:
        heads = self.heads
        expression = heads.expression(rng)
        active = np.flatnonzero(expression)
        shaped = neutral + np.tensordot(expression[active], heads.offsets_cm[active], 1)
        angles = (
            rng.uniform(-1, 1) * rng.choice((55, 100, 100)),
            rng.normal(0, 15),
            rng.normal(0, 10),
        )
        turn = Rotation.from_euler("YXZ", angles, degrees=True).as_matrix().astype(np.float32)
        placed = shaped @ turn.T
        placed -= placed[heads.landmarks].mean(axis=0)
        distance_cm = 1 / rng.uniform(1 / 200, 1 / 35)
        depth_cm = placed[:, 2] + np.float32(distance_cm)
        unit_cm = np.linalg.norm(np.subtract(*neutral[heads.landmarks[EYE_CORNERS]]))
        zoom = STILL_UNIT_PX / unit_cm * depth_cm[heads.landmarks[INNER]].mean() / depth_cm
        xs, ys = (placed[:, axis] * zoom * 2 + (STILL_PX - 0.5) for axis in (0, 1))
        # Twice the size, to smooth the edges.
        canvas = cv2.resize(window(rng, self.backdrops, STILL_PX), None, fx=2, fy=2)
        canvas = canvas.astype(np.float32)
        lit = _light(rng, shades, vertex_normals(placed, heads.triangles))
        nearest_cm = paint(canvas, xs, ys, depth_cm, lit, heads.triangles)
        marks = heads.landmarks.copy()
        row, column = (v[marks].round().astype(int).clip(0, len(canvas) - 1) for v in (ys, xs))
        facing = nearest_cm[row, column] > depth_cm[marks] - _SLACK_CM
        marks[JAW] = self._outline(xs * turn[1, 1] - ys * turn[0, 1])
        return Still(
            to_gray(np.asarray(cv2.resize(canvas, (STILL_PX, STILL_PX)))),
            (np.c_[xs[marks], ys[marks]] - 0.5) / 2,
            np.ones(len(marks), bool),
            facing.astype(np.float32),
            expression,
            turn[:2] * np.float32(STILL_UNIT_PX),
            sitter,
        )

    def _outline(self, sideways: Floats) -> list[int]:
        """Jaw points lie on the face's visible edge: the outermost skin at their height."""
        sides = np.sign(np.arange(len(JAW)) - len(JAW) // 2)
        return [
            cheek[(side * sideways[cheek]).argmax()] if side else vertex
            for cheek, side, vertex in zip(
                self.cheeks, sides, self.heads.landmarks[JAW], strict=True
            )
        ]

    def _wear(self, photo: Photo, shades: Floats) -> Floats:
        at = self.to_photo @ photo.points_px
        worn = resample(photo.image, at[None])[0]
        inside = (np.minimum(at, len(photo.image) - at).min(axis=1) / 15).clip(0, 1)
        share = (self.worn * inside).astype(np.float32)
        ratio = (share @ worn + 1) / (share @ shades)
        blend = (shades * ratio + share * (worn - shades * ratio)) / np.sqrt(ratio)
        return np.asarray(blend)

    def _add_hair(self, rng: Generator, shades: Floats) -> Floats:
        """The heads' hair is short or tied back; many people's covers the ears and neck."""
        x, y, z = self.heads.mean_cm.T
        hairline = z + rng.uniform(1, 7) - rng.uniform(0, 0.5) * y + rng.normal(0, 0.3, len(z))
        strands = np.sin(rng.uniform(2, 6) * (z + 0.3 * y + abs(x))) + rng.normal(0, 1, len(z))
        hair = rng.uniform(15, 170) * (1 + rng.uniform(0.05, 0.3) * strands)
        return np.asarray(shades + hairline.clip(0, 1) * (hair - shades), np.float32)


def _is_plain(photo: Photo) -> bool:
    """Frontal, with the mouth shut, as the heads are at rest."""
    lips = photo.points_px[IBUG68.select("mouth_upper_middle", "mouth_lower_middle")]
    return abs(photo.yaw_deg) < 12 and float(np.ptp(lips[:, 1])) < 0.025 * photo.unit_px


def _cheek(skin_cm: Floats, vertex: int) -> Indices:
    """The skin at a jaw point's height, from it forwards."""
    (x, y, z), (xs, ys, zs) = skin_cm[vertex], skin_cm.T
    return np.flatnonzero((np.abs(ys - y) < 0.25) & (zs <= z) & (xs / x > 0.55)).astype(np.int32)


def _light(rng: Generator, shades: Floats, normals: Floats) -> Floats:
    harsh = rng.random() < 0.4
    towards = np.array(
        (*rng.normal((0, -0.3), (1.2, 0.6) if harsh else (0.6, 0.3)), -1), np.float32
    )
    direct = (normals @ (towards / np.linalg.norm(towards))).clip(0)
    ambient = rng.uniform(0.15, 0.6) if harsh else rng.uniform(0.5, 0.8)
    lit = shades * rng.uniform(0.6, 1.15) * (ambient + (1.05 - ambient) * direct)
    return np.asarray(lit + harsh * rng.uniform(0, 40) * direct**16, np.float32)
