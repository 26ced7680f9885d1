"""The labelled sets that training and the benchmarks read; docs/contributing.md gives their layout."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from figureground.core.arrays import RGB, Floats, Mask
from figureground.core.geometry import Box
from figureground.core.metrics import f_measure, iou

IGNORED = 255  # The mask value that scoring leaves out.


def data_root() -> Path:
    """The data folder: $FIGUREGROUND_DATA, or `data` in the working directory."""
    root = Path(os.environ.get("FIGUREGROUND_DATA", "data"))
    if not root.is_dir():
        raise SystemExit(f"no data in {root}: set FIGUREGROUND_DATA (see docs/contributing.md)")
    return root


@dataclass(frozen=True)
class Example:
    """One labelled object."""

    image: Path
    box: Box
    labels: Path
    number: int

    def rgb(self) -> RGB:
        return np.asarray(Image.open(self.image).convert("RGB"))

    def truth(self) -> tuple[Mask, Mask]:
        """The object's pixels, and the pixels that count."""
        labels = np.asarray(Image.open(self.labels))
        return labels == self.number, labels != IGNORED

    def score(self, mask: Mask) -> tuple[float, float]:
        """F and IoU of a full-size mask."""
        truth, counted = self.truth()
        return f_measure(mask & counted, truth), iou(mask & counted, truth)


@dataclass(frozen=True)
class Matte:
    """One object with its true alpha."""

    image: Path
    box: Box
    matte: Path

    def alpha(self) -> Floats:
        return np.asarray(Image.open(self.matte).convert("L")) / np.float32(255)


def _rows(folder: Path) -> list[tuple[dict[str, str], Box]]:
    if not (table := folder / "boxes.csv").is_file():
        raise SystemExit(f"{table} is missing (see docs/contributing.md)")
    with table.open(newline="") as file:
        return [(row, Box(*(int(row[key]) for key in Box._fields))) for row in csv.DictReader(file)]


def mattes(name: str) -> list[Matte]:
    """The rows of one set with true alpha, such as "portraits/train" or "matting"."""
    folder = data_root() / name
    return [Matte(folder / row["image"], box, folder / row["alpha"]) for row, box in _rows(folder)]


def examples(name: str) -> list[Example]:
    """The rows of one cutting set, such as "eval/grabcut" or "train/ecssd"."""
    folder = data_root() / "cut" / name
    return [Example(folder / row["image"], box, folder / row["mask"], int(row["object"])) for row, box in _rows(folder)]
