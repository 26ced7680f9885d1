"""SAM 2.1's learnt tables, and the codes that tell its networks where a token lies."""

from functools import cache, lru_cache

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats
from figureground.models import ModelSpec

EMBEDDINGS = ModelSpec("sam_embeddings.npz")
CANVAS = 1024  # The side that SAM was trained at. A smaller picture takes the positions of that square's middle.
STRIDE = 16  # Pixels to a token.


@cache
def table(name: str) -> Floats:
    with np.load(EMBEDDINGS.path) as tables:
        return tables[name]


def token_centres(shape: tuple[int, int]) -> Floats:
    """The (x, y) of each token of a picture, row by row."""
    y, x = np.indices((shape[0] // STRIDE, shape[1] // STRIDE)).reshape(2, -1)
    return (np.stack([x, y], axis=1).astype(np.float32) + 0.5) * STRIDE


def on_canvas(points: Array, shape: tuple[int, int]) -> Array:
    """Points of a picture as shares of SAM's square."""
    return (points - np.divide(shape[::-1], 2)) / CANVAS + 0.5


@lru_cache(maxsize=4)
def encoder_position(shape: tuple[int, int]) -> Floats:
    """What is added to the encoder's first tokens, at stride 4."""
    cubic = cv2.resize(np.eye(7, dtype=np.float32), (7, CANVAS // 4), interpolation=cv2.INTER_CUBIC)
    down, across = (cubic[(CANVAS - size) // 8 :][: size // 4] for size in shape)
    position = down @ table("background") @ across.T + np.tile(table("window"), (shape[0] // 32, shape[1] // 32))
    return np.ascontiguousarray(position.transpose(1, 2, 0)[None])


def point_codes(points: Array, shape: tuple[int, int]) -> Floats:
    """The decoder's random Fourier features of (x, y) points."""
    angles = 2 * np.pi * (2 * on_canvas(points, shape) - 1) @ table("frequencies")
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1, dtype=np.float32)


@lru_cache(maxsize=4)
def decoder_position(shape: tuple[int, int]) -> Floats:
    return point_codes(token_centres(shape), shape)
