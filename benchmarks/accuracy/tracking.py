"""`track` on the labelled clips."""

import csv
import time
from collections import deque
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import figureground as fg
from benchmarks.report import print_table, run
from figureground.core.arrays import RGB, Array, Mask
from figureground.core.geometry import Box
from figureground.core.metrics import boundary_f, iou
from figureground.core.resampling import sample_at
from figureground.tracking import open_clip
from training.data.sets import data_root

BOUNDARY_TOLERANCE = 0.008  # Of the frame's diagonal, as in the DAVIS benchmark.
TIMED_FRAMES = 30
# The dancer and four of the audience, in the training clip dance-twirl.
FIVE = [(335, 59, 505, 431), (560, 92, 620, 250), (520, 128, 592, 254), (712, 105, 778, 205), (115, 108, 200, 285)]


def clips(split: str) -> list[tuple[Path, Box, Path]]:
    """Each clip's video, its box on the first frame, and its folder of true masks."""
    folder = data_root() / "video" / split
    with (folder / "boxes.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return [
        (folder / row["video"], Box(*(int(row[key]) for key in Box._fields)), folder / row["masks"]) for row in rows
    ]


def flickers(frames: list[RGB], *series: list[Mask]) -> Array:
    """For each series, the mean of 1 - IoU between a mask and the one before it, carried along the optical flow."""
    flow, changes = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST), []
    y, x = np.indices(frames[0].shape[:2], np.float32)
    for at, (before, after) in enumerate(pairwise(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)):
        dx, dy = flow.calc(after, before, None).transpose(2, 0, 1)
        carried = [sample_at(masks[at] * np.uint8(255), x + dx, y + dy) > 127 for masks in series]
        changes.append([1 - iou(mask, masks[at + 1]) for mask, masks in zip(carried, series, strict=True)])
    return np.mean(changes, axis=0)


def scores(video: Path, box: Box, folder: Path, quality: str) -> list[float]:
    start = time.process_time()
    cuts = [cut for (cut,) in fg.track(video, [box], quality=quality)]
    milliseconds = 1000 * (time.process_time() - start) / len(cuts)
    masks, truth = [cut.mask for cut in cuts], [np.asarray(Image.open(file)) > 0 for file in sorted(folder.iterdir())]
    tolerance = np.ceil(BOUNDARY_TOLERANCE * np.hypot(*truth[0].shape))
    j, f = np.mean(
        [(iou(a, b), boundary_f(a, b, tolerance)) for a, b in zip(masks[1:], truth[1:], strict=True)], axis=0
    )
    return [(j + f) / 2, j, f, *flickers([cut.photo.rgb for cut in cuts], masks, truth), milliseconds]


def accuracy(split: str, quality: str) -> None:
    rows = {video.stem: scores(video, box, folder, quality) for video, box, folder in clips(split)}
    rows["mean"] = np.mean(list(rows.values()), axis=0).tolist()
    print_table(
        ["clip", "J&F", "J", "F", "flicker", "flicker of the truth", "CPU ms a frame"],
        [[name, *(f"{value:.3f}" for value in row[:-1]), f"{row[-1]:.0f}"] for name, row in rows.items()],
    )


def speed(frames: int = TIMED_FRAMES) -> None:
    clip, rows = open_clip(data_root() / "video/train/dance-twirl.mp4"), []
    for count, quality in ((1, "fast"), (5, "fast"), (1, "fine")):
        cuts = fg.track(clip, FIVE[:count], quality=quality)
        deque(islice(cuts, 2), 0)  # These load the networks.
        wall, cpu = time.perf_counter(), time.process_time()
        deque(islice(cuts, frames), 0)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        rows.append([count, quality, f"{frames / wall:.1f}", f"{1000 * cpu / frames:.0f}"])
    print_table(["objects", "quality", "frames a second", "CPU ms a frame"], rows)


def reported() -> None:
    """J&F and flicker on the evaluation clips."""
    accuracy("eval", "fast")


def tuning() -> None:
    """The same on the training clips."""
    accuracy("train", "fast")


if __name__ == "__main__":
    run(__doc__, reported, tuning, speed)
