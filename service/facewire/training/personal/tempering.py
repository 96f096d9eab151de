"""Holding a personal model to the generic one: each point keeps what helped on left-out frames."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.ma import masked_invalid

from facewire.core.model import Core
from facewire.methods.base import Method
from facewire.methods.personal import Personal
from facewire.shapes.scheme import IBUG68, PointScheme
from facewire.training.personal.examples import Example, upright
from facewire.training.personal.left_out import Fold, generic_errors, misses_percent
from facewire.types import Flags, Floats, Indices, Shapes

_TRUSTS = np.linspace(0, 1, 11, dtype=np.float32)
_POOLING = 2.0  # how much all the points say in the trust of one, against its own labels
_CLEARLY_WORSE, _CLEARLY_BETTER = -1.0, 3.0  # in standard errors
_SAME_POINT = 0.06  # in face units


def find_twins(scheme: PointScheme, examples: Sequence[Example]) -> Indices:
    """The generic model's point that each label means, by its name or its place; -1 for none."""
    labels, cores = upright(examples)
    twins = np.empty(len(scheme), np.int32)
    for point, name in enumerate(scheme.names):
        apart = np.nanmean(np.linalg.norm(cores - labels[:, point, None], axis=2), axis=0)
        nearest = apart.argmin() if apart.min() < _SAME_POINT else -1
        twins[point] = IBUG68.names.index(name) if name in IBUG68.names else nearest
    return twins


def temper(core: Core, folds: list[Fold], twins: Indices) -> Callable[[Method], Method]:
    """Learn how far each point can trust its levels, and answer the way to apply that.

    A point that is no better than its twin on left-out frames yields to it.
    """

    def tempered(method: Method, trust: Floats, yields: Flags) -> Method:
        assert isinstance(method, Personal)
        twin_weights = np.eye(core.locator.point_count, dtype=np.float32)[twins]
        weights = np.where(yields[:, None], twin_weights, method.anchors.weights)
        anchors = replace(method.anchors, weights=weights)
        return replace(method, anchors=anchors, trust=trust * ~yields, twins=twins)

    def misses(trust: float) -> Shapes:
        settings = np.full(len(twins), trust, np.float32), np.zeros(len(twins), bool)
        return misses_percent(
            core, [it._replace(method=tempered(it.method, *settings)) for it in folds]
        )

    none, full = misses(0), misses(1)
    trust = _best_trust(none, full)
    own = np.linalg.norm(none + trust[:, None] * (full - none), axis=2)
    yields = ~_worth_keeping(generic_errors(core, folds, twins) - own, twins >= 0) & (twins >= 0)
    return lambda method: tempered(method, trust, yields)


def _worth_keeping(gains: Floats, compared: Flags) -> Flags:
    """A few frames say little of one point, so it shares the fate of all unless it stands out."""
    known = masked_invalid(gains)
    standard_errors = known.std(axis=0) / np.sqrt(known.count(axis=0))
    needed = _CLEARLY_WORSE if known.filled(0)[:, compared].sum() > 0 else _CLEARLY_BETTER
    return np.asarray((known.mean(axis=0) > needed * standard_errors).filled(True))


def _best_trust(none: Shapes, full: Shapes) -> Floats:
    """From the misses with no trust, and with all."""
    tried = (np.linalg.norm(none + trust * (full - none), axis=2) for trust in _TRUSTS)
    errors = np.array([masked_invalid(each).mean(axis=0).filled(1) for each in tried])
    relative = errors / (errors.mean(axis=0) + 1e-9)
    costs = relative + _POOLING * relative.mean(axis=1, keepdims=True)
    return np.asarray(_TRUSTS[costs.argmin(axis=0)])
