"""Reading a video file, with PyAV."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from figureground import images
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.images import Photo
from figureground.tracking.clip import Clip

# Playlists are left out, since they would make FFmpeg open other files and addresses.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,gif,apng,h264,hevc,yuv4mpegpipe"
REVERSE_PIXELS = 40_000_000  # A video is decoded forwards, so this much of it is held to hand it out backwards.
PROBED_FRAMES = 8  # Enough to show whether the container's timestamps survive the reordering of frames.
MISSING_SECONDS = 0.5  # A file whose data end this long before its stated end was cut off.
ASSUMED_RATE = 25


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The file's container. What FFmpeg cannot read is refused by the file's name."""
    failure = av.FFmpegError  # A reader may be closed as Python exits, when modules are already gone.
    try:
        options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
        with av.open(str(path.absolute()), "r", container_options=options) as container:
            yield container
    except failure as error:
        raise InputError(f"{path} is damaged or is not a video: {error.strerror}") from error


class VideoFile(Clip):
    """Opening reads through the file once, without decoding it, to list its frames.

    Attributes
    ----------
    start : the time in seconds at which the file begins, which may be before its first frame
    primaries, transfer, pixel_aspect : what a copy must declare to look the same
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with opened(path) as container:
            stream = self._stream(container)
            images.check_size(stream.codec_context.width, stream.codec_context.height)
            stamps, count = self._timestamps(container, stream)
            self.start = Fraction(container.start_time or 0, av.time_base)
            self.time_base, rate = Fraction(str(stream.time_base)), Fraction(str(stream.average_rate or ASSUMED_RATE))
            self.pixel_aspect = stream.sample_aspect_ratio
        with opened(path) as container:
            frames = container.decode(self._stream(container))
            if (first := next(frames, None)) is None:
                raise InputError(f"{path} holds no frames")
            probed = [first.pts, *(frame.pts for frame in islice(frames, PROBED_FRAMES))]
        # A stream that was cut between key frames begins with some that cannot be decoded.
        self.ticks = np.unique(stamps[stamps >= (first.pts or 0)])
        self._seekable = len(stamps) == count and self.ticks[: len(probed)].tolist() == probed
        if not self._seekable:
            self.ticks, self.time_base, self.start = np.arange(count), 1 / rate, Fraction(0)
        matrix = first.side_data.get("DISPLAYMATRIX")
        self._turn = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]] if matrix else np.array([1, 0, 0, 1])
        self._stored_size = {"width": first.width, "height": first.height}
        self.primaries, self.transfer = first.color_primaries, first.color_trc
        self.frame = Box.of(self._photo(first).frame.shape)
        if self.pixel_aspect and self.frame.width != first.width:
            self.pixel_aspect = 1 / Fraction(str(self.pixel_aspect))

    def _stream(self, container: Any) -> Any:
        stream = container.streams.best("video")
        if stream is None or stream.codec_context is None or stream.disposition & av.stream.Disposition.attached_pic:
            raise InputError(f"{self.path} holds no video that can be decoded")
        return stream

    def _timestamps(self, container: Any, stream: Any) -> tuple[Any, int]:
        """Those that the frames have, and the number of frames."""
        stamps, count, end = array("q"), 0, 0.0
        for packet in container.demux():
            if packet.pts is not None:
                end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index == stream.index and packet.size and not packet.is_discard:
                if packet.is_corrupt:
                    raise InputError(f"{self.path} is damaged or cut off after {count} frames")
                count += 1
                stamps.extend([] if packet.pts is None else [packet.pts])
        stated = (container.duration or 0) / av.time_base
        if len(stamps) == count and end < stated - MISSING_SECONDS:
            raise InputError(f"{self.path} is cut off: it ends after {end:.1f} of its {stated:.1f} seconds")
        return np.asarray(stamps), count

    def _photo(self, frame: Any) -> Photo:
        """The frame, turned and mirrored by its display matrix."""
        rgb, (a, b, c, d) = frame.to_ndarray(format="rgb24", **self._stored_size), self._turn.tolist()
        rgb, down, across = (rgb.swapaxes(0, 1), b, c) if abs(b) > abs(a) else (rgb, d, a)
        return replace(images.open(rgb[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]), path=self.path)

    def _decoded_from(self, number: int) -> Iterator[Any]:
        """Containers without an index seek only roughly, so seeking goes further back until it lands early enough."""
        wanted, back = self.ticks[number], 0
        while self._seekable and back < number:
            with opened(self.path) as container:
                container.seek(int(self.ticks[number - back]), stream=(stream := self._stream(container)))
                frames = container.decode(stream)
                if (first := next(frames, None)) is not None and first.key_frame and first.pts <= wanted:
                    yield from (frame for frame in chain([first], frames) if frame.pts >= wanted)
                    return
            back = 4 * back + 8
        with opened(self.path) as container:
            yield from islice(container.decode(self._stream(container)), number, None)

    def _forwards(self, numbers: range) -> Iterator[Photo]:
        frames = self._decoded_from(numbers.start)
        for number in range(numbers.start, numbers[-1] + 1):
            frame = next(frames, None)
            if frame is None or frame.is_corrupt or (self._seekable and frame.pts != self.ticks[number]):
                raise InputError(f"{self.path} is damaged at frame {number}")
            if number in numbers:
                yield self._photo(frame)

    def read(self, numbers: range) -> Iterator[Photo]:
        if numbers.step > 0:
            yield from self._forwards(numbers) if numbers else ()
            return
        held = max(1, REVERSE_PIXELS // self.frame.area)
        for at in range(0, len(numbers), held):
            photos = list(self._forwards(numbers[at : at + held][::-1]))
            while photos:
                yield photos.pop()
