"""Learning the proposer: a linear screen, then a network, each on the mistakes made so far."""

import cmath
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from facewire.boosted.channels import CELL_PX, FEATURE_ONE, pool
from facewire.boosted.network import Network
from facewire.boosted.proposer import (
    LEADING_OUTPUTS,
    SCREENS,
    WINDOW_CELLS,
    WINDOW_FEATURES,
    WINDOW_PX,
    WINDOW_UNIT_PX,
    Proposer,
    screen,
    window_features,
)
from facewire.core.proposals import same_place
from facewire.kernels import frozen
from facewire.lanes import LANES
from facewire.shapes.patch import as_pixels, cut_patch
from facewire.shapes.procrustes import Similarity
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.examples import cut_off
from facewire.training.generic.material import Material, upright
from facewire.training.generic.places import MIRRORED_DIRECTIONS
from facewire.training.generic.scenery import degrade
from facewire.training.generic.scenes import random_scene
from facewire.training.generic.stills import MIRROR, STILL_UNIT_PX, Still
from facewire.training.generic.workers import seeded_map
from facewire.training.generic.worn import obscure
from facewire.training.learners.network import Layout, fit_network, outputs_of
from facewire.training.learners.ridge import Mirror, to_bytes
from facewire.types import Bytes, Features, Flags, Floats, Indices, Shapes

# The yaw and pitch of each view; the first is frontal.
_TURNED_VIEWS_DEG = (38, 0), (76, 0), (55, 40), (55, -40)
_VIEWS_DEG = np.array(
    [(0, 0), (0, 38), (0, -38)]
    + [(side * yaw_deg, pitch_deg) for yaw_deg, pitch_deg in _TURNED_VIEWS_DEG for side in (1, -1)]
)
_VIEW_MIRROR = (_VIEWS_DEG[:, None] == _VIEWS_DEG * (-1, 1)).all(axis=2).argmax(axis=1)
_FRONTAL_DEG, _STEEP_DEG = 38.0, (55.0, 30.0)
_SCREEN_RECALL = 0.9  # of single windows; a face has several
_LAYOUT = Layout(waist=40, units=96, corrections=2, steps=40_000, rate=4e-3, dropout=0.05)
_WINDOWS_A_FACE, _SCENES = 2, 12_000
_MARGIN_CELLS = 1
_LIPS = IBUG68.select("lip")
_ZOOM = 3  # a window is drawn this much larger, and then shrunk
_CELLS = np.arange(WINDOW_FEATURES, dtype=np.int32).reshape(WINDOW_CELLS, -1, LANES)
_CELL_MIRROR = _CELLS[::-1, :, MIRRORED_DIRECTIONS].ravel()


def fit_proposer(rng: Generator, material: Material, effort: float) -> Proposer:
    # Far from level, faces differ the most from one another, and are the easiest to miss.
    rendered_deg = upright(material.estimator, material.renders)[1]
    steep = np.flatnonzero((np.abs(rendered_deg) > _STEEP_DEG).any(axis=1))
    stills = material.renders + [material.renders[n] for n in steep] + material.photos * 2
    shapes, poses_deg = upright(material.estimator, stills)
    views = np.square(poses_deg[:, None] - _VIEWS_DEG).sum(axis=2).argmin(axis=1)
    made = seeded_map(rng, lambda own, it: _face_windows(own, material, it), stills)
    faces, offsets, masked = map(np.concatenate, zip(*made, strict=True))
    yaws_deg, scenes = poses_deg[:, 0].repeat(_WINDOWS_A_FACE), round(_SCENES * effort)
    filters = frozen(np.zeros((SCREENS, WINDOW_FEATURES), np.int8))
    thresholds, others = frozen(np.full(SCREENS, -1, np.float32)), faces[:0]
    for _ in range(2):
        others = np.r_[others, _mine(rng, material, scenes // 20, filters, thresholds)]
        filters, thresholds = _fit_screens(faces[::4], yaws_deg[::4], masked[::4], others)
    wanted = np.c_[
        np.ones(len(faces)), offsets, np.eye(len(_VIEWS_DEG))[views.repeat(_WINDOWS_A_FACE)]
    ]
    others = _mine(rng, material, scenes // 3, filters, thresholds)
    network = _fit_scorer(rng, faces, wanted, others, effort / 6)
    hardest = _mine(
        rng, material, scenes, filters, thresholds, lambda it: outputs_of(network, it)[:, 0]
    )
    network = _fit_scorer(rng, faces, wanted, np.r_[others, hardest], effort)
    return frozen(Proposer(filters, thresholds, network, _mean_shapes(shapes, views)))


def _face_windows(
    rng: Generator, material: Material, still: Still
) -> tuple[Features, Floats, Flags]:
    """As scans would meet the face: between two sizes, two steps and two rolls."""
    placement = material.estimator.read(still.points_px).placement
    side_px = _ZOOM * (WINDOW_PX + 2 * _MARGIN_CELLS * CELL_PX)
    windows, offsets, masked = [], [], []
    for _ in range(_WINDOWS_A_FACE):
        roll_rad = rng.uniform(-0.44, 0.44) * rng.choice((0.5, 1))
        twist = complex(rng.uniform(-0.14, 0.14), roll_rad)
        shift = complex(*rng.uniform(-0.6, 0.6, 2)) * CELL_PX / WINDOW_UNIT_PX
        unit_px = _ZOOM * WINDOW_UNIT_PX
        in_window = Similarity(
            unit_px * cmath.exp(twist), (side_px - 1) / 2 * (1 + 1j) + unit_px * shift
        )
        to_still = placement.after(in_window.inverse())
        image, points = cut_patch(still.image, to_still, side_px), to_still.undo(still.points_px)
        image, clear = obscure(rng, image, points, material.estimator, material.backdrops)
        masked.append(clear[_LIPS].mean() < 0.2)
        image = cut_off(rng, image)[0] if rng.random() < 0.04 else image
        image = np.asarray(cv2.resize(image, None, None, 1 / _ZOOM, 1 / _ZOOM, cv2.INTER_AREA))
        image = degrade(rng, image, softening=False) if rng.random() < 0.5 else image
        windows.append(window_features(pool(image), _MARGIN_CELLS, _MARGIN_CELLS))
        offsets.append((shift.real, shift.imag, twist.real, twist.imag))
    return np.array(windows), np.array(offsets, np.float32), np.array(masked)


def _fit_screens(
    faces: Features, yaws_deg: Floats, masked: Flags, others: Features
) -> tuple[Bytes, Floats]:
    faces = np.where(yaws_deg[:, None] < 0, faces[:, _CELL_MIRROR], faces)
    turned = np.abs(yaws_deg) > _FRONTAL_DEG
    faces[::2] = np.where(turned[::2, None], faces[::2], faces[::2, _CELL_MIRROR])
    filters, thresholds = [], []
    for own in faces[~turned & ~masked], faces[turned], faces[~turned & masked]:
        rows = np.r_[own, others] / np.float32(FEATURE_ONE)
        rows -= rows.mean(axis=0)
        fit = LogisticRegression(C=3, max_iter=100, tol=1e-3).fit(
            rows, np.arange(len(rows)) < len(own)
        )
        filters.append(to_bytes(fit.coef_)[0][0])
        thresholds.append(np.quantile(own @ filters[-1].astype(np.float32), 1 - _SCREEN_RECALL))
    (front, right, covered), limits = filters, np.array(thresholds, np.float32)[[1, 0, 1, 2]]
    return frozen((np.array([right[_CELL_MIRROR], front, right, covered]), limits))


def _mine(
    rng: Generator,
    material: Material,
    scene_count: int,
    filters: Bytes,
    thresholds: Floats,
    hardness: Callable[[Features], Floats] | None = None,
) -> Features:
    """Windows that pass the screen and hold no face: any, or the hardest, of each scan."""

    def from_scene(own: Generator, _: int) -> Features:
        scene, found = random_scene(own, material), [np.zeros((0, WINDOW_FEATURES), np.int16)]
        for unit_px, most in (own.uniform(22, 40), 14), (own.uniform(45, STILL_UNIT_PX * 1.3), 6):
            roll_rad = 0.0 if own.random() < 0.6 else own.integers(1, 8) * np.pi / 4
            small, back = scene.scan(unit_px, roll_rad).cut(as_pixels(scene.image))
            cells, windows = pool(small), []
            passed = own.permutation(screen(cells, filters, thresholds))
            for column, row in passed[: 12 * most if hardness else most].tolist():
                middle = complex(column, row) * CELL_PX + (WINDOW_PX - 1) / 2 * (1 + 1j)
                at = back.after(Similarity(WINDOW_UNIT_PX + 0j, middle))
                if not (
                    scene.placement
                    and abs(roll_rad - np.pi) > 2
                    and same_place(at, scene.placement, 0.5)
                ):
                    windows.append(window_features(cells, column, row))
            if windows:
                some = np.array(windows)
                found.append(some[np.argsort(-hardness(some))[: most // 2]] if hardness else some)
        return np.concatenate(found)

    return np.concatenate(seeded_map(rng, from_scene, range(scene_count)))


def _fit_scorer(
    rng: Generator, faces: Features, wanted: Floats, others: Features, effort: float
) -> Network:
    def slopes(outputs: Floats, targets: Floats) -> Floats:
        is_face = targets[:, :1]
        offsets = 10 * (outputs - targets)[:, 1:LEADING_OUTPUTS]
        views = (softmax(outputs[:, LEADING_OUTPUTS:], axis=1) - targets[:, LEADING_OUTPUTS:]) / 5
        return np.hstack([expit(outputs[:, :1]) - is_face, is_face * offsets, is_face * views])

    targets = np.pad(wanted, ((0, len(others)), (0, 0))).astype(np.float32)
    order = np.r_[:LEADING_OUTPUTS, LEADING_OUTPUTS + _VIEW_MIRROR].astype(np.int32)
    signs = np.r_[1, -1, 1, 1, -1, np.ones(len(_VIEWS_DEG))].astype(np.float32)
    mirrors = Mirror.reordering(_CELL_MIRROR), Mirror(order, signs, 0 * signs)
    layout = _LAYOUT.scaled(effort)
    return fit_network(
        rng, np.r_[faces, others], targets, slopes, len(order), layout, mirrors=mirrors
    )


def _mean_shapes(shapes: Shapes, views: Indices) -> Shapes:
    shapes = np.r_[shapes, shapes[:, MIRROR] * np.array((-1, 1), np.float32)]
    views = np.r_[views, _VIEW_MIRROR[views]]
    return np.array([shapes[views == view].mean(axis=0) for view in range(len(_VIEWS_DEG))])
