"""Boosted regression trees in flat arrays."""

from dataclasses import dataclass

import numpy as np

from facewire.checks import require, require_shape
from facewire.kernels import kernel
from facewire.types import Features, Floats, Indices


@dataclass(frozen=True, eq=False)
class Trees:
    """Groups of full trees. Node i has the children 2i + 1, taken below its cut, and 2i + 2."""

    feature_ids: Indices  # (groups, trees, nodes)
    cuts: Features  # (groups, trees, nodes)
    leaves: Floats  # (groups, trees, nodes + 1, outputs of a group)

    def __post_init__(self) -> None:
        require_shape(self.feature_ids, None, None, None)
        groups, trees, nodes = self.feature_ids.shape
        require_shape(self.cuts, groups, trees, nodes)
        require_shape(self.leaves, groups, trees, nodes + 1, None)
        require(nodes & (nodes + 1) == 0, "a tree is not full")

    def predict(self, features: Features) -> Floats:
        """(groups, outputs). The owner makes sure that every feature id is in range."""
        return sum_leaves(features, self.feature_ids, self.cuts, self.leaves)


@kernel
def sum_leaves(features: Features, feature_ids: Indices, cuts: Features, leaves: Floats) -> Floats:
    groups, trees, nodes = feature_ids.shape
    sums = np.zeros((groups, leaves.shape[3]), np.float32)
    reached = np.empty(trees, np.uint32)
    for group in range(groups):
        reached[:] = 0
        # All trees go down a step together, so that their loads overlap.
        below = nodes
        while below:
            below >>= 1
            for tree in range(trees):
                node = reached[tree]
                value = features[np.uint32(feature_ids[group, tree, node])]
                reached[tree] = 2 * node + 1 + (value >= cuts[group, tree, node])
        for output in range(leaves.shape[3]):
            summed = np.float32(0)
            for tree in range(trees):
                summed += leaves[group, tree, np.uint32(reached[tree] - nodes), output]
            sums[group, output] = summed
    return sums
