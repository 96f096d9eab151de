"""The mask on points made from the mask itself, with the contract's rotation written out anew."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from facewire.formats.model import load_model
from facewire.held import hold
from facewire.mask.camera import Camera
from facewire.mask.channels import CHANNELS
from facewire.mask.head import Cues, Head, fit_head, turn_deg

CAMERA = Camera(600.0, 319.5 + 239.5j)


class Sitter:
    def __init__(self, traits=0.0):
        self.core = load_model("generic").core
        self.mask, self.head = self.core.mask, Head.of(self.core.mask)
        self.traits = np.zeros(len(self.mask.traits_mm)) + traits
        self.elapsed_s = 0.0

    def show(
        self, angles_deg=(0, 0, 0), at_mm=(0, 0, 600), hidden=(), frames=4, read=1, **channels
    ):
        weights = np.float32([channels.get(name, 0) for name in CHANNELS])
        shaped = self.mask.rest_mm + np.tensordot(self.traits, self.mask.traits_mm, 1)
        shaped += np.tensordot(weights, self.mask.movements_mm, 1)
        turn = Rotation.from_euler("YXZ", np.multiply(angles_deg, (-1, -1, 1)), degrees=True)
        self.placed_mm = turn.apply(shaped.T[:68]) + at_mm
        self.points_px = np.float32(
            600 * self.placed_mm[:, :2] / self.placed_mm[:, 2:] + (319.5, 239.5)
        )
        seen_px, visibility = self.points_px.copy(), np.ones(68, np.float32)
        seen_px[list(hidden)] += 25
        visibility[list(hidden)] = 0
        rough = self.core.locator.estimator.read(self.points_px)
        cues = Cues(CAMERA, seen_px, rough, visibility, read * weights)
        for _ in range(frames):
            assert fit_head(hold(self.head), cues, self.elapsed_s)
            self.elapsed_s = 1 / 30


@pytest.mark.parametrize("seed", range(12))
def test_pose_and_position_follow_the_contract(seed):
    rng, sitter = np.random.default_rng(seed), Sitter()
    angles_deg = rng.uniform(-1, 1, 3) * (80, 30, 30)
    sitter.show(angles_deg, rng.uniform((-200, -120, 450), (200, 120, 900)))
    assert turn_deg(sitter.head.real.pose) == pytest.approx(angles_deg, abs=0.5)
    assert sitter.head.position_mm == pytest.approx(sitter.placed_mm[[36, 45]].mean(axis=0), abs=5)


def test_a_head_that_looks_at_the_camera_faces_it_from_anywhere():
    sitter = Sitter()
    sitter.show((-20, 0, 0), (900 * np.tan(np.radians(20)), 0, 900))
    assert turn_deg(sitter.head.aimed.pose)[:2] == pytest.approx((0, 0), abs=2)


@pytest.mark.parametrize("read", [1, 0.7])
def test_talking_does_not_move_the_pose_even_if_it_is_read_too_weak(read):
    sitter = Sitter()
    sitter.show((20, 5, 0), frames=30)
    sitter.show((20, 5, 0), jawOpen=0.6, eyeBlinkLeft=1, read=read)
    assert turn_deg(sitter.head.real.pose) == pytest.approx((20, 5, 0), abs=0.3 if read == 1 else 1)


def test_hidden_points_exert_no_force_and_are_placed():
    sitter = Sitter()
    sitter.show((10, 0, 0), hidden=range(48, 68))
    assert sitter.head.vertices_px[:68] == pytest.approx(sitter.points_px, abs=0.5)


def test_the_persons_shape_settles_as_they_turn():
    sitter = Sitter(np.random.default_rng(0).standard_normal(26))
    for yaw_deg in np.r_[0:60:2, 60:-60:-2, -60:1:2]:
        sitter.show((yaw_deg, 0, 0), frames=1)
    sitter.show()
    assert turn_deg(sitter.head.real.pose) == pytest.approx((0, 0, 0), abs=1)
    assert np.abs(sitter.head.vertices_px[17:68] - sitter.points_px[17:]).mean() < 0.3
