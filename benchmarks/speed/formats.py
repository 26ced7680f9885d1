"""Readers, writers and polygons."""

import csv
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import fromstring

import cv2
import numpy as np
from pycocotools import mask as coco_masks

import figureground as fg
from benchmarks.report import print_table, run, timed
from benchmarks.speed.labelling import write_coco
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.mask_codecs import to_polygons
from figureground.core.metrics import iou
from figureground.dataset import Job
from figureground.dataset.reading import read_dataset
from tests.dataset import samples
from training.data.sets import examples

PHOTOS, WRITTEN_BOXES = (500, 5000), 200
WRITERS = ("coco", "yolo", "labelme", "cvat", "png")
PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".xml": fromstring,
    ".csv": lambda text: list(csv.reader(text.splitlines())),
}


def _repeated(format: str, count: int) -> dict[str, str]:
    """The tests' sample of a format, with its photo and box repeated under new names."""
    files = samples.FILES[format]
    *_, (path, text) = files.items()
    if format == "coco":
        photo, box = samples.COCO["images"][0], samples.COCO["annotations"][0]
        photos = [photo | {"id": n, "file_name": f"{n}.png"} for n in range(count)]
        boxes = [box | {"id": n, "image_id": n} for n in range(count)]
        return {path: json.dumps(samples.COCO | {"images": photos, "annotations": boxes})}
    if format == "label_studio":
        return {path: json.dumps([json.loads(text.replace("a.png", f"{n}.png"))[0] | {"id": n} for n in range(count)])}
    if format in ("csv", "cvat"):
        head, body = text.removesuffix(end := "</annotations>" * (format == "cvat")).split("\n", 1)
        return {path: f"{head}\n{''.join(body.replace('a.png', f'{n}.png') for n in range(count))}{end}"}
    own = {path.replace("a.", f"{n}."): text.replace("a.png", f"{n}.png") for n in range(count)}
    return {name: each for name, each in files.items() if name != path} | own


def _reading(folder: Path, format: str, count: int) -> tuple[float, float]:
    """Microseconds for a photo: ours, and those of only reading and parsing its files."""
    files = _repeated(format, count)
    samples.write(folder, files | {f"images/{n}.png": b"" for n in range(count * (format == "yolo"))}, ())
    dataset, ours = timed(lambda: read_dataset(str(folder)))
    assert sum(len(item.shapes) for item in dataset.items) == count
    floor = timed(lambda: [PARSERS.get(Path(name).suffix, str.split)((folder / name).read_text()) for name in files])[1]
    return 1000 * ours / count, 1000 * floor / count


def readers(folder: Path) -> None:
    rows = []
    for format in samples.FILES:
        (few, _), (many, floor) = (_reading(folder / f"{format}-{count}", format, count) for count in PHOTOS)
        rows.append([format, *(f"{time:.0f}" for time in (few, many, floor))])
    print_table(["reading, µs a photo", *(f"{count:,} photos" for count in PHOTOS), "floor: parsing alone"], rows)


def writers(folder: Path) -> None:
    write_coco(source := folder / "boxes.json", WRITTEN_BOXES)
    fg.label(source, folder / "job", quality="fast")
    job = Job.open(folder / "job")
    times = {to: timed(lambda to=to: job.export(folder / to, to))[1] for to in WRITERS}
    print_table(
        ["writing, with the report", "ms a box"], [[to, f"{time / WRITTEN_BOXES:.1f}"] for to, time in times.items()]
    )


def _as_read(instance: Instance, tolerance: float | None, to: str) -> tuple[int, float]:
    """The number of points, and their IoU with the mask: filled by pycocotools, or by OpenCV as in Ultralytics."""
    frame = Box(0, 0, instance.extent.x1 + 1, instance.extent.y1 + 1)
    rings = to_polygons(instance, tolerance, through_centres=to == "yolo", single=to == "yolo")
    if to == "yolo":
        drawn = cv2.fillPoly(np.zeros(frame.shape, np.uint8), [rings[0].astype(np.int32)], 1)
    else:
        drawn = coco_masks.decode(
            coco_masks.merge(coco_masks.frPyObjects([r.ravel().tolist() for r in rings], *frame.shape))
        )
    return sum(map(len, rings)), iou(drawn > 0, instance.on(frame))


def polygons() -> None:
    masks = [row.truth()[0] for row in examples("eval/coco")]
    instances, rows = [Instance.trimmed(mask, Box.of(mask.shape)) for mask in masks], []
    for to in ("coco", "yolo"):
        for name, tolerance in (("0", 0), ("default", None), ("1", 1)):
            points, overlaps = np.transpose([_as_read(instance, tolerance, to) for instance in instances])
            figures = (
                f"{np.median(points):.0f}",
                f"{points.max():.0f}",
                f"{overlaps.mean():.3f}",
                f"{overlaps.min():.3f}",
            )
            rows.append([to, name, *figures, np.count_nonzero(overlaps <= 0.98)])
    print_table(
        ["format", "tolerance", "median points", "most", "mean IoU", "lowest", f"of {len(masks)}, at or under 0.98"],
        rows,
    )


def files() -> None:
    """The time to read and to write each format."""
    with tempfile.TemporaryDirectory() as name:
        readers(Path(name))
        writers(Path(name))


if __name__ == "__main__":
    run(__doc__, polygons, files)
