"""Each kernel against a plain NumPy or XGBoost answer."""

import numpy as np
import pytest

from facewire.boosted.channels import integrate
from facewire.boosted.support import FEATURE_ONE, POINT_FEATURES, CellSupport, View
from facewire.formats.model import load_model
from facewire.shapes.patch import PATCH_PX, UNIT_TO_PATCH
from facewire.training.learners.ridge import fit_linear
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
    support, edges = CellSupport(1, np.zeros(1, np.int32), 5.0), channels(patch)
    features = support.sample(View(patch), np.float32([[40, 60]]), np.ones(1, np.float32))
    cells = edges[53:68, 33:48].reshape(3, 5, 3, 5, 8).sum(axis=(1, 3))
    floor = (0.3 * edges.sum(axis=2).mean() + 0.5) * 15**2
    wanted = FEATURE_ONE * np.sqrt(cells / (cells.sum() + floor)).ravel()
    assert features[:POINT_FEATURES] == pytest.approx(wanted, abs=1.5)


@pytest.mark.parametrize("place", [-1e9, 1e9, np.nan, np.inf])
def test_a_point_far_outside_the_patch_samples_nothing(patch, place):
    support = CellSupport(1, np.zeros(1, np.int32), 5.0)
    features = support.sample(View(patch), np.float32([[place, place]]), np.ones(1, np.float32))
    assert not features[:POINT_FEATURES].any()


@pytest.mark.parametrize("outputs", [1, 2, 3])
@pytest.mark.parametrize("least_leaf", [1, 150])  # the larger one leaves trees unfinished
def test_flat_trees_give_xgboosts_answers(outputs, least_leaf):
    rng = np.random.default_rng(outputs)
    features = rng.integers(-40, 40, (900, 12), dtype=np.int16)
    targets = np.float32(np.sin(features[:, :outputs] / 9) + features[:, 5:6] / 30)
    columns = np.int32([0, 1, 2, 5, 7, 11])
    booster = boost(features[:, columns], targets, Growth(15, 4, 0.3, 0.8, least_leaf))
    trees = gather([flatten(booster, 4, columns)])
    ours = np.array([trees.predict(row)[0] for row in features])
    assert ours == pytest.approx(
        booster.inplace_predict(features[:, columns]).reshape(ours.shape), abs=1e-5
    )


def test_each_expert_learns_its_own_band_and_the_seam_is_smooth():
    rng = np.random.default_rng(0)
    features, yaw_deg = (
        rng.integers(-900, 900, (3000, 30), dtype=np.int16),
        np.tile([-30, 30], 1500),
    )
    maps = rng.normal(0, 1e-3, (2, 30, 4))
    targets = np.float32(np.where(yaw_deg[:, None] < 0, features @ maps[0], features @ maps[1]))
    linear = fit_linear(features, targets, 1e-3, yaw_deg=np.float32(yaw_deg), borders_deg=[0])
    for its_yaw_deg, wanted in (-30, maps[0]), (0, maps.mean(axis=0)), (30, maps[1]):
        assert linear.predict(features[0], float(its_yaw_deg)) == pytest.approx(
            features[0] @ wanted, abs=0.1
        )


def test_the_hierarchy_in_one_call_equals_its_levels_one_by_one(patch):
    core = load_model("generic").core
    hierarchy, start = core.hierarchy, UNIT_TO_PATCH(core.proposer.shapes[1].copy())
    shape, clear = start.copy(), np.ones(len(start), np.float32)
    for level in hierarchy.levels:
        level.step(View(patch), shape, clear, hierarchy.estimator.yaw_deg(shape))
    fit = hierarchy.fit(patch, start, False)
    assert fit.shape == pytest.approx(shape, abs=0.05)
    assert fit.clear == pytest.approx(clear, abs=0.01)
