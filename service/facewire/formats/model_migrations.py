"""Bringing the parts of older model files up to date, before they are decoded."""

from typing import Any

import numpy as np

from facewire.boosted.level import POINT_OUTPUTS
from facewire.boosted.linear import EVERY_POSE
from facewire.boosted.network import NO_NETWORK
from facewire.boosted.trees import NO_TREES
from facewire.checks import require
from facewire.formats.model_parts import Decoder
from facewire.shapes.scheme import MAX_POINTS
from facewire.types import Indices

Part = dict[str, Any]


def method_from_1(method: Part, decoder: Decoder) -> Part:
    if "levels" not in method:
        return method
    return method | {"levels": [_level_from_1(level, decoder) for level in method["levels"]]}


def _level_from_1(level: Part, decoder: Decoder) -> Part:
    support = level["support"]
    if support["kind"] == "PixelSupport":
        trees = _trees_from_1(level["trees"], support["template"]["shape"][0])
        return level | {"kind": "PixelLevel", "trees": trees}
    points = decoder.decode(support["sampled"], Indices)
    return level | {
        "support": support | {"ends": np.c_[points, points], "along": np.zeros(len(points))},
        "linear": level["linear"] | {"bands_deg": np.array([EVERY_POSE])},
        "trees": _trees_from_1(level["trees"], support["point_count"]),
        "network": {"kind": "Network"} | NO_NETWORK._asdict(),
    }


def _trees_from_1(trees: Part | None, point_count: int) -> Part:
    """Groups lay point after point: one for each point, or one for each of its axes."""
    if trees is None:
        return {"kind": "Trees"} | NO_TREES._asdict()
    groups = trees["leaves"]["shape"][0]
    require(
        0 < point_count <= groups <= POINT_OUTPUTS * MAX_POINTS, "trees do not match the points"
    )
    point, axis = np.divmod(np.arange(groups), groups // point_count)
    return trees | {"firsts": POINT_OUTPUTS * point + axis}
