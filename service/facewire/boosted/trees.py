"""Boosted regression trees in flat arrays."""

from typing import NamedTuple

import numpy as np

from facewire.checks import require, require_below, require_shape
from facewire.kernels import kernel
from facewire.types import Features, Floats, Indices


class Trees(NamedTuple):
    """Groups of full trees. Node i has the children 2i + 1, taken below its cut, and 2i + 2."""

    feature_ids: Indices  # (groups, trees, nodes)
    cuts: Features  # (groups, trees, nodes)
    leaves: Floats  # (groups, trees, nodes + 1, outputs of a group)
    firsts: Indices  # (groups,): the first of the outputs that each adds to

    def check(self, feature_count: int, output_count: int) -> None:
        require_shape(self.feature_ids, len(self.firsts), None, None)
        groups, trees, nodes = self.feature_ids.shape
        require_shape(self.firsts, groups)
        require_shape(self.cuts, groups, trees, nodes)
        require_shape(self.leaves, groups, trees, nodes + 1, None)
        require(nodes & (nodes + 1) == 0, "a tree is not full")
        require_below(self.feature_ids, feature_count)
        require_below(self.firsts, output_count - self.leaves.shape[3] + 1)


NO_TREES = Trees(
    np.zeros((0, 1, 1), np.int32),
    np.zeros((0, 1, 1), np.int16),
    np.zeros((0, 1, 2, 1), np.float32),
    np.zeros(0, np.int32),
)


@kernel
def add_leaves(outputs: Floats, forest: Trees, features: Features) -> None:
    feature_ids, cuts, leaves, firsts = forest
    groups, trees, nodes = feature_ids.shape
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
            outputs[firsts[group] + output] += summed
