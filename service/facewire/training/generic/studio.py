"""Rendering a sitter in any pose, expression and light, with the exact truth."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from facewire.mask.camera import from_sight_line
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.gestures import random_expression, random_looks_deg, with_looks
from facewire.training.generic.heads import EYE_CORNERS, EYEBALLS, FACE_VERTICES, Heads
from facewire.training.generic.raster import paint, vertex_areas, vertex_normals
from facewire.training.generic.scenery import to_gray, window
from facewire.training.generic.sitters import Sitter
from facewire.training.generic.stills import INNER, JAW, STILL_PX, STILL_UNIT_PX, Still
from facewire.types import Floats, Gray, Indices

STILLS_A_SITTING = 8
# How far behind the nearest surface a point still shows; the jaw line is seen edge-on.
_SLACK_CM = np.where(np.isin(np.arange(len(IBUG68)), JAW), 3.5, 0.8)
_UPPER_LIDS = [IBUG68.select(f"eye_{side}_upper") for side in ("right", "left")]
_STEEP, _BACKLIT = 0.26, 0.05  # shares of the stills
_IRIS_DEPTH = 0.95  # from the middle of an eyeball, in radii


class Studio:
    def __init__(self, heads: Heads, backdrops: Gray) -> None:
        self._heads, self._backdrops = heads, backdrops
        skin_cm = heads.mean_cm[:FACE_VERTICES]
        self._cheeks = [_cheek(skin_cm, vertex) for vertex in heads.landmarks[JAW]]

    def sitting(self, rng: Generator, sitter: Sitter, number: int) -> list[Still]:
        areas = vertex_areas(sitter.vertices_cm, self._heads.triangles)
        return [self._render(rng, sitter, areas, number) for _ in range(STILLS_A_SITTING)]

    def _render(self, rng: Generator, sitter: Sitter, areas: Floats, number: int) -> Still:
        heads, yaw_deg = self._heads, rng.uniform(-1, 1) * rng.choice((30, 55, 100, 100))
        pitch_deg = rng.uniform(-70, 64) if rng.random() < _STEEP else rng.normal(0, 13)
        turn = _rotation(yaw_deg, pitch_deg, rng.normal(0, 8))
        looks_deg = random_looks_deg(rng, np.array((-yaw_deg, -pitch_deg), np.float32))
        expression = with_looks(random_expression(rng), looks_deg)
        shaped = sitter.vertices_cm + heads.moved_cm(expression)
        shades = _creased(sitter, areas, shaped, heads.triangles)
        irises = np.array([self._turn_eye(sitter, shaped, shades, n, looks_deg[n]) for n in (0, 1)])
        placed = np.concatenate([shaped, irises]) @ turn.T
        placed -= placed[heads.landmarks].mean(axis=0)
        depth_cm = placed[:, 2] + np.float32(1 / rng.uniform(1 / 200, 1 / 35))
        unit_cm = np.linalg.norm(np.subtract(*sitter.vertices_cm[heads.landmarks[EYE_CORNERS]]))
        zoom = STILL_UNIT_PX / unit_cm * depth_cm[heads.landmarks[INNER]].mean() / depth_cm
        xs, ys = (placed[:, axis] * zoom + (STILL_PX - 1) / 2 for axis in (0, 1))
        canvas = window(rng, self._backdrops, STILL_PX).astype(np.float32)
        lit = _light(rng, sitter, shades, vertex_normals(placed, heads.triangles)[: len(shades)])
        if rng.random() < _BACKLIT:
            canvas = (canvas + rng.uniform(120, 300)).clip(0, 255)
            lit = lit * rng.uniform(0.08, 0.4)
        nearest_cm = paint(canvas, xs, ys, depth_cm, lit, heads.triangles)
        marks = heads.landmarks.copy()
        row, column = (v[marks].round().astype(int).clip(0, STILL_PX - 1) for v in (ys, xs))
        facing = nearest_cm[row, column] > depth_cm[marks] - _SLACK_CM
        marks[JAW] = self._outline(xs * turn[1, 1] - ys * turn[0, 1])
        x, y, z = np.c_[placed[:, :2], depth_cm][-2:].mean(axis=0).tolist()
        aims = (tuple(turn.dot(-_rotation(*look)[:, 2]).tolist()) for look in looks_deg)
        return Still(
            image=to_gray(cv2.GaussianBlur(canvas, (5, 5), rng.uniform(0.4, 0.8))),
            points_px=np.c_[xs[marks], ys[marks]],
            clear=np.ones(len(marks), np.float32),
            facing=facing.astype(np.float32),
            irises_px=np.c_[xs[-2:], ys[-2:]],
            expression=expression,
            gazes=np.array([from_sight_line(aim, -x, -y, z)[:2] for aim in aims], np.float32),
            axes_px=turn[:2] * np.float32(STILL_UNIT_PX),
            sitter=number,
        )

    def _turn_eye(
        self, sitter: Sitter, shaped: Floats, shades: Floats, eye: int, look_deg: Floats
    ) -> Floats:
        """Turn and shade one eyeball in place, and answer the middle of its iris."""
        ball, turn = shaped[EYEBALLS[eye]], _rotation(*look_deg * sitter.iris_reach)
        low, high = ball.min(axis=0), ball.max(axis=0)
        centre, radius_cm = (low + high) / 2, (high[0] - low[0]) / 2
        centre[2] = high[2] - radius_cm
        ball[:] = (ball - centre) @ turn.T + centre
        x, y, _ = (ball - shaped[self._heads.landmarks[_UPPER_LIDS[eye]]].mean(axis=0)).T
        in_shadow = np.maximum(1 - (y - 0.2 * x**2) / 0.45, (x / 1.7) ** 2).clip(0, 1)
        shades[EYEBALLS[eye]] *= 1 - sitter.lid_shadow * in_shadow
        return np.asarray(centre - _IRIS_DEPTH * radius_cm * turn[:, 2])

    def _outline(self, sideways: Floats) -> list[int]:
        """Jaw points lie on the face's visible edge: the outermost skin at their height."""
        sides, vertices = np.sign(np.arange(len(JAW)) - len(JAW) // 2), self._heads.landmarks[JAW]
        return [
            cheek[(side * sideways[cheek]).argmax()] if side else vertex
            for cheek, side, vertex in zip(self._cheeks, sides, vertices, strict=True)
        ]


def _rotation(yaw_deg: float, pitch_deg: float, roll_deg: float = 0.0) -> Floats:
    turn = Rotation.from_euler("YXZ", (-yaw_deg, -pitch_deg, roll_deg), degrees=True)
    return np.asarray(turn.as_matrix(), np.float32)


def _creased(sitter: Sitter, areas: Floats, shaped: Floats, triangles: Indices) -> Floats:
    """Real skin folds where it is squeezed, and the folds lie in shadow."""
    if not sitter.creasing.any():
        return sitter.shades.copy()
    squeezed = (1 - vertex_areas(shaped, triangles) / areas).clip(0, 0.5)
    return np.asarray(sitter.shades * (1 - 2 * squeezed * sitter.creasing).clip(0.3), np.float32)


def _cheek(skin_cm: Floats, vertex: int) -> Indices:
    """The skin at a jaw point's height, from it forwards."""
    (x, y, z), (xs, ys, zs) = skin_cm[vertex], skin_cm.T
    return np.flatnonzero((np.abs(ys - y) < 0.25) & (zs <= z) & (xs / x > 0.55)).astype(np.int32)


def _light(rng: Generator, sitter: Sitter, shades: Floats, normals: Floats) -> Floats:
    harsh = rng.random() < 0.4
    towards = np.r_[rng.normal((0, -0.3), (1.2, 0.6) if harsh else (0.6, 0.3)), -1]
    direct = (normals @ (towards / np.linalg.norm(towards)).astype(np.float32)).clip(0)
    ambient = rng.uniform(0.15, 0.6) if harsh else rng.uniform(0.5, 0.8)
    lit = shades * rng.uniform(0.6, 1.15) * (ambient + (1.05 - ambient) * direct)
    if harsh:
        lit += rng.uniform(0, 40) * direct.clip(0.5) ** 16
    if sitter.lid_shadow and rng.random() < 0.6:  # a glint, where a wet eye mirrors the light
        halfway = towards / np.linalg.norm(towards) + (0, 0, -2)
        for ball in EYEBALLS:
            aligned = normals[ball] @ (halfway / np.linalg.norm(halfway))
            lit[ball] += rng.uniform(60, 200) * aligned.clip(0.9) ** 400
    return np.asarray(lit, np.float32)
