"""Learning the clustered shape model."""

import numpy as np
from sklearn.mixture import GaussianMixture

from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.procrustes import mean_shape, to_tangent
from facewire.types import Floats, Shapes

KEPT_VARIANCE = 0.98
OVERLAP = 0.5  # each cluster also takes its nearest outsiders: this many for each member
VARIANCE_FLOOR = 0.004  # as a share of the strongest axis' variance


def principal_modes(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The strongest directions of the rows about their mean, and the spread along each."""
    variances, directions = np.linalg.eigh(np.cov(rows, rowvar=False, bias=True))
    modes, sigmas = directions.T[::-1][:count], np.sqrt(variances[::-1][:count].clip(0))
    return np.ascontiguousarray(modes, np.float32), sigmas.astype(np.float32)


def fit_clusters(
    shapes: Shapes, count: int = 9, seed: int = 0, kept_variance: float = KEPT_VARIANCE
) -> ShapeClusters:
    reference = mean_shape(shapes)
    tangent = np.array([to_tangent(shape, reference).ravel() for shape in shapes])
    axes, axis_sigmas = principal_modes(tangent, 4)
    placed = (tangent @ axes.T).astype(np.float64)
    floor = VARIANCE_FLOOR * float(axis_sigmas[0]) ** 2 + 1e-9
    mixture = GaussianMixture(count, covariance_type="diag", reg_covar=floor, random_state=seed)
    owner = mixture.fit_predict(placed)
    spreads = np.sqrt(mixture.covariances_)
    pieces = []
    for cluster in range(count):
        distance = np.linalg.norm((placed - mixture.means_[cluster]) / spreads[cluster], axis=1)
        inside = owner == cluster
        size = int(inside.sum() * (1 + OVERLAP)) + 2
        members = tangent[np.argsort(np.where(inside, -1, distance))[:size]]
        pieces.append(_distribution(members, kept_variance))
    means, modes, sigmas = map(np.array, zip(*pieces, strict=True))
    centres = mixture.means_.astype(np.float32)
    return ShapeClusters(reference, axes, centres, spreads.astype(np.float32), means, modes, sigmas)


def _distribution(members: Floats, kept_variance: float) -> tuple[Floats, Floats, Floats]:
    modes, sigmas = principal_modes(members, 48)
    explained_before = np.cumsum(sigmas**2) - sigmas**2
    kept = explained_before < kept_variance * members.var(axis=0).sum()
    return members.mean(axis=0), modes, sigmas * kept
