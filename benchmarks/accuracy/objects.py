"""`objects`, and boxes that overlap."""

import json
import time
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import figureground as fg
from benchmarks.peers import SAM
from benchmarks.report import print_table, run, share_interval, timed
from figureground.core.arrays import RGB, Array, Mask
from figureground.core.files import write_atomically
from figureground.core.geometry import bounding_box
from figureground.core.metrics import iou
from figureground.cutting.overlaps import resolve_overlaps
from figureground.discovery.outlines import box_iou
from training.data.sets import Example, examples

KEPT = Path("runs/peers/SAM-automatic")
FEW = slice(0, 75, 15)  # Five photos, since the generator takes over a minute for each.
COUNTS = 5, 10, 20, 40
# The defaults of SAM2AutomaticMaskGenerator.
GRID, MIN_QUALITY, MIN_STABILITY, MAX_BOX_IOU = 32, 0.8, 0.95, 0.7


def photos() -> list[list[Example]]:
    return [list(rows) for _, rows in groupby(examples("eval/coco"), lambda row: row.image)]


@cache
def _sam() -> Any:
    from transformers import Sam2Model

    return Sam2Model.from_pretrained(SAM).eval().requires_grad_(False)


def automatic_masks(rgb: RGB) -> list[Mask]:
    """SAM's masks, by expected IoU. It filters them before enlarging them, which the original does after."""
    import torch

    pixels = (cv2.resize(rgb, (1024, 1024)) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    embeddings = _sam().get_image_embeddings(torch.tensor(pixels).float().permute(2, 0, 1)[None])
    steps, found = (torch.arange(GRID) + 0.5) * 1024 / GRID, []
    for points in torch.cartesian_prod(steps, steps).split(4):
        output = _sam()(image_embeddings=embeddings, input_points=points[None, :, None])
        for logits, quality in zip(output.pred_masks.flatten(0, 2).numpy(), output.iou_scores.flatten(), strict=True):
            if quality > MIN_QUALITY and np.count_nonzero(logits > 1) > MIN_STABILITY * np.count_nonzero(logits > -1):
                found.append((float(quality), bounding_box(logits > 0), logits.copy()))
    kept = []
    for _, box, logits in sorted(found, key=lambda each: -each[0]):
        if all(box_iou(box, other) <= MAX_BOX_IOU for other, _ in kept):
            kept.append((box, logits))
    return [cv2.resize(logits, rgb.shape[1::-1]) > 0 for _, logits in kept]


def first_hits(rows: list[Example], masks: Sequence[Mask]) -> Array:
    """For each true object, how many masks it takes to reach one with an IoU of 0.5; infinite if none has."""
    return np.array(
        [
            next((n for n, mask in enumerate(masks, 1) if iou(mask & counted, truth) >= 0.5), np.inf)
            for truth, counted in (row.truth() for row in rows)
        ]
    )


def measured(rows: list[Example], find: Any) -> dict[str, Any]:
    rgb, start = rows[0].rgb(), time.process_time()
    masks = find(rgb)
    return {"seconds": time.process_time() - start, "count": len(masks), "hits": first_hits(rows, masks).tolist()}


def ours(rows: list[Example]) -> dict[str, Any]:
    return measured(rows, lambda rgb: [cut.mask for cut in fg.objects(rgb)])


def peers(rows: list[Example]) -> dict[str, Any]:
    if not (path := KEPT / f"{rows[0].image.stem}.json").exists():
        _sam()
        write_atomically(path, json.dumps(measured(rows, automatic_masks)).encode())
    return json.loads(path.read_text())


def recall() -> None:
    results = [ours(rows) for rows in photos()]
    limits = [(count, count) for count in COUNTS] + [
        (f"all, {np.mean([r['count'] for r in results]):.0f} on average", 1e9)
    ]
    rows = [[title, share_interval([np.less_equal(r["hits"], limit) for r in results])] for title, limit in limits]
    print_table(["masks a photo", "true objects found"], rows)


def peer() -> None:
    chosen = photos()[FEW]
    results = {"SAM 2.1 tiny": [peers(rows) for rows in chosen], "figureground": [ours(rows) for rows in chosen]}
    counts = np.array([[each["count"] for each in own] for own in results.values()])

    def found(own: list[dict[str, Any]], limits: Array) -> int:
        return sum(np.less_equal(each["hits"], limit).sum() for each, limit in zip(own, limits, strict=True))

    print_table(
        [
            f"of {sum(map(len, chosen))} objects",
            "same number of masks",
            "all its masks",
            "masks a photo",
            "CPU seconds",
        ],
        [
            [
                name,
                found(own, counts.min(axis=0)),
                found(own, n),
                n.mean(),
                f"{np.mean([r['seconds'] for r in own]):.1f}",
            ]
            for (name, own), n in zip(results.items(), counts, strict=True)
        ],
    )


def overlaps() -> None:
    scores = []
    for rows in photos():
        alone = fg.cut_many(rows[0].image, [row.box for row in rows], quality="fast", independent=True)
        for row, cut, result in zip(rows, alone, resolve_overlaps([cut.result for cut in alone]), strict=True):
            scores.append((row.score(cut.mask)[1], row.score(result.instance.on(cut.photo.frame))[1]))
    before, after = np.transpose(scores)
    row = [f"{before.mean():.3f}", f"{after.mean():.3f}", np.sum(after > before + 0.02), np.sum(after < before - 0.02)]
    print_table(["mean IoU, independent", "together", "better by 0.02", "worse by 0.02"], [row])


def speed() -> None:
    pictures = [rows[0].rgb() for rows in photos()[FEW]]
    fg.objects(pictures[0])
    times = {q: [timed(lambda p=p, q=q: fg.objects(p, quality=q))[1] for p in pictures] for q in ("fast", "fine")}
    rows = [[quality, f"{np.mean(own) / 1000:.2f}", f"{max(own) / 1000:.2f}"] for quality, own in times.items()]
    print_table(["quality", "mean seconds", "most"], rows)


if __name__ == "__main__":
    run(__doc__, recall, peer, overlaps, speed)
