"""Giving one photo's boxes their masks."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np

from figureground import images
from figureground.core.errors import InputError
from figureground.core.geometry import Box, parse_box
from figureground.core.instance import Instance, label_image
from figureground.cutting import cut
from figureground.dataset.formats.common import Options
from figureground.dataset.model import BOX, MASK, ROTATED, Head, Item, Outcome, Shape
from figureground.dataset.placing import Placement
from figureground.images import Photo
from figureground.stacking import stack_order

ROTATED_MARGIN = 0.15
NOTHING = Instance(Box(0, 0, 0, 0), np.zeros((0, 0), bool))


def _cut_rotated(photo: Photo, points: list[float], method: str) -> tuple[Instance, float]:
    """Turn the box upright, cut it, and turn the mask back."""
    corners = np.reshape(points, (4, 2)).astype(np.float32)
    around = parse_box([*corners.min(axis=0), *corners.max(axis=0)], photo.frame)
    width, height = (int(np.clip(round(np.hypot(*(corners[end] - corners[0]))), 1, sum(photo.frame))) for end in (1, 3))
    box = Box(0, 0, width, height).moved(*(1 + round(ROTATED_MARGIN * size) for size in (width, height)))
    upright = np.array([box[:2], (box.x1, box.y0), (box.x0, box.y1)], np.float32)
    matrix, size = (cv2.getAffineTransform(upright - 0.5, corners[[0, 1, 3]] - 0.5), (box.x1 + box.x0, box.y1 + box.y0))
    turned = cv2.warpAffine(
        photo.rgb, matrix, size, None, cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
    )
    result = cut(turned, box, method=method, select="one")
    matrix[:, 2] = np.subtract(matrix[:, 2], around[:2])
    mask = cv2.warpAffine(result.mask * np.uint8(255), matrix, (around.width, around.height)) > 127
    return Instance.trimmed(mask, around), result.confidence


def cut_shape(photo: Photo, shape: Shape, method: str) -> tuple[Instance, float]:
    """The mask and confidence for a box or rotated box. One that is empty or off the photo gets an empty mask."""
    try:
        if shape.kind == ROTATED:
            return _cut_rotated(photo, shape.points, method)
        result = cut(photo, shape.points, method=method, select="one")
    except InputError:
        return NOTHING, 0.0
    return Instance.trimmed(result.box_mask, result.box), result.confidence


def settle(photo: Photo, outcomes: list[Outcome], options: Options) -> None:
    """Order the masks by ownership, where the output needs that, and make them exclusive if asked."""
    if not options.exclusive and options.to not in ("png", "cvat"):
        return
    objects = [(o, o.region) for o in outcomes if o.region and o.region.area and not o.shape.crowd]
    regions = [region for _, region in objects]
    order = stack_order(photo, regions)
    for depth, index in enumerate(order):
        objects[index][0].depth = depth
    if options.exclusive:
        labels = label_image(regions, order, photo.frame)
        for value, (outcome, region) in enumerate(objects, 1):
            outcome.region = Instance.trimmed(labels[region.extent.slices] == value, region.extent)
            if outcome.region.area != region.area and not outcome.shape.wants_cutting:
                outcome.shape = replace(
                    outcome.shape,
                    kind=MASK,
                    rings=None,
                    fields={k: v for k, v in outcome.shape.fields.items() if k != "xml"},
                )


def unlabelled(head: Head, item: Item, notes: Counter[str]) -> list[Outcome]:
    """The shapes of a photo that failed, as far as they can be placed without it."""
    if item.size:
        try:
            images.check_size(*item.size)
            return Placement((1, 1) if item.relative else (item.size[0], item.size[1]), Box(0, 0, *item.size)).outcomes(
                head, item
            )
        except InputError:
            pass
    kept = [Outcome(shape) for shape in item.shapes if not item.relative and shape.kind != MASK]
    notes["annotations left out, because their photo failed and their pixels are unknown"] += len(item.shapes) - len(
        kept
    )
    return kept


def note_kinds(outcomes: list[Outcome], notes: Counter[str]) -> None:
    for outcome in outcomes:
        if outcome.confidence is not None:
            notes["rotated boxes cut along their own axes"] += outcome.shape.kind == ROTATED
            notes["boxes left with an empty mask"] += not (outcome.region and outcome.region.area)
            notes["masks reviewed in the editor"] += outcome.reviewed
        elif outcome.shape.crowd and outcome.shape.kind in (BOX, ROTATED):
            notes["crowd boxes left uncut"] += 1
        elif outcome.region:
            notes["existing masks kept"] += 1
