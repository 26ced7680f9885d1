"""The whole of the served dataset, written into a new folder beside it."""

import math
import posixpath
from itertools import count

from figureground.core.errors import InputError
from figureground.core.text import one_line, safe_name, unique_name
from figureground.dataset import storage
from figureground.server.clips import CLIP_FORMATS, ServedClip
from figureground.server.dataset_schemas import DatasetExport
from figureground.server.exporting import picture
from figureground.server.pacing import Budget
from figureground.server.review import Review
from figureground.server.tasks import Progress


def _new_folder(beside: str, format: str) -> str:
    names = (f"{beside.rstrip('/')}-{format}{f'-{number}' if number > 1 else ''}" for number in count(1))
    return next(name for name in names if not storage.exists(name))


def _write_cutouts(review: Review, out: str, wanted: DatasetExport, progress: Progress) -> list[str]:
    """A picture of each photo's objects together, under the photo's own path."""
    page = review.job.photos(limit=review.job.counts()["photos"])
    rows, taken, problems = [row for row in page.rows if row.annotations], set[str](), []
    for done, row in enumerate(rows):
        progress(done, len(rows))
        try:
            upload = review.upload(row.key)
            recipes = [
                review.recipe(row.key, each, upload.photo.frame) for each in review.job.photo(row.key).annotations
            ]
            cuts = review.cuts.cuts(upload, recipes, soft=not wanted.hard, budget=Budget(math.inf))
            instances = [cut.instance for cut in cuts]
            data = picture(upload.photo, instances, wanted, review.uploads)
        except InputError as error:
            problems.append(one_line(f"{row.name}: {error}"))
            continue
        stem = "/".join(map(safe_name, posixpath.splitext(row.name)[0].split("/")))
        storage.write(f"{out}/{unique_name(stem, taken)}.png", [data])
    skipped = [f"{page.total - len(rows)} photos have no objects."] if len(rows) < page.total else []
    return [f"{len(rows) - len(problems)} pictures.", *skipped, *problems]


def export_dataset(
    review: Review, location: str, clip: ServedClip | None, wanted: DatasetExport, progress: Progress
) -> list[str]:
    """Write it, and give the lines of a report."""
    out = _new_folder(posixpath.splitext(location)[0] if clip else location, wanted.format)
    if wanted.format == "cutouts":
        lines = _write_cutouts(review, out, wanted, progress)
    elif clip and wanted.format in CLIP_FORMATS:
        lines = clip.export(review.job, out, wanted.format, progress)
    else:
        lines = review.job.export(out, to=wanted.format, progress=progress).lines()
    return [one_line(f"Exported to {out}"), *lines]
