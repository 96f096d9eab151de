import numpy as np
import pytest

from facewire.asm.subspace import KEPT, Estimate, fuse, subspaces
from facewire.formats.model import load_model
from facewire.shapes.procrustes import Similarity

CLUSTERS = load_model("asm").method.clusters
PLACED = Similarity(180 + 40j, 55 + 60j)


def drawn(rng, subspace):
    weights = rng.standard_normal(len(subspace.modes), np.float32)
    return (subspace.mean + weights @ subspace.modes).reshape(-1, 2)


@pytest.mark.parametrize("seed", range(9))
def test_a_fit_follows_sure_points_and_puts_back_unsure_ones(seed):
    rng, subspace = np.random.default_rng(seed), subspaces(CLUSTERS)[seed]
    truth = PLACED(drawn(rng, subspace))
    found, covariances = truth.copy(), np.zeros((len(truth), 3), np.float32)
    found[::7] += 15
    covariances[::7] = 1e4, 0, 1e4
    near = Similarity(1.03 + 0.02j, 2 - 3j)(PLACED(subspace.mean.reshape(-1, 2)))
    fitted = subspace.fit(CLUSTERS.reference, near, Estimate(found, covariances))
    assert np.linalg.norm(fitted - truth, axis=1).mean() < 0.3


def test_fusing_is_a_kalman_step():
    rng = np.random.default_rng(0)
    expected, found, root = rng.standard_normal((3, 2, 2), np.float32)
    covariance, variances = root @ root.T, np.array((0.5, 2), np.float32)
    fused = fuse(expected, variances, found, np.tile(covariance.ravel()[[0, 1, 3]], (2, 1)))
    for point, variance in enumerate(variances):
        step = np.linalg.solve(covariance + variance * np.eye(2), found[point] - expected[point])
        assert fused[point] == pytest.approx(expected[point] + variance * step, abs=1e-5)


def test_adapting_learns_an_unseen_movement_and_keeps_a_share_of_the_old_ones():
    rng, own = np.random.default_rng(0), subspaces(CLUSTERS)[0]
    shared, unseen = own, np.linalg.svd(own.modes)[2][-1]
    for _ in range(2000):
        tangent = shared.mean + unseen * np.float32(rng.choice((-0.05, 0.05)))
        own = own.absorb(tangent.reshape(-1, 2), shared, 0.05)
    assert np.linalg.norm(own.modes @ unseen) == pytest.approx(0.05 * (1 - KEPT) ** 0.5, rel=0.1)
    old = shared.modes[:10] / np.square(shared.modes[:10]).sum(axis=1, keepdims=True)
    assert np.square(own.modes @ old.T).sum(axis=0) == pytest.approx(KEPT, rel=0.1)


def test_a_step_of_nothing_changes_nothing():
    shared = subspaces(CLUSTERS)[0]
    own = shared.absorb(CLUSTERS.reference, shared, 0.0)
    assert np.allclose(own.modes.T @ own.modes, shared.modes.T @ shared.modes, atol=1e-7)
