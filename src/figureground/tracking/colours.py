"""A colour for each track."""

import numpy as np

_BITS = np.arange(256)[:, None, None] >> np.arange(9).reshape(3, 3) & 1
PALETTE = (_BITS << np.array([7, 6, 5])[:, None]).sum(axis=1).astype(np.uint8)
"""That of PASCAL VOC and DAVIS: a number's bits are dealt out to red, green and blue, from their highest down."""
