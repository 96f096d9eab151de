"""Learning something for each point from its own features, on all cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from facewire.boosted.local import LocalLinear
from facewire.training.learners.ridge import moments, solve_ridge
from facewire.training.learners.trees import FlatTrees, Growth, boost, flatten
from facewire.types import Features, Floats, Indices, Progress

Item = TypeVar("Item")
Made = TypeVar("Made")
_MOST_THREADS = 8  # past this, they only queue for the interpreter


def in_threads(
    work: Callable[[Item], Made], items: Iterable[Item], progress: Progress, step: str
) -> list[Made]:
    """Each item runs on one core, so the answers do not depend on how many there are."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        futures, made = [pool.submit(work, item) for item in items], list[Made]()
        for future in futures:
            progress(len(made) / len(futures), step)
            made.append(future.result())
        return made
    finally:
        pool.shutdown(cancel_futures=True)


def grow(features: Features, columns: Indices, moves: Floats, growth: Growth) -> FlatTrees:
    """Trees for one point. Examples in which it has no label, and so no move, weigh nothing."""
    known = ~np.isnan(moves[:, 0])
    rows = known if known.any() else ~known
    booster = boost(features[:, columns][rows], np.nan_to_num(moves[rows]), growth)
    return flatten(booster, growth.depth, columns)


def fit_local(own: Features, moves: Floats, penalty: float) -> LocalLinear:
    """Ridge regression from (examples, points, features) to (examples, points, 2)."""
    count, width = own.shape[1:]
    weights, bias = np.zeros((count, 2, width), np.float32), np.zeros((count, 2), np.float32)
    for point in np.flatnonzero(~np.isnan(moves[..., 0]).all(axis=0)):
        known = ~np.isnan(moves[:, point, 0])
        every = moments(own[known, point], moves[known, point], np.ones(known.sum(), np.float32))
        weights[point] = solve_ridge(every.gram, every.cross, penalty * every.weight).T
        bias[point] = every.mean_out - weights[point] @ every.mean_in
    return LocalLinear(weights, bias)
