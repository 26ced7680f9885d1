"""Each dataset reader and writer, beside its floor. Run as `python -m benchmarks.speed.formats`."""

import csv
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import fromstring

from figureground.dataset.worker import WRITERS

import figureground as fg
from benchmarks.report import print_table, timed
from benchmarks.scoring import box_with_slack, by_photo
from benchmarks.speed.labelling import write_coco
from figureground.core.parallel import parallel_map
from figureground.dataset.reading import read_dataset
from tests.dataset import samples

PHOTOS, WRITTEN_BOXES = (1000, 10_000), 300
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
    groups = by_photo(write_coco(source := folder / "boxes.json", WRITTEN_BOXES))
    jobs = [(group[0].image, [box_with_slack(row, 0) for row in group]) for group in groups]
    fg.cut_many(fg.sample(), [(0, 0, 400, 400)] * 8)
    times = {"floor: the cuts alone": timed(lambda: list(parallel_map(lambda job: len(fg.cut_many(*job)), jobs)))[1]}
    times |= {to: timed(lambda to=to: fg.label(source, folder / to, to=to))[1] for to in WRITERS}
    print_table(["labelling to", "ms a box"], [[to, f"{time / WRITTEN_BOXES:.1f}"] for to, time in times.items()])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        readers(Path(name))
        writers(Path(name))
