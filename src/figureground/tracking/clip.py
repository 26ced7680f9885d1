"""A clip: the frames of a video file or of a folder, read in either direction."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.images import Photo


class Clip(ABC):
    """Frames as a player shows them, numbered from 0. Make one with `open_clip`. Threads may share it.

    Attributes
    ----------
    path : the file or folder
    frame : the box that is a whole frame
    ticks : when each frame is shown, in units of `time_base` seconds
    """

    path: Path
    frame: Box
    ticks: Array
    time_base: Fraction

    def __len__(self) -> int:
        return len(self.ticks)

    @property
    def times(self) -> Array:
        """When each frame is shown, in seconds after the first."""
        return (self.ticks - self.ticks[0]) * float(self.time_base)

    @property
    def files(self) -> list[Path]:
        """The files that hold the frames."""
        return [self.path]

    def check_frame(self, number: int) -> int:
        if not hasattr(number, "__index__") or not 0 <= number < len(self):
            raise InputError(f"{self.path} has frames 0 to {len(self) - 1}, and no frame {number!r}")
        return int(number)

    def __getitem__(self, number: int) -> Photo:
        return next(self.read(range(self.check_frame(number), number + 1)))

    def __iter__(self) -> Iterator[Photo]:
        return self.read(range(len(self)))

    @abstractmethod
    def read(self, numbers: range) -> Iterator[Photo]:
        """These frames, in this order. Only a few are in memory at a time."""
