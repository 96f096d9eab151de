"""The 3D training heads, and new people and expressions made by mixing them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from facewire.shapes.scheme import IBUG68, other_side
from facewire.types import Floats, Indices

FIRST_TEST_HEAD = 137
FACE_VERTICES = 9409  # the mesh lists the skin of the face first
EYE_CORNERS = IBUG68.select("eye_right_outer", "eye_left_outer")

# Each row is one movement: its chance, and the channels of which it picks one.
_MOVEMENTS = (
    (0.4, ("jawOpen",)),
    (0.6, ("mouthSmile",) * 3 + ("mouthPucker", "mouthFunnel", "mouthFrown") * 2 + ("mouth",) * 2),
    (0.15, ("mouthStretch", "mouthUpperUp", "mouthLowerDown", "mouthPress", "mouthDimple", "jaw")),
    (0.1, ("mouthRoll", "mouthShrug", "cheekPuff", "cheekSquint", "noseSneer", "jawForward")),
    (0.5, ("browDown", "browDown", "browInnerUp", "browOuterUp", "browUp", "browUp")),
    (0.4, ("eyeBlink",) * 4 + ("eyeSquint", "eyeWide")),
    (0.3, ("eyeLookDown", "eyeLookUp", "gazeLeft", "gazeRight")),
)
_ONE_SIDED = {"mouth": 1, "jaw": 1, "eyeBlink": 0.55, "mouthSmile": 0.45, "browOuterUp": 0.5}
_TOGETHER = {
    "browUp": ("browInnerUp", "browOuterUpLeft", "browOuterUpRight"),
    "gazeLeft": ("eyeLookOutLeft", "eyeLookInRight"),
    "gazeRight": ("eyeLookOutRight", "eyeLookInLeft"),
    "mouthRoll": ("mouthRollLower", "mouthRollUpper"),
    "mouthShrug": ("mouthShrugLower", "mouthShrugUpper"),
}


@dataclass(frozen=True, eq=False)
class Heads:
    vertices_cm: Floats  # (heads, vertices, 3)
    shades: Floats  # (heads, vertices)
    triangles: Indices
    landmarks: Indices
    offsets_cm: Floats  # (channels, vertices, 3)
    channels: tuple[str, ...]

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

    def expression(self, rng: Generator) -> Floats:
        weights = np.zeros(len(self.channels), np.float32)
        for chance, choices in _MOVEMENTS if rng.random() < 0.88 else ():
            if rng.random() < chance:
                name = str(rng.choice(choices))
                peak = {"jawOpen": 0.85 * rng.random(), "eyeBlink": 1.6}.get(name, 1.1)
                strength = min(peak * rng.uniform(0.15, 1), 1)
                for channel in self._channels_of(rng, name):
                    weights[self.channels.index(channel)] = strength
        return weights

    def _channels_of(self, rng: Generator, name: str) -> tuple[str, ...]:
        if name in self.channels or name in _TOGETHER:
            return _TOGETHER.get(name, (name,))
        side = name + str(rng.choice(("Left", "Right")))
        alone = rng.random() < _ONE_SIDED.get(name, 0.15)
        return (side,) if alone else (side, other_side(side))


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
    return Heads(
        np.array([person["vertices"] for person in people], np.float32),
        np.asarray(cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY)),
        mesh["triangles"].astype(np.int32),
        mesh["landmarks"].astype(np.int32),
        mesh["expression"].astype(np.float32),
        tuple(mesh["expression_names"].tolist()),
    )
