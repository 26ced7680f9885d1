"""A job's store at 100,000 photos, without the network."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

import figureground as fg
from benchmarks.report import print_table, run, timed
from figureground import images
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.dataset import Edit, Job, storage
from figureground.dataset.formats.common import OutputOptions
from figureground.dataset.jobs.job import add_output, open_database, sync
from figureground.dataset.reading import read_dataset
from figureground.dataset.store.database import JOB_FILE
from figureground.dataset.store.results import NewMask, PhotoResult, store_result
from figureground.dataset.store.rows import Picture, pack_mask
from figureground.dataset.store.tables import Tables

PHOTOS, LABELS, REPEATS = 100_000, 20, 15
DISC = Instance(Box(10, 10, 110, 110), np.hypot(*np.indices((100, 100)) - 50) < 48)


def build(folder: Path, photos: int) -> Job:
    """A finished job with a box on each photo. All its photos are one file, and all its masks one disc."""
    data = images.encode(np.zeros((120, 160, 3), np.uint8))
    (folder / "photo.png").write_bytes(data)
    records = {
        "categories": [{"id": n, "name": f"class {n}"} for n in range(LABELS)],
        "images": [{"id": n, "file_name": "photo.png"} for n in range(photos)],
        "annotations": [
            {"id": n, "image_id": n, "category_id": n % LABELS, "bbox": [10, 10, 100, 100]} for n in range(photos)
        ],
    }
    (source := folder / "boxes.json").write_text(json.dumps(records))
    database = open_database(str(folder / "out"), JOB_FILE)
    sync(database, read_dataset(str(source)), str(source))
    read = PhotoResult(0, storage.signature(str(folder / "photo.png")), Picture.of(data, fg.open(data)))
    packed, confidences = pack_mask(DISC), np.random.default_rng(0).beta(8, 2, photos).round(4).tolist()

    def fill(tables: Tables) -> None:
        add_output(tables, OutputOptions())
        for key, confidence in enumerate(confidences, 1):
            store_result(tables, replace(read, photo=key, masks=[NewMask(key, packed, confidence, False)]), Counter())

    database.write(fill)
    return Job.open(folder / "out")


def operations(job: Job, photos: int) -> dict[str, Callable[[], object]]:
    keys, actions = count(1), []

    def edit() -> None:
        [annotation] = job.photo(next(keys)).annotations
        actions.append(job.apply([Edit(annotation=annotation.key, version=annotation.version, instance=DISC)]).action)

    def approve() -> None:
        rows = job.annotations(state="unreviewed").rows
        job.apply([Edit(annotation=row.key, version=row.version, approved=True) for row in rows])

    return {
        "open the job": lambda: Job.open(job.folder),
        "open a photo": lambda: job.photo(photos // 2),
        "open a photo and save a mask": edit,
        "take an edit back": lambda: job.undo(actions.pop()),
        "list and approve 100 masks": approve,
        "the last page of photos": lambda: job.photos(photos - 100),
        "a page of the least sure masks": lambda: job.annotations(photos // 2),
        "search for a name that all have": lambda: job.photos(search="photo"),
        "photos by label and confidence": lambda: job.photos(label="class 3", max_confidence=0.7),
        "photos with unreviewed masks": lambda: job.photos(state="unreviewed"),
        "a photo's place among those": lambda: job.offset_of(photos, state="unreviewed"),
        "counts by state": job.counts,
    }


def store(limit: int = PHOTOS) -> None:
    """Edits, queries and publishing."""
    with tempfile.TemporaryDirectory() as name:
        job, building = timed(lambda: build(Path(name).resolve(), limit))
        rows = [["store the annotations and masks", f"{building:.0f}", ""]]
        for what, operation in operations(job, limit).items():
            times = [timed(operation)[1] for _ in range(REPEATS)]
            rows.append([what, f"{np.median(times):.1f}", f"{max(times):.1f}"])
        for what in ("write COCO", "write it again"):
            rows.append([what, f"{timed(job.publish)[1]:.0f}", ""])
        print_table([f"at {limit:,} photos", "median ms", "slowest ms"], rows)


if __name__ == "__main__":
    run(__doc__, store)
