"""Writing a clip with its masks as a video that has the same timing and sound. This needs the video extra."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from functools import partial, reduce
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np

from figureground import finishing
from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.files import PathLike, check_not_input, write_atomically
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.core.morphology import dilate
from figureground.cutting import Prompt, Session
from figureground.cutting.segmenter import Segmenter, make_segmenter
from figureground.cutting.session import Result
from figureground.images import Photo
from figureground.tracking.clip import Clip
from figureground.tracking.colours import PALETTE
from figureground.tracking.video_file import VideoFile, opened

TINT = 0.45  # The opacity of an object's colour in the overlay.
BT709 = 1  # FFmpeg's number for the colour matrix of HD video.
Masks = Iterable[Sequence[Instance]]


class Codec(NamedTuple):
    video: str
    pixels: str
    options: dict[str, str]
    audio: str


OVERLAYS = {".mp4": Codec("libx264", "yuv420p", {"crf": "18", "preset": "veryfast"}, "aac")}
CUTOUTS = {
    ".webm": Codec("libvpx-vp9", "yuva420p", {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "6"}, "opus"),
    ".mov": Codec("prores_ks", "yuva444p10le", {"profile": "4444"}, "aac"),
}


def _video_packets(stream: Any, clip: Clip, pictures: Iterable[Array], start: Fraction) -> Iterator[Any]:
    ticks, context = clip.ticks - round(start / clip.time_base), stream.codec_context
    for tick, picture in zip(ticks.tolist(), pictures, strict=True):
        padding = (0, context.height - picture.shape[0]), (0, context.width - picture.shape[1]), (0, 0)
        frame = av.VideoFrame.from_ndarray(
            np.pad(picture, padding, "edge"), "rgba" if picture.shape[2] == 4 else "rgb24"
        )
        frame = frame.reformat(format=context.pix_fmt, dst_colorspace="ITU709")
        frame.pts, frame.time_base = tick, clip.time_base
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _sound_packets(source: Any, output: Any, codec: str, start: Fraction) -> Iterator[Any]:
    """Add the source's sound to the output, as it is if it has this codec. Its packets come when they are asked for."""
    sound = source.streams.best("audio")
    if sound is None:
        return iter(())
    if sound.codec_context is None:
        raise InputError(f"the sound of {source.name} is in a format that cannot be read")
    is_copy = sound.codec_context.name == codec
    if is_copy:
        stream = output.add_stream_from_template(sound)
    else:
        layout = "mono" if sound.codec_context.channels == 1 else "stereo"
        stream = output.add_stream("libopus" if codec == "opus" else codec, 48_000, layout=layout)

    def packets() -> Iterator[Any]:
        shift = round(start / Fraction(str(sound.time_base)))
        for packet in source.demux(sound):
            if packet.dts is not None:
                packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
            if not is_copy:
                yield from (each for frame in packet.decode() for each in stream.encode(frame))
            elif packet.size:
                packet.stream = stream
                yield packet
        yield from () if is_copy else stream.encode(None)

    return packets()


def _video_stream(output: Any, clip: Clip, codec: Codec) -> Any:
    step = int(np.median(np.diff(clip.ticks))) if len(clip) > 1 else 1 if clip.path.is_dir() else None
    rate = (1 / (step * clip.time_base)).limit_denominator(1001) if step else Fraction(25)
    stream = output.add_stream(codec.video, rate, codec.options, time_base=clip.time_base)
    even = codec.video == "libx264"  # H.264 cannot halve the colours of an odd number of rows or columns.
    context = stream.codec_context
    context.width, context.height = (size + size % 2 * even for size in clip.frame[2:])
    context.pix_fmt = codec.pixels
    context.time_base, context.colorspace = clip.time_base, BT709
    if isinstance(clip, VideoFile):
        context.color_primaries, context.color_trc = clip.primaries, clip.transfer
        context.sample_aspect_ratio = clip.pixel_aspect or Fraction(1)
    return stream


def _write(
    clip: Clip, masks: Masks, path: PathLike, codecs: dict[str, Codec], draw: Callable[[Photo, Any], Array]
) -> Path:
    target = Path(path)
    if (codec := codecs.get(target.suffix.lower())) is None:
        raise InputError(f"cannot write {target.name}: the name of this video must end in {' or '.join(codecs)}")
    check_not_input(target, clip.files)
    target.parent.mkdir(parents=True, exist_ok=True)
    pictures = (draw(photo, instances) for instances, photo in zip(masks, clip, strict=True))
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
        draft, start = Path(folder, f"video{target.suffix.lower()}").absolute(), getattr(clip, "start", Fraction(0))
        with ExitStack() as files:
            output = files.enter_context(av.open(os.fspath(draft), "w"))
            streams = [_video_packets(_video_stream(output, clip, codec), clip, pictures, start)]
            if isinstance(clip, VideoFile):
                streams.append(_sound_packets(files.enter_context(opened(clip.path)), output, codec.audio, start))
            for packet in merge(*streams, key=lambda packet: (packet.dts or 0) * packet.time_base):
                output.mux(packet)
        with draft.open("rb") as file:
            return write_atomically(target, iter(partial(file.read, 2**20), b""))


def overlay(photo: Photo, instances: Sequence[Instance]) -> Array:
    """The frame with each object tinted and outlined in its track's colour."""
    picture = photo.rgb.copy()
    for place, instance in enumerate(instances, 1):
        colour = PALETTE[((instance.id if isinstance(instance.id, int) else place) - 1) % 255 + 1].astype(float)
        colour *= 255 / colour.max()
        part = picture[instance.extent.slices]
        part[instance.mask] = (1 - TINT) * part[instance.mask] + TINT * colour
        if instance.area:
            mask, corner = instance.mask.astype(np.uint8), instance.extent[:2]
            contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner)[0]
            cv2.drawContours(picture, contours, -1, colour.tolist(), max(1, max(picture.shape) // 600), cv2.LINE_AA)
    return picture


def _cut_out(segmenter: Segmenter, photo: Photo, instances: Sequence[Instance]) -> Array:
    session = Session(Photo(photo.rgb), segmenter)
    matted = [session.with_alpha(Result(Prompt(each.extent), each, "given")) for each in instances if each.area]
    if not matted:
        return np.zeros((*photo.frame.shape, 4), np.uint8)
    extent = reduce(Box.union, (each.extent for each in matted))
    # Where two objects meet, their soft edges add up to a solid pixel.
    alpha = reduce(cv2.add, (reframe(each.opacity, each.extent, extent) for each in matted))
    rgba = finishing.render(session.photo, Instance(extent, alpha > 127, alpha))
    # Video stores colour at half size, so black beside the object would darken its edge.
    beside = dilate(rgba[..., 3] > 0, 2) & (rgba[..., 3] == 0)
    rgba[beside, :3] = cv2.dilate(rgba, np.ones((5, 5), np.uint8))[beside, :3]
    return rgba


def write_overlay(clip: Clip, masks: Masks, path: PathLike) -> Path:
    """Write the clip as .mp4, with the objects tinted. `masks` has a list of instances for each frame."""
    return _write(clip, masks, path, OVERLAYS, overlay)


def write_cutout(clip: Clip, masks: Masks, path: PathLike, segmenter: Segmenter | None = None) -> Path:
    """Write the objects alone, with transparency, as .webm (VP9) or .mov (ProRes 4444).

    `masks` has a list of instances for each frame. The segmenter gives alpha to those that have none.
    """
    return _write(clip, masks, path, CUTOUTS, partial(_cut_out, segmenter or make_segmenter(quality="fast")))
