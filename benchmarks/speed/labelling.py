"""`figureground label` beside loops over grabCut and SAM. Run as `python -m benchmarks.speed.labelling [--scaling]`."""

import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from PIL import Image

import figureground as fg
from benchmarks.peers import Sam, grabcut
from benchmarks.report import mean_interval, print_table, timed
from benchmarks.scoring import box_with_slack, by_photo
from benchmarks.speed.cuts import process
from figureground.core.mask_codecs import coco_runs, from_runs
from figureground.core.parallel import available_cores
from training.data.sets import Example, examples

BOXES, ONE_CORE_BOXES = 5000, 1076
GRABCUT_ONE_IN, SAM_ONE_IN = 12, 12
SCALING_BOXES = 10_000, 100_000
# Runs the command with a network that costs nothing, which leaves all that could grow with the dataset.
WITHOUT_NETWORK = """
import numpy as np
from figureground import cli, models
disc = np.float32(np.hypot(*np.indices((160, 160)) - 80) < 55)
answer = np.tile(disc, (1, 3, 1, 1)), np.full((1, 3), 0.9)
models.run = lambda name, planes: answer if name == "cutter" else [planes[:, 3:]]
cli.main()
"""
ONLY_PARSING = "import sys; from figureground.dataset.reading import read_dataset; read_dataset(sys.argv[1])"


def write_coco(path: Path, count: int) -> list[Example]:
    """The coco set with tight boxes, repeated to `count` boxes; gives each annotation's row."""
    groups = [
        (rows, Image.open(rows[0].image).size, [box_with_slack(row, 0) for row in rows])
        for rows in by_photo(examples("eval/coco"))
    ]
    boxes = list(
        islice(
            ((n, *pair) for n, (rows, _, tight) in enumerate(cycle(groups)) for pair in zip(rows, tight, strict=True)),
            count,
        )
    )
    photos = [
        {"id": n, "file_name": str(rows[0].image.resolve()), "width": size[0], "height": size[1]}
        for n, (rows, size, _) in enumerate(islice(cycle(groups), boxes[-1][0] + 1))
    ]
    records = [
        {"id": i, "image_id": n, "category_id": 1, "bbox": [*box[:2], box.width, box.height]}
        for i, (n, _, box) in enumerate(boxes)
    ]
    path.write_text(json.dumps({"categories": [{"id": 1, "name": "object"}], "images": photos, "annotations": records}))
    return [row for _, row, _ in boxes]


def throughput(folder: Path) -> None:
    rates, rows = {}, examples("eval/coco")
    for name, count, cores in (
        ("figureground", BOXES, available_cores()),
        ("figureground, one core", ONE_CORE_BOXES, 1),
    ):
        write_coco(source := folder / f"{count}.json", count)
        with patch.dict(os.environ, FIGUREGROUND_THREADS=str(cores), OPENCV_FOR_THREADS_NUM=str(cores)):
            rates[name] = 1000 * count / process("-m", "figureground", "label", source, "-o", folder / str(count))[0]
    with ThreadPoolExecutor(available_cores()) as pool:
        masks, time = timed(lambda: list(pool.map(lambda row: grabcut(row.rgb(), row.box), rows[::GRABCUT_ONE_IN])))
    rates["grabCut loop"] = 1000 * len(masks) / time
    sam, sample = Sam(), by_photo(rows)[::SAM_ONE_IN]
    encoded, encoding = timed(lambda: [sam.encode(group[0].rgb()) for group in sample])
    masks, decoding = timed(
        lambda: [sam.cut(each, row.box) for each, group in zip(encoded, sample, strict=True) for row in group]
    )
    rates["SAM loop"] = 1000 / (encoding / len(sample) * len(by_photo(rows)) / len(rows) + decoding / len(masks))
    print_table(
        ["end to end", "boxes a second", "figureground's lead"],
        [[n, f"{r:.2f}", f"{rates['figureground'] / r:.2f}"] for n, r in rates.items()],
    )

    written = [
        each["segmentation"] for each in json.loads((folder / f"{BOXES}/annotations.json").read_text())["annotations"]
    ]
    labelled = [
        row.score(from_runs(coco_runs(r["counts"]), r["size"][::-1]).T)[0]
        for row, r in zip(rows, written, strict=False)
    ]
    library = [row.score(fg.cut(row.image, box_with_slack(row, 0)).mask)[0] for row in rows]
    print_table(["tight boxes", "mean F"], [["label", mean_interval(labelled)], ["cut", mean_interval(library)]])


def scaling(folder: Path) -> None:
    rows = []
    for count in SCALING_BOXES:
        write_coco(source := folder / f"{count}.json", count)
        time, megabytes = process("-c", WITHOUT_NETWORK, "label", source, "-o", folder / str(count))
        rows.append(
            [f"{count:,}", f"{time / count:.2f}", f"{megabytes:.0f}", f"{process('-c', ONLY_PARSING, source)[1]:.0f}"]
        )
    print_table(["boxes, network stubbed", "ms a box", "peak MB", "peak MB of parsing alone"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        (scaling if "--scaling" in sys.argv else throughput)(Path(name))
