"""What the code assumes of a weights file."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class ModelSpec:
    """One weights file.

    Attributes
    ----------
    file : its name in the `weights` folder
    planes : the channels of its picture input, in order
    stride : each side of that input is a multiple of this
    tiled : it runs on many tiles at once, each with one thread
    """

    file: str
    planes: tuple[str, ...] = ()
    stride: int = 1
    tiled: bool = False

    @property
    def path(self) -> Path:
        return WEIGHTS / self.file

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of the file."""
        return hashlib.sha256(self.path.read_bytes()).hexdigest()
