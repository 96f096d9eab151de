import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from facewire.formats.model import load_model
from facewire.mask.camera import from_sight_line
from facewire.shapes.patch import cut_patch
from facewire.shapes.procrustes import Similarity, align, mean_shape, to_tangent
from facewire.shapes.scheme import IBUG68
from facewire.training.learners.shape_model import fit_clusters

SEEDS = range(12)


def any_similarity(rng):
    factor = rng.uniform(20, 200) * np.exp(1j * rng.uniform(-3, 3))
    return Similarity(complex(factor), complex(*rng.uniform(-500, 500, 2)))


@pytest.mark.parametrize("seed", SEEDS)
def test_align_recovers_a_similarity_and_the_tangent_shape_forgets_it(seed):
    rng = np.random.default_rng(seed)
    shape, reference = rng.standard_normal((2, 9, 2), np.float32)
    moved = any_similarity(rng)
    assert align(shape, moved(shape)) == pytest.approx(moved, rel=1e-4)
    assert to_tangent(moved(shape), reference) == pytest.approx(
        to_tangent(shape, reference), abs=0.01
    )
    assert moved.undo(moved(shape)) == pytest.approx(shape, abs=1e-4)


def test_the_mean_of_copies_is_the_shape():
    rng = np.random.default_rng(0)
    shape = rng.standard_normal((7, 2), np.float32)
    mean = mean_shape(np.array([any_similarity(rng)(shape) for _ in range(20)]))
    assert align(mean, shape)(mean) == pytest.approx(shape, abs=1e-3)


def test_clusters_pull_a_stray_point_back_onto_a_curved_manifold():
    rng = np.random.default_rng(0)
    solid = rng.standard_normal((20, 3))

    def view(yaw):
        return np.float32(solid @ [[np.cos(yaw), 0], [0, 1], [np.sin(yaw), 0]])

    clusters = fit_clusters(np.array([view(yaw) for yaw in rng.uniform(-1.4, 1.4, 600)]), 5)
    for yaw in np.linspace(-1.3, 1.3, 9):
        stray = view(yaw)
        stray[3] += 1.5
        assert np.abs(clusters.constrain(stray, 4) - view(yaw)).max() < 0.4


@pytest.mark.parametrize("seed", SEEDS)
def test_the_pose_estimator_follows_the_shape_and_a_mirror_flips_its_yaw(seed):
    core, moved = load_model("generic").core, any_similarity(np.random.default_rng(seed))
    turned, estimator = core.proposer.shapes[5].copy(), core.locator.estimator
    placement, yaw_deg, _ = estimator.read(moved(turned))
    assert placement.factor == pytest.approx(moved.factor, rel=0.08)
    assert 45 < yaw_deg < 85
    mirrored = turned[IBUG68.mirror_order()] * np.float32((-1, 1))
    assert estimator.read(mirrored).yaw_deg == pytest.approx(-yaw_deg, abs=0.01)


@pytest.mark.parametrize("step_px", [0.4, 1, 1.7, 2.9, 5, 9])
@pytest.mark.parametrize("colour", [False, True])
def test_a_patch_shows_the_place_asked_for_at_every_scale(step_px, colour):
    spot = np.float32([[803.3, 597.6]])
    ys, xs = np.mgrid[:1201, :1603]
    image = np.uint8(
        255 * np.exp(-((xs - spot[0, 0]) ** 2 + (ys - spot[0, 1]) ** 2) / (50 * step_px**2))
    )
    factor = step_px * np.exp(0.4j)
    to_image = Similarity(factor, complex(*spot[0]) - factor * (50.2 + 61.7j))
    moments = cv2.moments(cut_patch(np.dstack([image] * 3) if colour else image, to_image))
    middle = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert middle == pytest.approx(to_image.undo(spot)[0], abs=0.05)


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (300, 2), (5, 5)])
def test_a_patch_far_outside_a_tiny_image_repeats_its_edge(size):
    for to_image in Similarity(30 + 9j, -1e5 + 1e5j), Similarity(0.1 + 0j, 0j):
        assert (cut_patch(np.full(size, 7, np.uint8), to_image) == 7).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_pose_estimator_reads_the_pitch_of_a_solid_head(seed):
    core, pitch_deg = load_model("generic").core, np.random.default_rng(seed).uniform(-55, 55)
    turned = Rotation.from_euler("x", -pitch_deg, degrees=True).apply(
        core.mask.rest_mm.T[:68].copy()
    )
    rough = core.locator.estimator.read(np.float32(turned[:, :2]).copy())
    assert (rough.yaw_deg, rough.pitch_deg) == pytest.approx((0, pitch_deg), abs=7)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_sight_line_takes_straight_ahead_to_the_point_and_can_be_undone(seed):
    rng = np.random.default_rng(seed)
    (x, y, z), direction = rng.uniform((-1, -1, 0.5), 1), tuple(rng.standard_normal(3))
    ray = np.array((x, y, z)) / np.linalg.norm((x, y, z))
    least_turn = Rotation.align_vectors([ray], [(0, 0, 1)])[0]
    assert from_sight_line(direction, x, y, z) == pytest.approx(least_turn.apply(direction))
    assert from_sight_line(from_sight_line(direction, x, y, z), -x, -y, z) == pytest.approx(
        direction
    )
