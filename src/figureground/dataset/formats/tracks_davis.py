"""DAVIS's PNGs, which are only written: one with a palette for each frame, in which a pixel's value is its track."""

import io

import numpy as np
from PIL import Image

from figureground.core.errors import TooLargeError
from figureground.dataset.formats.common import Entries, OutputOptions, Streams
from figureground.dataset.formats.tracks import painted, tracked_masks
from figureground.dataset.records import Header, LabelledPhoto, Rendered
from figureground.tracking.colours import PALETTE

OWNS = ("masks",)
MAX_TRACK = 254  # 255 marks pixels to ignore.


def render(header: Header, photo: LabelledPhoto, options: OutputOptions) -> Rendered:
    rendered = Rendered()
    masks = list(tracked_masks(header, photo, rendered.dropped))
    if stray := [track for track, _ in masks if not 1 <= track <= MAX_TRACK]:
        raise TooLargeError(f"DAVIS numbers tracks from 1 to {MAX_TRACK}, and there is a track {stray[0]}; write coco")
    if photo.complete and photo.size:
        values = np.array([0, *(track for track, _ in masks)], np.uint8)
        picture = Image.fromarray(values[painted([each for _, each in masks], photo.size)])
        picture.putpalette(PALETTE.tobytes())
        picture.save(file := io.BytesIO(), "PNG")
        rendered.files[f"masks/{photo.item.stem}.png"] = file.getvalue()
    return rendered


def assemble(header: Header, entries: Entries) -> Streams:
    return {}
