"""Pixels that the masks of two boxes both claim."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from figureground.core.arrays import Mask
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.core.morphology import dilate
from figureground.cutting.session import Result

# The first two were chosen on overlapping objects of COCO's training photos.
SAME_OBJECT = 0.75  # A mask that covers this much of a larger one shows the same object, boxed twice.
MORE_CLIPPED = 0.1  # A smaller mask has spilt over if this much more of its outline is the edge of its box.
PART = 0.9  # An object of another class that lies this far inside a mask is part of it, as a tie is of a person.


def _clipped_share(instance: Instance, other: Instance, area: Box) -> float:
    """Of the instance's outline that runs through the other's mask, the share that is the edge of its own box."""
    own, theirs = instance.on(area), other.on(area)
    outline = own & theirs & dilate(theirs & ~own, 1)
    inside = outline[instance.extent.grown(-1, -1).intersection(area).within(area).slices]
    return 1 - np.count_nonzero(inside) / np.count_nonzero(outline) if outline.any() else 0.0


def _common_area(first: Instance, second: Instance) -> int:
    """The pixels that both masks hold; for large masks, estimated from a grid."""
    common = first.extent.intersection(second.extent)
    step = 1 + min(common.shape) // 128
    one, other = (each.mask[common.within(each.extent).slices][::step, ::step] for each in (first, second))
    return int(np.count_nonzero(one & other)) * step**2


def _overlapping_pairs(boxes: Sequence[Box]) -> list[tuple[int, int]]:
    x0, y0, x1, y1 = np.reshape(boxes, (-1, 4)).T
    return [
        (first, int(second))
        for first, box in enumerate(boxes)
        for second in np.flatnonzero(((x0 < box.x1) & (x1 > box.x0) & (y0 < box.y1) & (y1 > box.y0))[:first])
    ]


def _without(result: Result, lost: Mask, area_before: int) -> Result:
    old = result.instance
    mask = old.mask & ~lost
    mask.flags.writeable = False
    alpha = None if old.alpha is None else old.alpha * (mask | ~dilate(lost, 1))
    # What is left of a mask that was mostly another object is doubtful.
    confidence = result.confidence * min(1.0, 2 * np.count_nonzero(mask) / area_before)
    return replace(result, instance=replace(old, mask=mask, alpha=alpha, confidence=float(confidence)))


def resolve_overlaps(results: Sequence[Result]) -> list[Result]:
    """The results for one photo, each less the pixels that belong to another's object.

    The smaller of two masks keeps what both claim, unless only its box kept it from running on into the larger.
    Two masks of one object stay as they are, and so does a mask round a part with another label.
    """
    instances = [result.instance for result in results]
    areas = [instance.area for instance in instances]
    lost: dict[int, Mask] = {}
    for pair in _overlapping_pairs([instance.extent for instance in instances]):
        small, large = sorted(pair, key=lambda index: (areas[index], instances[index].extent))
        smaller, larger = instances[small], instances[large]
        if _common_area(smaller, larger) > SAME_OBJECT * areas[large]:
            continue
        area = smaller.extent.intersection(larger.extent).grown(1, 1)
        contested = smaller.on(area) & larger.on(area)
        count = np.count_nonzero(contested)
        if not count or (smaller.label != larger.label and count >= PART * areas[small]):
            continue
        spilt = _clipped_share(smaller, larger, area) > _clipped_share(larger, smaller, area) + MORE_CLIPPED
        loser = small if spilt and count < PART * areas[small] else large
        lost[loser] = reframe(contested, area, instances[loser].extent) | lost.get(loser, False)
    return [_without(result, lost[n], areas[n]) if n in lost else result for n, result in enumerate(results)]
