"""MOTS (Voigtlaender et al., 2019), which is only written: as text, and as 16-bit PNGs. No pixel has two objects."""

import numpy as np

from figureground import images
from figureground.core.errors import TooLargeError
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.mask_codecs import to_rle
from figureground.core.text import one_line
from figureground.dataset.formats.common import Entries, OutputOptions, Streams
from figureground.dataset.formats.tracks import painted, tracked_masks
from figureground.dataset.records import Header, LabelledPhoto, Rendered

OWNS = ("instances", "instances.txt")
TRACKS = 1000  # An object's id is its class, from 1, times this, plus its track.


def render(header: Header, photo: LabelledPhoto, options: OutputOptions) -> Rendered:
    rendered = Rendered(entry=[])
    masks = list(tracked_masks(header, photo, rendered.dropped))
    ids = [(each.shape.category + 1) * TRACKS + track for track, each in masks]
    if any(track >= TRACKS for track, _ in masks) or max(ids, default=0) >= 2**16:
        raise TooLargeError(f"MOTS holds tracks up to {TRACKS - 1} and 64 classes; write coco")
    if photo.complete and photo.size:
        frame = Box(0, 0, *photo.size)
        picture = np.array([0, *ids], np.uint16)[painted([each for _, each in masks], photo.size)]
        rendered.files[f"instances/{photo.item.stem}.png"] = images.encode(picture)
        for id in dict.fromkeys(ids):
            if (visible := Instance.trimmed(picture == id, frame)).area:
                rendered.entry.append(
                    f"{id} {id // TRACKS} {frame.height} {frame.width} {to_rle(visible, frame)['counts']}"
                )
    return rendered


def assemble(header: Header, entries: Entries) -> Streams:
    first = int(header.format == "mot")  # MOTChallenge counts frames from 1, and KITTI from 0.
    return {
        "instances.txt": (f"{frame} {line}\n" for frame, lines in enumerate(entries(), first) for line in lines),
        "instances/labels.txt": [f"{one_line(category['name'])}\n" for category in header.categories],
    }
