"""SAM 2.1's memory (Ravi et al., 2024): what an object looked like, and finding it in a new picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from figureground import models
from figureground.core.arrays import Array, Floats
from figureground.core.resampling import resize
from figureground.discovery.embeddings import STRIDE, on_canvas, table, token_centres
from figureground.discovery.network import Encoding, Masks, decode

MEMORY_ENCODER = models.ModelSpec("sam_memory_encoder.onnx")
MEMORY_ATTENTION = models.ModelSpec("sam_memory_attention.onnx")
MAX_POINTER_AGE = 15


@dataclass(frozen=True, eq=False)
class Memory:
    """An object in one frame: 64 channels for each token, and a pointer of 256."""

    tokens: Floats
    pointer: Floats


def _frequencies(count: int) -> Array:
    return 10_000.0 ** -(np.arange(count) / count)


@cache
def _sine_position(shape: tuple[int, int], channels: int) -> Floats:
    angles = (
        2 * np.pi * on_canvas(token_centres(shape) + STRIDE / 2, shape)[:, ::-1, None] * _frequencies(channels // 4)
    )
    return np.stack([np.sin(angles), np.cos(angles)], axis=3, dtype=np.float32).reshape(-1, channels)


@cache
def _rotary_angles(shape: tuple[int, int]) -> Floats:
    return (token_centres(shape)[..., None] // STRIDE * _frequencies(64)).reshape(-1, 128).astype(np.float32)


def _pointer_position(ages: Array) -> Floats:
    angles = ages[:, None] / MAX_POINTER_AGE * 10_000.0 ** -(np.arange(128) // 2 / 64)
    codes = np.hstack([np.sin(angles), np.cos(angles)], dtype=np.float32)
    return (codes @ table("pointer_age_weight").T + table("pointer_age_bias")).repeat(4, axis=0)


def remember(encoding: Encoding, probability: Floats, pointer: Floats) -> Memory:
    """The memory of an object whose probability covers the encoding's window."""
    return Memory(
        models.run(MEMORY_ENCODER, encoding.at16, resize(probability, encoding.shape)[None, ..., None])[0], pointer
    )


def recall(encoding: Encoding, memories: Sequence[Memory], ages: Sequence[int] = ()) -> Masks:
    """Find an object. The first memory is of a mask that was given; the others follow from the latest back.

    Only the memories of the given `ages`, counted from 1, are attended to in full. All give their pointers.
    """
    shape, angles = encoding.shape, _rotary_angles(encoding.shape)
    full = [0, *(age for age in ages if age < len(memories))]
    slots = [-1, *(min(age - 1, 5) for age in full[1:])]  # SAM has a code for given masks, and for six ages.
    pointer_ages = np.array([len(memories), *range(1, len(memories))])
    pointers = np.reshape([memory.pointer for memory in memories], (-1, 64))
    values = np.vstack([*(memories[index].tokens for index in full), pointers])
    positions = np.vstack(
        [*(_sine_position(shape, 64) + table("ages")[slot] for slot in slots), _pointer_position(pointer_ages)]
    )
    key_angles = np.vstack([*[angles] * len(full), np.zeros((len(pointers), 128), np.float32)])
    tokens = encoding.at16.reshape(-1, 256) + np.float32(0.1) * _sine_position(shape, 256)
    conditioned = models.run(MEMORY_ATTENTION, tokens, angles, values + positions, key_angles, values)[0]
    return decode(encoding, None, conditioned)
