"""Augmentation: boxes as people draw them, and colours as cameras give them."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import RGB, Array
from figureground.core.geometry import Box

GRAIN_SIDE = 256


def drawn_box(rng: Generator, tight: Box, frame: Box, crowded: bool) -> Box:
    """A box as a person or a detector might draw it."""
    kind = rng.random()
    if kind < 0.38:
        slack = rng.uniform(0, 0.09) + rng.normal(0, 0.01, 4)
    elif kind < 0.6:
        slack = np.zeros(4)
    elif kind < 0.88 or crowded:
        slack = rng.uniform(-0.03, 0.16, 4)
    else:
        slack = rng.uniform(0.1, 0.3) + rng.normal(0, 0.04, 4)
    moved = np.array(tight) + slack * (-tight.width, -tight.height, tight.width, tight.height)
    return Box(*np.round(moved).astype(int).tolist()).intersection(frame)


@cache
def _grain() -> Array:
    """Noise of deviation 32, made once since that is slow."""
    return (np.random.default_rng(0).standard_normal((GRAIN_SIDE, GRAIN_SIDE, 3)) * 32).clip(-127, 127).astype(np.int8)


def recolour(rng: Generator, rgb: RGB) -> RGB:
    """Vary exposure, tone, white balance, saturation, focus, noise and compression."""
    saturation = 0 if rng.random() < 0.06 else rng.uniform(0.6, 1.35)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    mix = mix[rng.permutation(3)] if rng.random() < 0.08 else mix
    gain = rng.uniform(0.75, 1.2) * rng.normal(1, 0.04, 3)
    image = cv2.transform(rgb, np.column_stack([mix * gain[:, None], rng.normal(115, 12) - 115 * gain]))
    if rng.random() < 0.3:
        image = cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25))).round().astype(np.uint8))
    if rng.random() < 0.08:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.2))
    if rng.random() < 0.2:
        y, x = rng.integers(GRAIN_SIDE, size=2)
        grain = cv2.copyMakeBorder(_grain(), y, len(image), x, image.shape[1], cv2.BORDER_WRAP)
        image = cv2.addWeighted(
            image, 1, grain[: len(image), : image.shape[1]], rng.uniform(1, 6) / 32, 0, dtype=cv2.CV_8U
        )
    if rng.random() < 0.4:
        image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))])[1], 1)
    return image
