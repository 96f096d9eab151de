"""Where the levels sample a face, and how what they sample changes in a mirror."""

import numpy as np

from facewire.boosted.level import POINT_OUTPUTS
from facewire.boosted.support import GRID, PLACE_FEATURES, SHAPE_GAIN, CellSupport
from facewire.kernels import frozen
from facewire.lanes import LANES
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.stills import MIRROR
from facewire.training.learners.ridge import Mirror
from facewire.types import Points

MIRRORED_DIRECTIONS = (LANES // 2 - np.arange(LANES)) % LANES
# A point, or a place on the line from one point to another. Each also stands for its mirror image.
Place = str | tuple[str, str, float]

COARSE: tuple[Place, ...] = (
    *("jaw_right_2", "jaw_right_5", "jaw_chin", "brow_right_3", "nose_bridge_1", "nose_tip"),
    *("eye_right_outer", "nose_right_1", "lip_corner_right", "lip_lower_middle"),
    ("eye_right_inner", "eye_right_lower_2", 0.5),
)
FINE: tuple[Place, ...] = (
    *("jaw_right_1", "jaw_right_3", "jaw_right_5", "jaw_right_7", "jaw_chin"),
    *("brow_right_1", "brow_right_3", "brow_right_5", "nose_bridge_2", "nose_tip", "nose_right_1"),
    *("eye_right_outer", "eye_right_inner", "lip_corner_right"),
    *("lip_upper_middle", "lip_lower_middle", "mouth_lower_middle"),
    *("nose_base", "mouth_upper_middle"),
    ("eye_right_upper_1", "eye_right_upper_2", 0.5),
    ("eye_right_lower_1", "eye_right_lower_2", 0.5),
    ("lip_upper_right_1", "lip_upper_right_2", 0.4),
    ("lip_lower_right_1", "lip_lower_right_2", 0.4),
)
# The finest level's samples also serve the reader, so they take in the skin that creases.
FINEST: tuple[Place, ...] = (
    *FINE,
    *("jaw_right_4", "jaw_right_6", "nose_bridge_1"),
    ("nose_bridge_1", "nose_tip", -0.45),
    ("brow_right_5", "eye_right_inner", -0.8),
    ("brow_right_3", "eye_right_upper_1", -0.9),
    ("eye_right_outer", "eye_right_inner", -0.5),
    ("eye_right_lower_1", "lip_corner_right", 0.27),
    ("eye_right_inner", "nose_right_1", 0.5),
    ("nose_right_1", "jaw_right_4", 0.33),
    ("lip_corner_right", "jaw_right_4", 0.35),
    ("lip_corner_right", "jaw_right_7", 0.5),
    ("lip_lower_middle", "jaw_chin", 0.5),
)


def support_at(places: tuple[Place, ...], cell_px: float) -> CellSupport:
    rows: dict[tuple[int, int, float], None] = {}
    for place in places:
        first, second, along = (place, place, 0.0) if isinstance(place, str) else place
        a, b = IBUG68.names.index(first), IBUG68.names.index(second)
        rows |= {(a, b, along): None, (int(MIRROR[a]), int(MIRROR[b]), along): None}
    table = np.array(list(rows))
    ends, alongs = table[:, :2].astype(np.int32), table[:, 2].astype(np.float32)
    return frozen(CellSupport(len(IBUG68), ends, alongs, cell_px))


def positions(support: CellSupport, shape: Points) -> Points:
    firsts, seconds = shape[support.ends.T]
    return np.asarray(firsts + support.along[:, None] * (seconds - firsts))


def feature_mirror(support: CellSupport) -> Mirror:
    table, twins = np.c_[support.ends, support.along], np.c_[MIRROR[support.ends], support.along]
    order = (table == twins[:, None]).all(axis=2).argmax(axis=1)
    cells = (
        np.arange(PLACE_FEATURES).reshape(GRID, GRID, LANES)[:, ::-1, MIRRORED_DIRECTIONS].ravel()
    )
    cells = (order[:, None] * len(cells) + cells).ravel()
    points, rest = point_mirror(), np.arange(len(cells) + len(MIRROR) * POINT_OUTPUTS, support.size)
    signs = np.r_[np.ones(len(cells)), points.signs, np.ones(len(rest))].astype(np.float32)
    # A point's x is counted from half a pixel to the right of the mirror's axis.
    offsets = (signs < 0) * np.float32(-SHAPE_GAIN)
    return Mirror(np.r_[cells, len(cells) + points.order, rest].astype(np.int32), signs, offsets)


def point_mirror() -> Mirror:
    """For each point's x, y and chance of being clear."""
    order = (POINT_OUTPUTS * MIRROR[:, None] + np.arange(POINT_OUTPUTS)).ravel().astype(np.int32)
    signs = np.tile(np.array((-1, 1, 1), np.float32), len(MIRROR))
    return Mirror(order, signs, np.zeros_like(signs))
