"""Where to look for an object in the next frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array
from figureground.core.geometry import Box
from figureground.core.resampling import resize

# The first two were chosen on the training clips.
CONTEXT = 1.35  # A window's side, as a multiple of the object's.
MAX_ASPECT = 2.0  # A window is resized to a square, and must not be squeezed more than this.
MIN_WINDOW = 64  # Pixels.
SHRINKING = 0.93  # A window shrinks no faster than this a frame, since an object may only be partly hidden.
CROWDED_GROWTH = 1.02  # Nor does it grow faster than this while it may hold some of another object.
INERTIA = 0.6  # The share of the old velocity in the new.
COASTING = 0.9  # The share of its velocity that a hidden object keeps from frame to frame.
SCAN_ZOOM = 1.6  # Scanning windows are this much larger than following ones.
SHIFT_GRID = 128, 128
MIN_RESPONSE = 0.1  # Phase correlation with a weaker peak has found no common motion.


def centre_of(box: Box) -> Array:
    return np.add(box[:2], box[2:]) / 2


def box_round(centre: Array, size: Array) -> Box:
    return Box(*np.rint([*(centre - size / 2), *(centre + size / 2)]).astype(int).tolist())


def window_at(centre: Array, size: Array, frame: Box) -> Box:
    """The window for an object of this size, moved to lie inside the frame."""
    sides = np.minimum(np.maximum(CONTEXT * np.maximum(size, size.max() / MAX_ASPECT), MIN_WINDOW), frame[2:])
    return box_round(np.clip(centre, sides / 2, frame[2:] - sides / 2), sides).intersection(frame)


def camera_shift(before: RGB, after: RGB) -> Array:
    """How far the whole picture has moved, as (x, y); zero if that is unclear."""
    first, second = (resize(rgb, SHIFT_GRID).mean(axis=2) for rgb in (before, after))
    shift, response = cv2.phaseCorrelate(first, second, cv2.createHanningWindow(SHIFT_GRID, cv2.CV_64F))
    return np.multiply(shift, np.divide(before.shape[:2], SHIFT_GRID)[::-1]) * (response > MIN_RESPONSE)


@dataclass
class Motion:
    """An object's centre, size and velocity, each as (x, y) in pixels."""

    centre: Array
    size: Array
    velocity: Array

    @classmethod
    def at_rest(cls, box: Box) -> "Motion":
        return cls(centre_of(box), np.array([box.width, box.height], float), np.zeros(2))

    @property
    def expected(self) -> Box:
        """The object's box in the next frame."""
        return box_round(self.centre + self.velocity, self.size)

    def window(self, frame: Box, found: Box | None = None) -> Box:
        """Round the expected box, or round one that was found."""
        if found is None:
            return window_at(self.centre + self.velocity, self.size, frame)
        return window_at(centre_of(found), np.maximum(self.size, found.shape[::-1]), frame)

    def move(self, box: Box, *, steadily: bool, crowded: bool) -> None:
        if crowded:  # The box is cut short or run together with another, so the velocity so far is the better guide.
            self.centre = INERTIA * (self.centre + self.velocity) + (1 - INERTIA) * centre_of(box)
            self.size = np.clip(box.shape[::-1], self.size, CROWDED_GROWTH * self.size)
            return
        step = centre_of(box) - self.centre
        self.velocity = INERTIA * self.velocity + (1 - INERTIA) * step if steadily else np.zeros(2)
        self.centre, self.size = centre_of(box), np.maximum(SHRINKING * self.size, box.shape[::-1])

    def coast(self) -> None:
        self.centre, self.velocity = self.centre + self.velocity, COASTING * self.velocity

    def scan(self, frame: Box) -> Iterator[Box]:
        """Windows that cover the frame again and again, from the nearest outwards."""
        size = SCAN_ZOOM * np.full(2, self.size.max())
        sides = np.array(window_at(self.centre, size, frame).shape[::-1])
        counts = np.ceil((frame[2:] - sides) / (0.75 * sides)).astype(int) + 1
        x, y = (np.linspace(side / 2, end - side / 2, n) for side, end, n in zip(sides, frame[2:], counts, strict=True))
        centres = np.stack(np.meshgrid(x, y), axis=2).reshape(-1, 2)
        order = np.hypot(*(centres - self.centre).T).argsort()
        return cycle([window_at(centre, size, frame) for centre in centres[order]])
