"""Model-labelled masks: exact outlines for coarsely labelled objects, and objects that nobody labelled."""

import io
from itertools import groupby

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from figureground.core.files import write_atomically
from figureground.core.geometry import Box, bounding_box
from figureground.core.metrics import iou
from figureground.cutting.sam.model import Sam
from training.data.photos import FOUND, Labelled, split, teacher_path
from training.data.sets import Example
from training.loop import mixed_precision

TEACHER = "facebook/sam2.1-hiera-large"
COARSE_SETS = "coco", "pascal_s"  # Their objects are outlined again. The others are only searched for more.
GRID = 10  # The search clicks on so many points along each side.
MIN_SIZE = 30  # Pixels. In smaller boxes a polygon is as good as the teacher's mask.
AGREEMENT = 0.8  # A mask with a lower IoU than this against its label is not used.
SURE, STABLE = 0.82, 0.9  # The least expected IoU of a found object, and the least IoU of its looser and tighter masks.
SAME_BOX = 0.55  # Of two objects whose boxes overlap more, a box means the labelled or the larger one.
MOST_FOUND = 16


def _decode(sam: Sam, encoding: list[Tensor], **prompts: Tensor) -> tuple[Tensor, Tensor]:
    """The logits of all masks for several prompts, and whether the teacher trusts each."""
    with mixed_precision():
        output = sam.model(image_embeddings=encoding, multimask_output="input_points" in prompts, **prompts)
    logits = output.pred_masks.flatten(0, 2).float()
    stability = (logits > 1).sum(dim=(1, 2)) / (logits > -1).sum(dim=(1, 2)).clamp(min=1)
    return logits, (output.iou_scores.flatten() > SURE) & (stability > STABLE)


def _box_iou(one: Box, other: Box) -> float:
    common = one.intersection(other).area
    return common / (one.area + other.area - common)


def _found(sam: Sam, encoding: list[Tensor], frame: Box, known: list[Box]) -> list[Box]:
    """Boxes of further objects, leaving out sky, walls and floors, which reach the frame or bend round things."""
    places = (torch.arange(GRID, device=sam.device) + 0.5) * (sam.side / GRID)
    points = torch.cartesian_prod(places, places)[None, :, None]
    logits, trusted = _decode(sam, encoding, input_points=points, input_labels=torch.ones_like(points[..., 0]).long())
    boxes: list[Box] = []
    for mask in sorted((logits[trusted] > 0).cpu().numpy(), key=np.count_nonzero, reverse=True):
        box = bounding_box(mask).scaled(frame.width / mask.shape[1], frame.height / mask.shape[0])
        if box.area < MIN_SIZE**2 or any(_box_iou(box, other) > SAME_BOX for other in known + boxes):
            continue
        touched = np.count_nonzero(np.abs(np.subtract(box, frame)) < 5)
        solidity = np.count_nonzero(mask) / (1 + cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))))
        if touched < 2 and solidity > (0.85 if touched else 0.55):
            boxes.append(box)
    return boxes[:MOST_FOUND]


def _teach(sam: Sam, rows: list[Example], *, coarse: bool) -> None:
    rgb, labelled = rows[0].rgb(), {row.number: Labelled.of(row).mask for row in rows}
    frame, tight = Box.of(rgb.shape), {number: bounding_box(mask) for number, mask in labelled.items()}
    with mixed_precision():
        encoding = sam.encode(rgb)
    asked = [(number, box) for number, box in tight.items() if coarse and box.area > MIN_SIZE**2]
    asked += [(FOUND, box) for box in _found(sam, encoding, frame, list(tight.values()))]
    kept = []
    if asked:
        boxes = np.array([box for _, box in asked]) * sam.side / (frame[2:] * 2)
        logits, trusted = _decode(sam, encoding, input_boxes=torch.tensor(boxes[None]).float().to(sam.device))
        masks = (functional.interpolate(logits[None], frame.shape, mode="bicubic")[0] > 0).cpu().numpy()
        for (number, box), mask, sure in zip(asked, masks, trusted.tolist(), strict=True):
            if number == FOUND:
                good = sure and _box_iou(bounding_box(mask), box) > AGREEMENT and mask.sum() > 0.15 * box.area
            else:
                good = iou(mask, labelled[number]) > AGREEMENT
            if good:
                kept.append((number, np.packbits(mask)))
    np.savez_compressed(buffer := io.BytesIO(), numbers=[n for n, _ in kept], masks=[mask for _, mask in kept])
    write_atomically(teacher_path(rows[0].image), buffer.getvalue())


def teach(share: slice = slice(None)) -> None:
    """Write the teacher's masks for each training photo, or for a share of them. An interrupted run goes on."""
    photos = [
        (name, list(rows))
        for name in (*COARSE_SETS, "ecssd", "davis")
        for _, rows in groupby(split(name), lambda row: row.image)
    ]
    if waiting := [(name, rows) for name, rows in photos[share] if not teacher_path(rows[0].image).exists()]:
        sam = Sam(TEACHER)
        for name, rows in waiting:
            _teach(sam, rows, coarse=name in COARSE_SETS)
