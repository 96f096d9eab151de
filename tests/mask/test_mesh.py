import cv2
import numpy as np
import pytest
from scipy.spatial import ConvexHull

from facewire import Tracker
from facewire.formats.media.video import read_frames
from facewire.mask.channels import CHANNELS, FULL_LOOK_DEG
from facewire.mask.mesh_file import load_mesh
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.simplify import simplify

FOCAL_PX = 400


def test_the_mesh_was_made_for_the_bundled_mask():
    mesh, mask = load_mesh(), Tracker().model.core.mask
    modes_mm = np.r_[mask.slack_mm, mask.traits_mm]
    for dense_mm, sparse_mm in (
        (mesh.rest_mm[None], mask.rest_mm[None]),
        (mesh.movements_mm, mask.movements_mm),
        (mesh.modes_mm, modes_mm),
    ):
        assert dense_mm[:, :68].transpose(0, 2, 1) == pytest.approx(sparse_mm[..., :68], abs=0.1)


def test_each_face_keeps_a_mesh_that_its_matrix_lays_on_its_points(clip):
    tracker, frames = Tracker(focal_px=FOCAL_PX), list(read_frames(clip))[:60]
    faces = [tracker.update(cv2.resize(it.image, (352, 288))).faces[0] for it in frames]
    meshes_mm = np.array([face.mesh_mm() for face in faces])  # after the tracker has moved on
    assert meshes_mm.shape[1] >= 1000 and np.ptp(meshes_mm, axis=0).max() > 2
    for face, mesh_mm in zip(faces, meshes_mm, strict=True):
        placed_mm = mesh_mm[:68] @ face.pose.matrix[:3, :3].T + face.pose.matrix[:3, 3]
        points_px = FOCAL_PX * placed_mm[:, :2] / placed_mm[:, 2:] + (175.5, 143.5)
        assert points_px == pytest.approx(face.mask[:68], abs=1)
        unit_px = np.linalg.norm(face.points[36] - face.points[45])
        assert np.median(np.linalg.norm(points_px - face.points, axis=1)[17:]) < 0.04 * unit_px


@pytest.mark.parametrize(
    ("channel", "way"),
    [
        ("eyeLookOutLeft", (1, 0)),
        ("eyeLookInLeft", (-1, 0)),
        ("eyeLookOutRight", (-1, 0)),
        ("eyeLookUpRight", (0, -1)),
        ("eyeLookDownLeft", (0, 1)),
    ],
)
def test_a_look_turns_that_eyeball_alone(channel, way):
    mesh, calm = load_mesh(), dict.fromkeys(CHANNELS, 0.0)
    weights = np.zeros(len(mesh.modes_mm) + len(CHANNELS), np.float32)
    moves_mm = mesh.shaped_mm(weights, calm | {channel: 1.0}, ()) - mesh.rest_mm
    for side in "Left", "Right":
        eye_mm = mesh.rest_mm[IBUG68.select(f"eye_{side.lower()}")].mean(axis=0)
        ball = mesh.eyeballs[mesh.rest_mm[mesh.eyeballs, 0] * eye_mm[0] > 0]
        pupil = ball[mesh.rest_mm[ball, 2].argmin()]
        reach_mm = 16 * np.sin(np.radians(FULL_LOOK_DEG)) * channel.endswith(side)
        assert moves_mm[pupil, :2] == pytest.approx(reach_mm * np.array(way), abs=1.5)


def test_thinning_keeps_a_closed_surface_its_shape_and_the_chosen_vertices():
    vertices = np.random.default_rng(0).normal(size=(600, 3)).astype(np.float32)
    vertices /= np.linalg.norm(vertices, axis=1, keepdims=True)
    triangles = ConvexHull(vertices).simplices
    inwards = np.linalg.det(vertices[triangles]) < 0
    triangles[inwards] = triangles[inwards, ::-1]
    thinned = simplify(vertices, triangles, np.zeros((600, 1)), np.arange(20), 150)
    assert len(np.unique(thinned)) == 150 and set(range(20)) <= set(thinned.ravel())
    assert len(thinned) == 2 * 150 - 4
    volumes = np.linalg.det(vertices[thinned]) / 6
    assert volumes.min() > 0 and volumes.sum() > 0.9 * 4 / 3 * np.pi
