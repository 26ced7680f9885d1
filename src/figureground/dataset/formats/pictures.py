"""Instance and class PNGs, which are only written. 0 is background."""

import json

import numpy as np

from figureground import images
from figureground.core.errors import TooLargeError
from figureground.core.geometry import Box
from figureground.core.instance import label_image
from figureground.dataset.formats.common import Entries, Options, Streams, listed, masks_only
from figureground.dataset.model import Head, Labelled, Rendered

OWNS = ("instances", "classes", "instances.json", "classes.json")


def render(head: Head, labelled: Labelled, options: Options) -> Rendered:
    item, rendered = labelled.item, Rendered()
    outcomes = masks_only(labelled, rendered.dropped)
    if labelled.photo is None or labelled.size is None:
        return rendered
    if max(len(outcomes), len(head.categories)) >= 2**16:
        raise TooLargeError("a PNG holds at most 65,535 instances or classes")
    order = sorted(range(len(outcomes)), key=lambda index: outcomes[index].depth)
    instances = label_image([o.region for o in outcomes if o.region], order, Box(0, 0, *labelled.size))
    classes = np.array([0, *(o.shape.category + 1 for o in outcomes)], np.min_scalar_type(len(head.categories)))
    name = f"{item.split_folder}/{item.stem}.png" if item.split else f"{item.stem}.png"
    rendered.files = {
        f"instances/{name}": images.encode(instances.astype(np.min_scalar_type(len(outcomes)))),
        f"classes/{name}": images.encode(classes[instances]),
    }
    objects = [
        {"value": value, "id": o.shape.id, "class": head.name_of(o.shape), "confidence": o.confidence}
        for value, o in enumerate(outcomes, 1)
    ]
    rendered.entry = {"id": item.id, "photo": item.name, "split": item.split, "mask": name, "instances": objects}
    return rendered


def assemble(head: Head, entries: Entries) -> Streams:
    classes = [category | {"value": value} for value, category in enumerate(head.categories, 1)]
    return {"classes.json": [json.dumps(classes, indent=1)], "instances.json": listed(filter(None, entries()))}
