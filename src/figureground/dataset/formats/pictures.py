"""Instance and class PNGs, which are only written. 0 is background."""

import json

import numpy as np

from figureground import images
from figureground.core.errors import TooLargeError
from figureground.core.geometry import Box
from figureground.core.instance import label_image
from figureground.dataset.formats.common import Entries, OutputOptions, Streams, listed, masks_only
from figureground.dataset.records import Header, LabelledPhoto, Rendered

NEEDS_DEPTH = True
OWNS = ("instances", "classes", "instances.json", "classes.json")


def render(header: Header, photo: LabelledPhoto, options: OutputOptions) -> Rendered:
    item, rendered = photo.item, Rendered()
    annotations = masks_only(photo, photo.complete, rendered.dropped)
    if not photo.complete or photo.size is None:
        return rendered
    if max(len(annotations), len(header.categories)) >= 2**16:
        raise TooLargeError("a PNG holds at most 65,535 instances or classes")
    order = sorted(range(len(annotations)), key=lambda index: annotations[index].depth)
    instances = label_image([o.instance for o in annotations if o.instance], order, Box(0, 0, *photo.size))
    classes = np.array([0, *(o.shape.category + 1 for o in annotations)], np.min_scalar_type(len(header.categories)))
    name = f"{item.split_folder}/{item.stem}.png" if item.split else f"{item.stem}.png"
    rendered.files = {
        f"instances/{name}": images.encode(instances.astype(np.min_scalar_type(len(annotations)))),
        f"classes/{name}": images.encode(classes[instances]),
    }
    objects = [
        {"value": value, "id": o.shape.id, "class": o.label, "confidence": o.confidence}
        for value, o in enumerate(annotations, 1)
    ]
    rendered.entry = {"id": item.id, "photo": photo.name, "split": item.split, "mask": name, "instances": objects}
    return rendered


def assemble(header: Header, entries: Entries) -> Streams:
    classes = [category | {"value": value} for value, category in enumerate(header.categories, 1)]
    return {"classes.json": [json.dumps(classes, indent=1)], "instances.json": listed(filter(None, entries()))}
