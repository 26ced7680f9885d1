"""Mean shift in (L, a, b, x, y) with flat kernels (Comaniciu and Meer, 2002)."""

import math
from itertools import product

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats
from figureground.core.parallel import parallel_map, thread_count

WINDOW = 9  # At most this many samples along each side of the spatial kernel.
MAX_STEPS = 5  # Later steps move a mode too little to change its patch.
MAX_GAIN = 4  # OpenCV takes 8-bit colours: a unit of Lab becomes up to this many levels.


def find_modes(lab: Floats, hs: float, hr: float) -> Floats:
    """The colour of the mode that each pixel climbs to.

    The spatial kernel is a square with the area of a disc of radius `hs`. Where that is over 9 pixels wide, each
    pixel sees every second (third, ...) pixel from itself, so that the cost does not grow with `hs`.

    Parameters
    ----------
    lab : array
        Height x width x 3, from `to_lab`.
    hs, hr : float
        The spatial bandwidth in pixels, and the range bandwidth in Lab units.

    Returns
    -------
    array
        Height x width x 3, in Lab.
    """
    channels = cv2.split(np.asarray(lab, np.float32))
    low, high = np.array([cv2.minMaxLoc(channel)[:2] for channel in channels], np.float32).T
    gain = np.float32(255 / max((high - low).max(), 255 / MAX_GAIN))
    levels = ((lab - low) * gain + np.float32(0.5)).astype(np.uint8)
    side = math.sqrt(math.pi) * hs
    spacing = math.ceil(side / WINDOW)
    radius = max(1, round((side / spacing - 1) / 2))
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, MAX_STEPS, 1

    def climb(lattice: Array) -> None:
        lattice[:] = cv2.pyrMeanShiftFiltering(lattice.copy(), radius, float(hr * gain), maxLevel=0, termcrit=stop)

    starts = product(*(range(min(spacing, size)) for size in lab.shape[:2]))
    list(parallel_map(climb, [levels[y::spacing, x::spacing] for y, x in starts], thread_count()))
    return levels / gain + low
