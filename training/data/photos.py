"""The training photos, decoded once, with a validation part split off."""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from figureground.core.arrays import RGB, Array, Mask
from figureground.core.metrics import iou
from training.data.sets import IGNORED, Example, Matte, examples, mattes

SETS = ("coco", "ecssd", "pascal_s")
VALIDATION_ONE_IN = {"davis": 8, "portraits": 6}  # The other sets are larger, and spare one photo in 16.
TEACHER_MASKS = Path("runs/teacher")
TEACHER_AGREEMENT = 0.85  # A teacher's mask with a lower IoU than this against the polygon is not used.


def _held_out(name: str, image: Path) -> bool:
    return zlib.crc32(image.name.encode()) % VALIDATION_ONE_IN.get(name, 16) == 0


@cache
def split(name: str, *, validation: bool = False) -> list[Example]:
    """One training set's rows, divided by photo."""
    return [example for example in examples(f"train/{name}") if _held_out(name, example.image) == validation]


@cache
def portraits(*, validation: bool = False) -> list[Matte]:
    return [row for row in mattes("portraits/train") if _held_out("portraits", row.image) == validation]


@cache
def decoded(path: Path, mode: str | None = None) -> Array:
    return np.asarray(Image.open(path).convert(mode) if mode else Image.open(path))


@dataclass(frozen=True)
class Labelled:
    """A photo, its instance numbers, and the number of one object."""

    rgb: RGB
    labels: Array
    number: int

    @classmethod
    def of(cls, example: Example) -> "Labelled":
        return cls(decoded(example.image, "RGB"), decoded(example.labels), example.number)

    @property
    def mask(self) -> Mask:
        return self.labels == self.number


def draw(rng: np.random.Generator, *names: str) -> Labelled:
    """A random training object from one of the named sets."""
    rows = split(names[rng.integers(len(names))])
    return Labelled.of(rows[rng.integers(len(rows))])


def teacher_mask_path(example: Example) -> Path:
    return TEACHER_MASKS / f"{example.image.stem}-{example.number}.png"


@cache
def _taught_rows() -> list[Example]:
    known = [row for row in split("coco") if teacher_mask_path(row).exists()]
    return [row for row in known if iou(decoded(teacher_mask_path(row)), Labelled.of(row).mask) > TEACHER_AGREEMENT]


def draw_taught(rng: np.random.Generator) -> Labelled:
    """A COCO object with the teacher's outline. Where that departs far from the polygon, neither counts."""
    rows = _taught_rows()
    row = rows[rng.integers(len(rows))]
    photo, mask = Labelled.of(row), decoded(teacher_mask_path(row))
    disputed = cv2.morphologyEx((mask != photo.mask).view(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    labels = np.where(mask, photo.number, photo.labels * ~photo.mask).astype(np.uint8)
    labels[disputed > 0] = IGNORED
    return Labelled(photo.rgb, labels, photo.number)
