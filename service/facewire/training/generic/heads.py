"""The 3D training heads, and new people made by mixing them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from facewire.mask.channels import CHANNELS
from facewire.shapes.scheme import IBUG68
from facewire.types import Floats, Indices

FIRST_TEST_HEAD = 137
FACE_VERTICES = 9409  # the mesh lists the skin of the face first
_BALL_VERTICES = 770
EYEBALLS = slice(-_BALL_VERTICES, None), slice(-2 * _BALL_VERTICES, -_BALL_VERTICES)  # right, left
EYE_CORNERS = IBUG68.select("eye_right_outer", "eye_left_outer")


@dataclass(frozen=True, eq=False)
class Heads:
    vertices_cm: Floats  # (heads, vertices, 3)
    shades: Floats  # (heads, vertices)
    triangles: Indices
    landmarks: Indices
    offsets_cm: Floats  # (channels, vertices, 3), in the order of CHANNELS
    mean_colours: Floats  # (vertices, 3), BGR

    @cached_property
    def mean_cm(self) -> Floats:
        return np.asarray(self.vertices_cm.mean(axis=0))

    @cached_property
    def mean_shades(self) -> Floats:
        return np.asarray(self.shades.mean(axis=0))

    def mix(self, rng: Generator) -> tuple[Floats, Floats]:
        """The vertices and shades of someone who is in no training set."""
        shades = _mix(rng, self.shades, self.mean_shades, 0.4).clip(0, 255)
        return _mix(rng, self.vertices_cm, self.mean_cm, 0.8), shades

    def moved_cm(self, expression: Floats) -> Floats:
        moved_cm = np.zeros_like(self.mean_cm)
        for channel in np.flatnonzero(expression):
            moved_cm += expression[channel] * self.offsets_cm[channel]
        return moved_cm


def _mix(rng: Generator, rows: Floats, mean: Floats, spread: float) -> Floats:
    """A blend of three that is as far from the mean as one alone would be."""
    weights = np.r_[1, rng.normal(0, spread * rng.random(), 2)]
    weights /= np.linalg.norm(weights)
    chosen = rows[rng.integers(len(rows), size=3)]
    mixed: Floats = np.tensordot(weights.astype(np.float32), chosen, 1)
    return mixed + np.float32(1 - weights.sum()) * mean


def read_heads(folder: Path) -> Heads:
    mesh = np.load(folder / "mesh.npz")
    paths = [path for path in sorted(folder.glob("[0-9]*.npz")) if int(path.stem) < FIRST_TEST_HEAD]
    people = [np.load(path) for path in paths]
    colours = np.array([person["colours"] for person in people], np.float32)
    order = list(map(mesh["expression_names"].tolist().index, CHANNELS))
    offsets_cm = mesh["expression"][order].astype(np.float32)
    # The whole shape would shut the eye, which no look down does.
    offsets_cm[np.char.startswith(CHANNELS, "eyeLookDown")] *= 0.7
    return Heads(
        vertices_cm=np.array([person["vertices"] for person in people], np.float32),
        shades=np.asarray(cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY)),
        triangles=mesh["triangles"].astype(np.int32),
        landmarks=mesh["landmarks"].astype(np.int32),
        offsets_cm=offsets_cm,
        mean_colours=colours.mean(axis=0),
    )
