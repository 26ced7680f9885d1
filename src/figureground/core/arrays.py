"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]
"""Height x width, true on the figure."""
RGB = Array
"""Height x width x 3, uint8. OpenCV's stubs do not track types, so this and the next are for readers."""
Floats = Array
"""Any shape, float32."""
