"""Which object is in front, and masks that share no pixel."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from figureground.core.geometry import Box
from figureground.core.instance import Instance, by_size, label_image
from figureground.dataset.records import APPROVED, EDITED, MASK, Annotation, without
from figureground.dataset.store.rows import checksum, pack_mask
from figureground.images import Photo
from figureground.stacking import stack_order
from figureground.stacking.depth_order import MIN_VISIBLE


def stacked(annotations: Sequence[Annotation]) -> dict[int, Instance]:
    """The masks that have a place in depth, by the index of their annotation."""
    masks = {index: each.instance for index, each in enumerate(annotations) if not each.shape.crowd}
    return {index: instance for index, instance in masks.items() if instance and instance.area}


def masks_checksum(instances: Sequence[Instance]) -> str:
    return checksum(b"".join(pack_mask(Instance(each.extent, each.mask)) for each in instances))


def depth_order(photo: Photo | None, instances: Sequence[Instance], learned: bool = True) -> list[int]:
    """Indices from back to front: as `stack_order` gives them, or by size if the photo is away."""
    return stack_order(photo, instances, learned=learned) if photo else by_size(instances)


def _is_reviewed(annotation: Annotation) -> bool:
    return annotation.state in (EDITED, APPROVED)


def _trimmed(annotation: Annotation, instance: Instance, mask: np.ndarray) -> Annotation:
    """The annotation with a part of its mask. If the whole was right, the part's IoU is its share."""
    share = np.count_nonzero(mask) / instance.area
    confidence = None if instance.confidence is None else round(instance.confidence * share, 4)
    part = replace(Instance.trimmed(mask, instance.extent), confidence=confidence, label=instance.label, id=instance.id)
    shape = annotation.shape
    if not shape.needs_cutting:
        shape = replace(shape, kind=MASK, rings=None, fields=without(shape.fields, "xml"))
    return replace(annotation, shape=shape, instance=part)


def with_depth(
    annotations: Sequence[Annotation], order: Sequence[int], frame: Box, exclusive: bool, notes: Counter[str]
) -> list[Annotation]:
    """The annotations with their depth, given the order of their `stacked` masks; and if `exclusive`, trimmed.

    A mask that a person edited or approved goes in front of the machine's, and is never trimmed.
    """
    results, masks = list(annotations), stacked(annotations)
    indices, instances = list(masks), list(masks.values())
    order = sorted(order, key=lambda place: _is_reviewed(annotations[indices[place]]))
    reviewed = [place for place in order if _is_reviewed(annotations[indices[place]])]
    labels = label_image(instances, order, frame) if exclusive or reviewed else None
    visible = {} if labels is None else {n: labels[each.extent.slices] == n + 1 for n, each in enumerate(instances)}
    if not exclusive:  # A nested object, like a tie on an approved person, stays in sight.
        hidden = {n for n, mask in visible.items() if np.count_nonzero(mask) < MIN_VISIBLE * instances[n].area}
        order = sorted(order, key=lambda place: place in hidden and place not in reviewed)
    for depth, place in enumerate(order):
        annotation, instance = replace(annotations[indices[place]], depth=depth), instances[place]
        if exclusive and np.count_nonzero(visible[place]) < instance.area:
            notes["reviewed masks left overlapping" if place in reviewed else "masks trimmed to be exclusive"] += 1
            annotation = annotation if place in reviewed else _trimmed(annotation, instance, visible[place])
        results[indices[place]] = annotation
    return results
