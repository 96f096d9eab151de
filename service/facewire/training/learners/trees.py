"""Learning trees with XGBoost, and laying them out as flat arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import ArrayLike

from facewire.boosted.trees import Trees
from facewire.errors import UnavailableError
from facewire.types import Features, Floats, Indices

try:
    import xgboost
except ValueError as error:  # as its own error is, when its library does not load
    raise UnavailableError(
        "training needs XGBoost, which needs OpenMP: on macOS, run `brew install libomp`; "
        "on Windows, install the Visual C++ Redistributable"
    ) from error

FlatTrees = tuple[Indices, Features, Floats]  # one group of `Trees`


@dataclass(frozen=True)
class Growth:
    trees: int
    depth: int
    rate: float
    column_share: float = 0.4
    least_leaf: float = 20.0
    bins: int = 32
    threads: int = 0  # 0 is all


def boost(features: Features, targets: Floats, growth: Growth) -> xgboost.Booster:
    """Trees with one value in each leaf for each column of `targets`, starting from 0."""
    settings = {
        "base_score": 0.0,
        "multi_strategy": "multi_output_tree" if targets.shape[1] > 1 else "one_output_per_tree",
        "max_depth": growth.depth,
        "learning_rate": growth.rate,
        "colsample_bytree": growth.column_share,
        "min_child_weight": growth.least_leaf,
        "max_bin": growth.bins,
        "nthread": growth.threads,
    }
    data = xgboost.QuantileDMatrix(
        features, targets, max_bin=growth.bins, nthread=growth.threads or None
    )
    return xgboost.train(settings, data, growth.trees)


def flatten(booster: xgboost.Booster, depth: int, columns: Indices) -> FlatTrees:
    """`columns` says where each column that the booster saw lies among all the features."""
    model = orjson.loads(bytes(booster.save_raw("json")))["learner"]["gradient_booster"]["model"]
    ids, cuts, leaves = zip(*(_fill(tree, depth) for tree in model["trees"]), strict=True)
    # For whole numbers, "below the cut" is the same as "below the cut rounded up".
    whole_cuts = np.ceil(cuts).clip(-32768, 32767).astype(np.int16)
    return columns[np.array(ids)].astype(np.int32), whole_cuts, np.array(leaves, np.float32)


def gather(groups: Iterable[FlatTrees], firsts: ArrayLike) -> Trees:
    """`firsts` has the first output that each group adds to."""
    feature_ids, cuts, leaves = map(np.array, zip(*groups, strict=True))
    return Trees(feature_ids, cuts, leaves, np.array(firsts, np.int32))


def _fill(tree: dict[str, Any], depth: int) -> tuple[list[int], list[float], list[list[float]]]:
    """A full tree: a leaf that comes early stands for both of its own children."""
    left, right, cuts = tree["left_children"], tree["right_children"], tree["split_conditions"]
    nodes = [0]
    for place in range(2**depth - 1):
        node = nodes[place]
        nodes += [node, node] if left[node] == -1 else [left[node], right[node]]
    inner, ends = nodes[: 2**depth - 1], nodes[2**depth - 1 :]
    width = int(tree["tree_param"]["size_leaf_vector"])
    if width > 1:
        leaves = [tree["leaf_weights"][right[end] * width :][:width] for end in ends]
    else:
        leaves = [[cuts[end]] for end in ends]
    ids = [0 if left[node] == -1 else tree["split_indices"][node] for node in inner]
    return ids, [0.0 if left[node] == -1 else cuts[node] for node in inner], leaves
