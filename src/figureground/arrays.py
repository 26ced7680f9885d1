"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]
"""Height x width, true on the figure."""
RGB = NDArray[np.uint8]
"""Height x width x 3."""
Floats = NDArray[np.float32]
