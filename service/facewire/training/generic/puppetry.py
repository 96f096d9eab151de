"""Photographs made to move as the heads do.

A reader that met a movement only in renders would learn to tell those from real faces, and then
stay silent on real ones.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from facewire.mask.channels import CHANNELS, select_channels
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.gestures import random_expression
from facewire.training.generic.heads import EYE_CORNERS, FACE_VERTICES, Heads
from facewire.training.generic.photo_labels import head_rotation
from facewire.training.generic.photos import Photo
from facewire.training.generic.raster import paint, vertex_areas, vertex_normals
from facewire.training.generic.scenery import to_gray
from facewire.training.generic.sitters import spline
from facewire.training.generic.stills import STILL_PX, STILL_UNIT_PX, Still, resample
from facewire.types import Floats

_MOST_YAW_DEG, _AT_REST = 32.0, 0.25
# The channels of each part of the face, and those whose labels tell whether it is at rest.
_UPPER = select_channels("brow", "eyeSquint", "cheekSquint", "noseSneer")
_LOWER = select_channels("mouth", "jaw", "cheekPuff")
_UPPER_TELLS = select_channels("brow", "cheekSquint", "noseSneer")
_LOWER_TELLS = select_channels("mouthSmile", "mouthPucker", "mouthShrugLower", "jawOpen")
# A warp cannot show what these uncover.
_OPENING = select_channels(
    *("jawOpen", "mouthClose", "mouthFunnel", "mouthLowerDown", "mouthUpperUp", "mouthSmile")
)
_SHRINK = 2  # the warp is smooth, so it is drawn this much smaller
_PIXELS = np.dstack(np.meshgrid(*[np.arange(STILL_PX, dtype=np.float32)] * 2))


class Puppeteer:
    def __init__(self, heads: Heads) -> None:
        self._marks_cm, self._landmarks = heads.mean_cm[heads.landmarks], heads.landmarks
        self._skin_cm = heads.mean_cm[:FACE_VERTICES]
        self._offsets_cm = heads.offsets_cm[:, :FACE_VERTICES]
        self._triangles = heads.triangles[(heads.triangles < FACE_VERTICES).all(axis=1)]
        used = IBUG68.select("jaw", "brow", "nose", "eye", "lip")
        self._to_still = spline(self._skin_cm, self._marks_cm, used, 0.02)
        self._normals = vertex_normals(self._skin_cm, self._triangles)
        self._areas = vertex_areas(self._skin_cm, self._triangles)
        self._px_a_cm = STILL_UNIT_PX / np.linalg.norm(np.subtract(*self._marks_cm[EYE_CORNERS]))

    def gesture(self, rng: Generator, photo: Photo, levels: Floats) -> Floats:
        """A movement of the parts of this face that are at rest; all 0 where none is."""
        gesture = np.zeros(len(CHANNELS), np.float32)
        if abs(photo.yaw_deg) > _MOST_YAW_DEG or np.isnan(photo.expression[0]):
            return gesture
        for part, tells, chance in (_UPPER, _UPPER_TELLS, 0.5), (_LOWER, _LOWER_TELLS, 1.0):
            if rng.random() < chance and not (levels[tells] > _AT_REST).any():
                own = np.setdiff1d(part, _OPENING)
                while not gesture[own].any():
                    gesture[own] = random_expression(rng)[own]
        return gesture

    def moved(self, rng: Generator, still: Still, photo: Photo, gesture: Floats) -> Still:
        active = np.flatnonzero(gesture)
        moves_cm = np.tensordot(gesture[active], self._offsets_cm[active], 1)
        turn = head_rotation(photo, self._marks_cm).astype(np.float32)
        moves_px = moves_cm @ turn[:2].T * np.float32(self._px_a_cm)
        xs, ys = np.ascontiguousarray((self._to_still @ still.points_px + moves_px).T / _SHRINK)
        depths_cm = (self._skin_cm + moves_cm) @ turn[2]

        def field(values: Floats) -> Floats:
            canvas = np.zeros((STILL_PX // _SHRINK,) * 2, np.float32)
            paint(canvas, xs, ys, depths_cm, np.ascontiguousarray(values), self._triangles)
            return np.asarray(cv2.resize(cv2.GaussianBlur(canvas, (0, 0), 0.7), (STILL_PX,) * 2))

        flow_px = np.dstack(list(map(field, moves_px.T)))
        image = resample(still.image, _PIXELS - flow_px)
        image = to_gray(image * (1 + field(self._brightening(rng, self._skin_cm + moves_cm))))
        points_px = still.points_px + moves_px[self._landmarks]
        irises_px = still.irises_px + resample(flow_px, still.irises_px[None])[0]
        return replace(still, image=image, points_px=points_px, irises_px=irises_px)

    def _brightening(self, rng: Generator, shaped_cm: Floats) -> Floats:
        """Skin that turns to the light brightens, and skin that is squeezed folds into shadow."""
        towards = np.r_[rng.normal((0, -0.6), (0.3, 0.25)), -1].astype(np.float32)
        turned = (vertex_normals(shaped_cm, self._triangles) - self._normals) @ towards
        squeezed = (1 - vertex_areas(shaped_cm, self._triangles) / self._areas).clip(0, 0.5)
        change = rng.uniform(0.15, 0.5) * turned - rng.uniform(0, 0.6) * squeezed
        return np.asarray(change.clip(-0.5, 0.3), np.float32)
