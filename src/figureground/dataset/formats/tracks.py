"""What the formats for tracks share. A frame is an item whose id is its number; a shape has a `track_id` attribute."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from figureground import images
from figureground.core.arrays import Array
from figureground.core.errors import InputError, TooLargeError
from figureground.core.geometry import Box
from figureground.core.instance import by_size, label_image
from figureground.core.text import in_frame_order
from figureground.dataset import storage
from figureground.dataset.formats.common import masks_only
from figureground.dataset.records import Annotation, Dataset, Header, Item, LabelledPhoto
from figureground.images import Photo
from figureground.tracking import Clip, open_clip

MAX_FRAMES = 1_000_000
RUN = 12  # Frames that are decoded together, since reaching any one of them takes a seek.


@lru_cache(maxsize=4)
def _clip(path: str, signature: str) -> Clip:
    """The signature only makes a changed file be opened again."""
    if storage.is_remote(path):
        raise InputError(f"the video {path} must be a local file; copy it here, or name a folder of its frames")
    return open_clip(path)


def frame_items(
    dataset: Dataset, folder: str, names: dict[int, str], size: list[int] | None, frames: str, first: int
) -> dict[int, Item]:
    """Add an item for each frame to the dataset, and return them by number.

    Parameters
    ----------
    names : each frame's number, with the name that the format gives it, without a suffix
    frames : the video or the folder that holds them, unless the user named another
    first : the number of a clip's first frame
    """
    if dataset.items:
        raise InputError("there are tracks of several clips; label each clip on its own")
    source = dataset.images or frames
    is_video = storage.exists(source) and not storage.is_folder(source)
    files = [] if is_video else in_frame_order(filter(images.is_photo_name, storage.names_in(source)))
    stems = {posixpath.splitext(file)[0] for file in files}
    # Files with other names are taken in their order, but only if there is one for each frame.
    by_order = stems.isdisjoint(names.values()) and len(files) == max(names, default=0) + 1 - first
    if is_video:
        _clip(source, str(storage.signature(source)))
    dataset.notes["frames matched to files by their order"] += by_order * len(names)
    inner = "" if dataset.images else storage.relative(source, folder)
    for number, name in names.items():
        file = f"{name}.jpg" if is_video else files[number - first] if by_order else f"{name}.*"
        item = Item(file if is_video else posixpath.normpath(posixpath.join(inner, file)), folder, size, id=number)
        item.embedded = source if is_video else None
        dataset.items.append(item)
    return dict(zip(names, dataset.items, strict=True))


def checked_frames(numbers: range) -> range:
    if len(numbers) > MAX_FRAMES:
        raise TooLargeError(f"a clip may have {MAX_FRAMES:,} frames, and this has {len(numbers):,}")
    return numbers


def encoded_frame(photo: Photo) -> bytes:
    return images.encode(photo.rgb, "JPEG")


@lru_cache(maxsize=16)
def _encoded_run(clip: Clip, start: int) -> list[bytes]:
    return [encoded_frame(photo) for photo in clip.read(range(start, min(start + RUN, len(clip))))]


def video_frame(path: str, number: int) -> bytes:
    """A frame as a JPEG file."""
    clip = _clip(path, str(storage.signature(path)))
    return _encoded_run(clip, clip.check_frame(number) - number % RUN)[number % RUN]


def track_number(header: Header, annotation: Annotation) -> int | None:
    """Its track, counted from 1 where CVAT counts from 0."""
    track = str(annotation.shape.attributes.get("track_id"))
    return int(track) + (header.format == "cvat-video") if track.isdecimal() else None


def tracked_masks(header: Header, photo: LabelledPhoto, dropped: Counter[str]) -> Iterator[tuple[int, Annotation]]:
    """The masks that belong to a track, with its number. The rest are counted."""
    for annotation in masks_only(photo, photo.complete, dropped):
        if (number := track_number(header, annotation)) is None:
            dropped["masks without a track_id"] += 1
        else:
            dropped["annotation fields"] -= 1
            yield number, annotation


def painted(annotations: list[Annotation], size: list[int]) -> Array:
    """A label image of the masks, from 1. Where they overlap, the smaller is on top."""
    instances = [each.instance for each in annotations if each.instance]
    return label_image(instances, by_size(instances), Box(0, 0, *size))
