"""The training photos, decoded once, with a validation part split off."""

import zlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from figureground.core.arrays import RGB, Array, Mask
from figureground.core.morphology import opening
from training.data.sets import IGNORED, Example, Matte, examples, mattes

SETS = ("coco", "ecssd", "pascal_s")
VALIDATION_ONE_IN = {"davis": 8, "portraits": 6}  # The other sets are larger, and spare one photo in 16.
TEACHER_MASKS = Path("runs/teacher")
FOUND = 254  # The number of an object that only the teacher labelled.
DISPUTE = 3  # Pixels. Where teacher and label differ in a part that reaches this far, neither counts.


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


def teacher_path(image: Path) -> Path:
    return TEACHER_MASKS / f"{image.parents[1].name}-{image.stem}.npz"


@cache
def _lessons(*, found: bool) -> list[tuple[Example, int, bytes]]:
    """The teacher's new objects or new outlines: a row of the photo, the object's number, and its packed mask."""
    lessons = []
    for row in {row.image: row for name in (*SETS, "davis") for row in split(name)}.values():
        with np.load(teacher_path(row.image)) as stored:
            pairs = zip(stored["numbers"].tolist(), stored["masks"], strict=True)
            lessons += [(row, number, mask.tobytes()) for number, mask in pairs if (number == FOUND) == found]
    return lessons


def draw_taught(rng: np.random.Generator, *, found: bool = False) -> Labelled:
    """A labelled object with the teacher's outline, or with `found`, an object that the teacher found."""
    lessons = _lessons(found=found)
    row, number, packed = lessons[rng.integers(len(lessons))]
    photo = replace(Labelled.of(row), number=number)
    mask = np.unpackbits(np.frombuffer(packed, np.uint8), count=photo.labels.size).view(bool)
    mask = mask.reshape(photo.labels.shape)
    if found:
        return replace(photo, labels=mask * np.uint8(FOUND))
    labels = photo.labels * ~photo.mask
    labels[mask] = number
    # Polygons bridge gaps, so only a thick part that the teacher leaves out is in dispute.
    labels[opening(mask & ~photo.mask, DISPUTE) | opening(photo.mask & ~mask, 2 * DISPUTE)] = IGNORED
    return replace(photo, labels=labels)
