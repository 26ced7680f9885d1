"""SAM 2.1's encoder and mask decoder (Ravi et al., 2024): a picture is encoded once, and prompted many times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from figureground import models
from figureground.core.arrays import RGB, Array, Floats
from figureground.core.geometry import Box
from figureground.core.resampling import resize
from figureground.discovery.embeddings import decoder_position, encoder_position, point_codes, table

ENCODER = models.ModelSpec("sam_encoder.onnx", ("red", "green", "blue"), 32)
DECODER = models.ModelSpec("sam_decoder.onnx")
SIDES = *range(224, 448, 32), 448, 512, 576, 640, 672, 768, 864, 896, 1024  # The encoder's windows divide these.
KEEP_POINT, CORNERS = 1, slice(2, 4)  # Rows of the table of point kinds.


@dataclass(frozen=True, eq=False)
class Encoding:
    """The features, at strides 4, 8 and 16, of a photo's `window` resized to `shape`."""

    window: Box
    shape: tuple[int, int]
    at4: Floats
    at8: Floats
    at16: Floats


@dataclass(frozen=True, eq=False)
class Masks:
    """Four masks for each prompt. The first suits a prompt that is unambiguous; the others run from part to whole.

    Attributes
    ----------
    logits : prompts x 4 x rows x columns, at stride 4
    qualities : prompts x 4 expected IoUs
    pointers : prompts x 4 x 256, which sum up an object for the tracker's memory
    presence : prompts x 1 logits that the object is in sight
    """

    logits: Floats
    qualities: Floats
    pointers: Floats
    presence: Floats


def encode(rgb: RGB, window: Box, shape: tuple[int, int]) -> Encoding:
    """Each side of `shape` is one of `SIDES`."""
    return Encoding(
        window, shape, *models.run(ENCODER, resize(rgb[window.slices], shape)[None], encoder_position(shape))
    )


def _padded(prompts: Array) -> Floats:
    padding = np.broadcast_to(table("no_point"), (len(prompts), 1, prompts.shape[2]))
    return np.concatenate([prompts, padding], axis=1, dtype=np.float32)


def point_prompts(encoding: Encoding, points: Array) -> Floats:
    """A prompt for each (x, y), in pixels of the resized window."""
    return _padded(point_codes(points[:, None], encoding.shape) + table("point_kinds")[KEEP_POINT])


def box_prompts(encoding: Encoding, boxes: Sequence[Box]) -> Floats:
    """A prompt for each box of the photo."""
    window = encoding.window
    corners = (np.reshape(boxes, (-1, 2, 2)) - window[:2]) * np.divide(encoding.shape, window.shape)[::-1]
    return _padded(point_codes(corners, encoding.shape) + table("point_kinds")[CORNERS])


def decode(encoding: Encoding, prompts: Floats | None, conditioned: Floats | None = None) -> Masks:
    """The masks for the prompts, or for the object that the `conditioned` features were made to recall."""
    at16 = encoding.at16 + table("no_memory") if conditioned is None else conditioned.reshape(encoding.at16.shape)
    prompts = _padded(table("no_point")[None, None]) if prompts is None else prompts
    return Masks(*models.run(DECODER, encoding.at4, encoding.at8, at16, decoder_position(encoding.shape), prompts))
