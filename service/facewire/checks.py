"""What a model's parts assert when they are made: kernels check no bounds, so these must."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facewire.errors import InputError


def require(holds: bool | np.bool_, what: str) -> None:
    if not holds:
        raise InputError(f"the model is damaged: {what}")


def require_shape(array: NDArray[Any], *sizes: int | None) -> None:
    """None stands for any size but 0."""
    fits = array.ndim == len(sizes) and all(
        actual > 0 if size is None else actual == size
        for actual, size in zip(array.shape, sizes, strict=True)
    )
    require(fits, f"expected an array of shape {sizes}, got {array.shape}")


def require_below(indices: NDArray[Any], count: int) -> None:
    require(((indices >= 0) & (indices < count)).all(), f"an index is outside 0 to {count - 1}")
