import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from facewire import InputError
from facewire.boosted.local import LocalLinear
from facewire.boosted.pixels import PIXEL_ONE, PixelLevel, PixelSupport
from facewire.boosted.trees import NO_TREES, Trees

RNG = np.random.default_rng(0)
OFFSETS_PX, TEMPLATE = np.float32(RNG.normal(0, 9, (3, 5, 2))), np.float32(255 * RNG.random((3, 5)))
PARTNERS = np.array([(1, 2), (0, 2), (0, 1)], np.int32)
SUPPORT = PixelSupport(OFFSETS_PX, TEMPLATE, PARTNERS)
PATCH = RNG.integers(0, 256, (30, 40), np.uint8)
SHAPE = np.float32([(20.3, 15.1), (1.5, 28.0), (-50, 70)])


def test_features_are_pixels_less_the_template_and_then_pairs():
    x, y = (SHAPE[:, None] + OFFSETS_PX).transpose(2, 0, 1)
    pixels = map_coordinates(PATCH.astype(float), (y, x), order=1, mode="nearest") - TEMPLATE
    pairs = (SHAPE[PARTNERS] - SHAPE[:, None]).reshape(3, -1)
    features = SUPPORT.sample(PATCH, SHAPE)
    assert features / PIXEL_ONE == pytest.approx(np.c_[pixels, pairs].ravel(), abs=0.5)
    assert len(SUPPORT.sample(PATCH, SHAPE * np.nan)) == SUPPORT.size


def test_a_level_adds_each_points_predictor_and_its_trees_for_each_axis():
    linear = LocalLinear(np.float32(RNG.normal(0, 1e-3, (3, 2, 9))), np.ones((3, 2), np.float32))
    leaves = np.float32(np.arange(6).repeat(2)).reshape(6, 1, 2, 1)
    trees = Trees(
        np.zeros((6, 1, 1), np.int32),
        np.zeros((6, 1, 1), np.int16),
        leaves,
        np.int32([0, 1, 3, 4, 6, 7]),
    )
    own, moved = SUPPORT.sample(PATCH, SHAPE).reshape(3, 9), SHAPE.copy()
    PixelLevel(SUPPORT, linear, trees).step(PATCH, moved)
    expected = np.einsum("paf,pf->pa", linear.weights, own) + 1 + np.arange(6).reshape(3, 2)
    assert moved - SHAPE == pytest.approx(expected, abs=1e-4)


def test_parts_that_would_read_out_of_bounds_are_refused():
    with pytest.raises(InputError):
        PixelSupport(OFFSETS_PX, TEMPLATE, PARTNERS + 1)
    with pytest.raises(InputError):
        PixelLevel(
            SUPPORT, LocalLinear(np.zeros((3, 2, 10), np.float32), OFFSETS_PX[:, 0]), NO_TREES
        )
