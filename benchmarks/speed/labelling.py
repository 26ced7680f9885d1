"""`figureground label` from start to exit."""

import json
import os
import tempfile
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from PIL import Image

from benchmarks.peers import Sam
from benchmarks.report import mean_interval, print_table, run, timed
from benchmarks.scoring import box_with_slack, by_photo
from benchmarks.speed.cuts import process
from figureground.core.mask_codecs import coco_runs, from_runs
from figureground.core.parallel import available_cores, parallel_map
from figureground.evaluation import grabcut
from training.data.sets import Example, examples

BOXES = 1076  # The set, twice.
GRABCUT_ONE_IN, SAM_ONE_IN = 20, 20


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


def throughput(folder: Path, count: int) -> None:
    rows, table = write_coco(source := folder / "boxes.json", count), []
    for quality, cores in (("fine", available_cores()), ("fast", available_cores()), ("fast", 1)):
        out = folder / str(len(table))
        with patch.dict(os.environ, FIGUREGROUND_THREADS=str(cores), OPENCV_FOR_THREADS_NUM=str(cores)):
            time, megabytes = process("-m", "figureground", "label", source, "-o", out, "--quality", quality)
        written = [each["segmentation"] for each in json.loads((out / "annotations.json").read_text())["annotations"]]
        masks = (from_runs(coco_runs(each["counts"]), each["size"][::-1]).T for each in written)
        scores = [row.score(mask)[0] for row, mask in zip(rows, masks, strict=True)]
        table.append([quality, cores, f"{1000 * count / time:.1f}", mean_interval(scores), f"{megabytes:.0f}"])
    print_table(["quality", "cores", "boxes a second", "mean F", "peak MB"], table)


def peers() -> None:
    rows = examples("eval/coco")
    masks, time = timed(lambda: list(parallel_map(lambda row: grabcut(row.rgb(), row.box), rows[::GRABCUT_ONE_IN])))
    rates = {"grabCut": 1000 * len(masks) / time}
    sam, sample = Sam(), by_photo(rows)[::SAM_ONE_IN]
    encoded, encoding = timed(lambda: [sam.encode(group[0].rgb()) for group in sample])
    masks, decoding = timed(
        lambda: [sam.cut(each, row.box) for each, group in zip(encoded, sample, strict=True) for row in group]
    )
    rates["SAM 2.1 tiny"] = 1000 / (encoding / len(sample) * len(by_photo(rows)) / len(rows) + decoding / len(masks))
    print_table(["a loop over", "boxes a second"], [[name, f"{rate:.2f}"] for name, rate in rates.items()])


def ours(limit: int = BOXES) -> None:
    """Boxes a second, for each quality."""
    with tempfile.TemporaryDirectory() as name:
        throughput(Path(name), limit)


if __name__ == "__main__":
    run(__doc__, ours, peers)
