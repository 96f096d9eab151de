"""KLT flow between two patches of the same face."""

import numpy as np

from facewire.kernels import kernel
from facewire.lanes import LANES, load, spread, total
from facewire.types import Floats, Gray, Points

_HALF = LANES // 2  # the window is 8 × 8
_SETTLED_PX = 0.2  # after a step so short, another would add next to nothing
_LEAST_NOISE = 0.5  # grey levels, squared


@kernel
def follow(
    before: Gray, after: Gray, from_px: Points, to_px: Points, guess_px: float, rounds: int
) -> Floats:
    """Refine the guesses `to_px`, in place, for where the points `from_px` have gone.

    The patches are squares of one size. A guess, good to about `guess_px`, holds a point
    where the texture cannot. Returns each point's variance in px²: that of the guess, or less.
    """
    size = len(before)
    variances = np.full(len(from_px), guess_px**2, np.float32)
    low, high = _HALF + 1, size - _HALF - 2
    for point in range(len(from_px)):
        if not (low <= from_px[point, 0] < high and low <= from_px[point, 1] < high):
            continue
        # The window sits on whole pixels, which spares resampling it.
        x0, y0 = int(from_px[point, 0]), int(from_px[point, 1])
        guess_x = to_px[point, 0] - (from_px[point, 0] - x0)
        guess_y = to_px[point, 1] - (from_px[point, 1] - y0)
        x, y = guess_x, guess_y
        for _ in range(rounds):
            if not (low <= x < high and low <= y < high):
                break
            xx, xy, yy, bx, by, power = _moments(before, after, x0, y0, x, y)
            # What no shift explains tells how far this window can be believed.
            explained = (yy * bx * bx - 2 * xy * bx * by + xx * by * by) / (xx * yy - xy * xy + 1)
            noise = max(power - explained, 0) / 8 + 8 * _LEAST_NOISE
            hold = noise / guess_px**2
            bx, by = bx + hold * (guess_x - x), by + hold * (guess_y - y)
            xx, yy = xx + hold, yy + hold
            inverse = 1 / (xx * yy - xy * xy)
            step_x, step_y = (yy * bx - xy * by) * inverse, (xx * by - xy * bx) * inverse
            x, y, variances[point] = x + step_x, y + step_y, noise * (xx + yy) * inverse / 2
            if step_x**2 + step_y**2 < _SETTLED_PX**2:
                break
        to_px[point, 0] += x - guess_x
        to_px[point, 1] += y - guess_y
    return variances


@kernel
def _moments(
    before: Gray, after: Gray, x0: int, y0: int, x: float, y: float
) -> tuple[float, float, float, float, float, float]:
    """Sums of products of a window's gradients and its difference, less a change of brightness."""
    size = len(before)
    right, down = spread(x - int(x)), spread(y - int(y))
    old = (y0 - _HALF + 1) * size + x0 - _HALF + 1
    new = (int(y) - _HALF + 1) * size + int(x) - _HALF + 1
    xx = xy = yy = bx = by = power = sum_x = sum_y = sum_d = spread(0)
    upper = load(after, new) + (load(after, new + 1) - load(after, new)) * right
    for _ in range(LANES):
        new += size
        lower = load(after, new) + (load(after, new + 1) - load(after, new)) * right
        d = load(before, old) - upper - (lower - upper) * down
        gx = (load(before, old + 1) - load(before, old - 1)) * spread(0.5)
        gy = (load(before, old + size) - load(before, old - size)) * spread(0.5)
        xx, xy, yy = xx + gx * gx, xy + gx * gy, yy + gy * gy
        bx, by, power = bx + gx * d, by + gy * d, power + d * d
        sum_x, sum_y, sum_d = sum_x + gx, sum_y + gy, sum_d + d
        upper, old = lower, old + size
    mean_x, mean_y, mean_d = total(sum_x) / LANES, total(sum_y) / LANES, total(sum_d) / LANES
    return (
        total(xx) - mean_x * mean_x,
        total(xy) - mean_x * mean_y,
        total(yy) - mean_y * mean_y,
        total(bx) - mean_x * mean_d,
        total(by) - mean_y * mean_d,
        total(power) - mean_d * mean_d,
    )
