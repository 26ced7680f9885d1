"""The training photos, decoded once, with a validation part split off."""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from figureground.core.arrays import RGB, Array
from training.data.sets import Example, examples

SETS = ("coco", "ecssd", "pascal_s")
VALIDATION_ONE_IN = 16


@cache
def split(name: str, *, validation: bool = False) -> list[Example]:
    """One training set's rows, divided by photo."""
    return [
        example
        for example in examples(f"train/{name}")
        if (zlib.crc32(example.image.name.encode()) % VALIDATION_ONE_IN == 0) == validation
    ]


@cache
def _decoded(path: Path, mode: str | None) -> Array:
    return np.asarray(Image.open(path).convert(mode) if mode else Image.open(path))


@dataclass(frozen=True)
class Labelled:
    """A photo, its instance numbers, and the number of one object."""

    rgb: RGB
    labels: Array
    number: int


def draw(rng: np.random.Generator, *names: str) -> Labelled:
    """A random training object from one of the named sets."""
    rows = split(names[rng.integers(len(names))])
    example = rows[rng.integers(len(rows))]
    return Labelled(_decoded(example.image, "RGB"), _decoded(example.labels, None), example.number)
