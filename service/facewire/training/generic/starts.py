"""Where tracking, or a proposal, might begin: a shape that is somewhat wrong."""

import numpy as np
from numpy.random import Generator

from facewire.shapes.procrustes import Similarity
from facewire.training.generic.material import Material, upright
from facewire.training.generic.stills import EYES
from facewire.types import Points

_ROUGH = 0.3  # the share that are as far off as a proposal is
_CANDIDATES = 200


class Starts:
    def __init__(self, material: Material) -> None:
        self._estimator = material.estimator
        self._shapes, self._poses_deg = upright(material.estimator, material.stills[::4])

    def near(self, rng: Generator, truth: Points, rough_share: float = _ROUGH) -> Points:
        """Part way to another face in a like pose, and displaced."""
        placement, *pose_deg = self._estimator.read(truth)
        rough, some = rng.random() < rough_share, rng.integers(len(self._shapes), size=_CANDIDATES)
        wanted_deg = pose_deg + rng.normal(0, (18, 14) if rough else (9, 7))
        other = self._shapes[
            some[np.square(self._poses_deg[some] - wanted_deg).sum(axis=1).argmin()]
        ]
        own = placement.undo(truth)
        blend = own + (rng.uniform(0.3, 1) if rough else rng.uniform(0, 0.5)) * (other - own)
        if rough and rng.random() < 0.25:
            blend = slipped(rng, blend)
        size = rng.uniform(1, 3) if rough else rng.uniform(0.2, 1)
        twist, shift = (complex(*rng.normal(0, size * spread, 2)) for spread in (0.04, 0.055))
        return placement.after(Similarity(complex(np.exp(twist)), shift))(blend)


def slipped(rng: Generator, shape: Points) -> Points:
    """An upright shape with its eyes right, but its nose on the mouth or its mouth on the nose."""
    eyes = shape[EYES].mean(axis=0)
    longer = np.exp(rng.uniform(0.15, 0.45) * rng.choice((1, 1, -1)))
    return np.asarray(eyes + (shape - eyes) * (longer ** rng.random(), longer), np.float32)
