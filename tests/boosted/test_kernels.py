"""Each kernel against a plain NumPy or XGBoost answer."""

import numpy as np
import pytest

from facewire.boosted.channels import FEATURE_ONE, integrate
from facewire.boosted.linear import add_experts, dots
from facewire.boosted.network import evaluate
from facewire.boosted.support import PLACE_FEATURES, CellSupport, sample_cells
from facewire.boosted.trees import add_leaves
from facewire.shapes.patch import PATCH_PX, flipped
from facewire.training.generic import places
from facewire.training.learners.network import Layout, fit_network, outputs_of
from facewire.training.learners.ridge import Mirror, fit_expert, from_experts, moments, nearness
from facewire.training.learners.trees import Growth, boost, flatten, gather


def channels(image):
    padded = np.pad(image.astype(float), 1, mode="edge")
    gx, gy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    angles = np.arange(8) * np.pi / 4
    along = gx[..., None] * np.cos(angles) + gy[..., None] * np.sin(angles)
    edges = (along - 0.5 * np.hypot(gx, gy)[..., None]).clip(0)
    edges[:, [0, -1]] = 0
    return edges


@pytest.fixture
def patch():
    return np.random.default_rng(0).integers(256, size=(PATCH_PX, PATCH_PX), dtype=np.uint8)


def test_channel_sums(patch):
    assert integrate(patch)[1:, 1:] == pytest.approx(
        channels(patch).cumsum(0).cumsum(1), rel=1e-4, abs=0.01
    )


def test_cells_are_the_normalised_channels_around_a_point(patch):
    support, edges = CellSupport.at_points(1, 5.0), channels(patch)
    features = sample_cells(
        support, integrate(patch), np.float32([[40, 60]]), np.ones(1, np.float32)
    )
    cells = edges[53:68, 33:48].reshape(3, 5, 3, 5, 8).sum(axis=(1, 3))
    floor = (0.3 * edges.sum(axis=2).mean() + 0.5) * 15**2
    wanted = FEATURE_ONE * np.sqrt(cells / (cells.sum() + floor)).ravel()
    assert features[:PLACE_FEATURES] == pytest.approx(wanted, abs=1.5)


@pytest.mark.parametrize("place", [-1e9, 1e9, np.nan, np.inf])
def test_a_point_far_outside_the_patch_samples_nothing(patch, place):
    support = CellSupport.at_points(1, 5.0)
    features = sample_cells(
        support, integrate(patch), np.float32([[place, place]]), np.ones(1, np.float32)
    )
    assert not features[:PLACE_FEATURES].any()


@pytest.mark.parametrize("outputs", [1, 2, 3])
@pytest.mark.parametrize("least_leaf", [1, 150])  # the larger one leaves trees unfinished
def test_flat_trees_give_xgboosts_answers(outputs, least_leaf):
    rng = np.random.default_rng(outputs)
    features = rng.integers(-40, 40, (900, 12), dtype=np.int16)
    targets = np.float32(np.sin(features[:, :outputs] / 9) + features[:, 5:6] / 30)
    columns = np.int32([0, 1, 2, 5, 7, 11])
    booster = boost(features[:, columns], targets, Growth(15, 4, 0.3, 0.8, least_leaf))
    trees = gather([flatten(booster, 4, columns)], [0])
    ours = np.zeros_like(targets)
    for sums, row in zip(ours, features, strict=True):
        add_leaves(sums, trees, row)
    assert ours == pytest.approx(
        booster.inplace_predict(features[:, columns]).reshape(ours.shape), abs=1e-5
    )


def test_dot_products_are_numpys():
    rng = np.random.default_rng(0)
    weights = rng.integers(-127, 128, (5, 192), dtype=np.int8)
    features = rng.integers(-32768, 32768, 192, dtype=np.int16)
    assert dots(weights, features) == pytest.approx(weights @ features.astype(float), abs=8)


def test_each_expert_learns_its_own_band_and_the_seam_is_smooth():
    rng = np.random.default_rng(0)
    features = rng.integers(-900, 900, (3000, 64), dtype=np.int16)
    poses_deg, maps = np.tile([(-30, 0), (30, 0)], (1500, 1)), rng.normal(0, 1e-3, (2, 64, 4))
    targets = np.float32(np.where(poses_deg[:, :1] < 0, features @ maps[0], features @ maps[1]))
    bands = (-999, 0, -999, 999), (0, 999, -999, 999)
    each = (moments(features, targets, nearness(band, poses_deg)) for band in bands)
    linear = from_experts(bands, [fit_expert(known, 1e-3, 4) for known in each])
    for yaw_deg, wanted in (-30.0, maps[0]), (0.0, maps.mean(axis=0)), (30.0, maps[1]):
        said = np.zeros(4, np.float32)
        add_experts(said, linear, features[0], yaw_deg, 0.0)
        assert said == pytest.approx(features[0] @ wanted, abs=0.15)


def test_features_in_a_mirror_are_a_reordering(patch):
    rng, support = np.random.default_rng(0), places.support_at(places.FINEST, 3.5)
    shape, clear = np.float32(rng.uniform(40, 70, (68, 2))), np.ones(68, np.float32)
    twin = np.float32((PATCH_PX - 1, 0) + shape[places.MIRROR] * (-1, 1))
    own, mirrored = (
        sample_cells(support, integrate(a), b, clear)
        for a, b in ((patch, shape), (flipped(patch), twin))
    )
    assert places.feature_mirror(support)(own) == pytest.approx(mirrored, abs=2)


def test_mirrored_moments_are_those_of_the_examples_with_their_mirror_images():
    rng = np.random.default_rng(0)
    features, targets = rng.integers(0, 99, (50, 2), np.int16), rng.random((50, 2), np.float32)
    ins = Mirror(np.int32([1, 0]), np.float32([-1, -1]), np.float32([7, 7]))
    outs, ones = Mirror.reordering(np.int32([1, 0])), np.ones(100, np.float32)
    wanted = moments(np.r_[features, ins(features)], np.r_[targets, outs(targets)], ones)
    for ours, theirs in zip(
        moments(features, targets, ones[:50]).with_mirror(ins, outs), wanted, strict=True
    ):
        assert ours == pytest.approx(theirs, rel=1e-3)


def test_a_network_learns_a_bend_and_its_kernel_gives_the_trainers_answers():
    rng = np.random.default_rng(0)
    features = rng.integers(-500, 500, (4000, 64), dtype=np.int16)
    targets = np.float32(abs(features[:, :8].sum(axis=1, keepdims=True)) / 800)
    layout = Layout(waist=4, units=16, corrections=2, steps=1500, rate=0.01, dropout=0)
    network = fit_network(rng, features, targets, np.subtract, 1, layout)
    said = outputs_of(network, features)
    assert abs(said - targets).mean() < 0.15 * targets.std()
    assert np.array([evaluate(network, row) for row in features[:50]]) == pytest.approx(
        said[:50], abs=1e-3
    )
