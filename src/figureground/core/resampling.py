"""Resampling arrays."""

import cv2
import numpy as np

from figureground.core.arrays import Array

_REMAP_ROWS = 32_000  # OpenCV's remap takes fewer than 2 ** 15 rows.
_REMAP_CHANNELS = 4


def resize(image: Array, shape: tuple[int, ...]) -> Array:
    """Resample to (rows, columns) without aliasing. Halving, which OpenCV vectorises, does the bulk."""
    rows, columns = shape
    while image.shape[0] >= 2 * rows and image.shape[1] >= 2 * columns:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    if image.shape[0] > 1.3 * rows or image.shape[1] > 1.3 * columns:
        smaller = min(columns, image.shape[1]), min(rows, image.shape[0])
        image = cv2.resize(image, smaller, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (columns, rows), interpolation=cv2.INTER_LINEAR)


def resize_labels(labels: Array, shape: tuple[int, ...]) -> Array:
    """Resample numbers that must not mix: each new pixel takes the one under its centre."""
    y, x = (((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip(shape, labels.shape, strict=True))
    return labels[y[:, None], x]


def sample_at(image: Array, x: Array, y: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """The image at two N x M arrays of float32 positions. It is mirrored past its edges."""
    if image.ndim == 3 and image.shape[2] > _REMAP_CHANNELS:
        groups = np.split(image, range(_REMAP_CHANNELS, image.shape[2], _REMAP_CHANNELS), axis=2)
        return np.dstack([sample_at(np.ascontiguousarray(group), x, y, interpolation) for group in groups])
    parts = [
        cv2.remap(image, x[at : at + _REMAP_ROWS], y[at : at + _REMAP_ROWS], interpolation, None, cv2.BORDER_REFLECT)
        for at in range(0, len(x), _REMAP_ROWS)
    ]
    return np.concatenate(parts) if parts else np.empty(x.shape + image.shape[2:], image.dtype)


def resize_part(image: Array, edges: Array | tuple[float, ...], shape: tuple[int, ...]) -> Array:
    """Enlarge the part of an image between `edges` (x0, y0, x1, y1), which may fall between pixels, to `shape`."""
    x0, y0, x1, y1 = edges
    step_x, step_y = (x1 - x0) / shape[1], (y1 - y0) / shape[0]
    matrix = np.array([[step_x, 0, x0 + (step_x - 1) / 2], [0, step_y, y0 + (step_y - 1) / 2]])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(image, matrix, (shape[1], shape[0]), None, flags, cv2.BORDER_REPLICATE)
