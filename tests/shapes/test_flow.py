import cv2
import numpy as np
import pytest

from facewire.shapes.flow import follow


@pytest.mark.parametrize("seed", range(8))
def test_flow_finds_a_shift_despite_a_change_of_brightness(seed):
    rng = np.random.default_rng(seed)
    before = cv2.GaussianBlur(rng.uniform(0, 1000, (64, 64)).astype(np.float32), (0, 0), 1.6)
    shift = rng.uniform(-1, 1, 2)
    after = cv2.warpAffine(before, np.c_[np.eye(2), shift], (64, 64), flags=cv2.INTER_LANCZOS4) + 9
    points = np.float32(rng.uniform(12, 50, (20, 2)))
    flowed = points.copy()
    follow(before, after, points, flowed, 2.0, 4)
    assert np.median(flowed - points, axis=0) == pytest.approx(shift, abs=0.06)


def test_without_texture_or_outside_the_patch_the_guess_stands():
    flat = np.zeros((32, 32), np.float32)
    points = np.float32([[15, 15], [-4, 9], [31, 31], [np.nan, 9]])
    flowed = points + np.float32(0.7)
    assert follow(flat, flat, points, flowed, 0.5, 2) == pytest.approx(0.25)
    assert flowed == pytest.approx(points + 0.7, nan_ok=True)
