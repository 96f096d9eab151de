"""Array shapes, dtypes and axis orders, stated once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]
Features = NDArray[np.int16]  # what a level samples; integers, for fast dot products
Bytes = NDArray[np.int8]  # weights, since reading them is the cost

Gray = NDArray[np.uint8]  # (height, width)
Image = NDArray[np.uint8]  # Gray, or (height, width, 3) in BGR order
Pixels = NDArray[np.uint8]  # an Image for kernels: read-only, (height, width, 1 or 3)
Points = NDArray[np.float32]  # (n_points, 2): x, then y; (0, 0) is the top-left pixel's centre
Shapes = NDArray[np.float32]  # (n_shapes, n_points, 2)

Progress = Callable[[float, str], None]  # the share done, 0 to 1, and the step now running
