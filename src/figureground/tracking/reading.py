"""`open_clip`, and a folder of photos as a clip."""

import os
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np

from figureground import images
from figureground.core.errors import InputError, needs_extra
from figureground.core.files import PathLike
from figureground.core.text import in_frame_order
from figureground.images import Photo
from figureground.tracking.clip import Clip

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".wmv", ".3gp")
FOLDER_RATE = 25  # Frames a second, as FFmpeg assumes for numbered pictures.


class FrameFolder(Clip):
    """Photos of one size, in the natural order of their names: 2.jpg comes before 10.jpg."""

    def __init__(self, path: Path, rate: float) -> None:
        names = [each.name for each in path.iterdir() if images.is_photo_name(each.name) and each.is_file()]
        if not names:
            raise InputError(f"the folder {path} holds no frames")
        self.path, self._files = path, [path / name for name in in_frame_order(names)]
        self.ticks, self.time_base = np.arange(len(names)), 1 / Fraction(rate).limit_denominator(1001)
        self.frame = images.open(self._files[0]).frame

    @property
    def files(self) -> list[Path]:
        return self._files

    def read(self, numbers: range) -> Iterator[Photo]:
        for file in (self._files[number] for number in numbers):
            photo = images.open(file)
            if photo.frame != self.frame:
                first = f"{self.frame.width} x {self.frame.height}"
                raise InputError(f"{file} is {photo.width} x {photo.height}, but the first frame is {first}")
            yield photo


def open_clip(video: PathLike | Clip, *, fps: float = FOLDER_RATE) -> Clip:
    """Open a video file, which needs the video extra, or a folder of frames.

    Parameters
    ----------
    video : path
        The file or the folder.
    fps : float
        A folder's frames a second. A video file keeps its own timing.

    Raises
    ------
    InputError
        If it is missing, cut off or not a video. Damage inside a file is found when that frame is read.
    """
    if isinstance(video, Clip):
        return video
    if not isinstance(video, str | os.PathLike):
        raise InputError(f"a video is the path of a file or of a folder of frames, not a {type(video).__name__}")
    if not 0.001 <= fps <= 1000:
        raise InputError(f"fps must be between 0.001 and 1000, not {fps}")
    path = Path(video)
    if path.is_dir():
        return FrameFolder(path, fps)
    if not path.is_file():
        raise InputError(f"the video {path} does not exist")
    with needs_extra("video"):
        from figureground.tracking.video_file import VideoFile
    return VideoFile(path)
