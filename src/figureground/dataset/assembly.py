"""From a job's finished parts to the files that they share. Parts are streamed, so memory stays level."""

from collections import Counter
from collections.abc import Iterable

from figureground.dataset import review
from figureground.dataset.formats.common import category_fields
from figureground.dataset.model import Item, Json
from figureground.dataset.state import Job
from figureground.dataset.summary import Summary
from figureground.dataset.worker import WRITERS, run_part

OWNS = ("report.html", "review.csv")


def _write(job: Job, name: str, pieces: Iterable[str]) -> None:
    job.write(name, (piece.encode(errors="replace") for piece in pieces))


def summarise(job: Job) -> Summary:
    head, to = job.head, job.options.to
    summary = Summary(job.out, head.format, dropped=Counter(job.get("unread.json")))
    if to not in ("coco", head.format):
        summary.dropped["dataset fields"] += len(head.fields)
        summary.dropped["category fields"] += category_fields(head) * (to != "png")
    for record in job.records():
        summary.photos += 1
        summary.masks += len(record["masks"])
        summary.notes.update(record["notes"])
        summary.dropped.update(record["dropped"])
        if record["error"]:
            summary.failures.append((record["item"]["name"], record["error"]))
    return summary


def write_annotations(job: Job) -> None:
    for name, pieces in WRITERS[job.options.to].assemble(job.head, lambda: (r["entry"] for r in job.records())).items():
        _write(job, name, pieces)
    _write(job, "review.csv", review.table(job))


def assemble(job: Job) -> Summary:
    summary = summarise(job)
    write_annotations(job)
    _write(job, "report.html", review.report(job, summary))
    job.tidy()
    return summary


def save_correction(job: Job, entry: review.Entry, packed: Json) -> None:
    """Record a person's mask, and bring the output up to date with it."""
    index, records = entry.record["index"], job.part(entry.part)
    job.put(f"corrections/{index}.json", job.corrections(index) | {str(entry.number): packed})
    run_part(job, entry.part, records[0]["index"], [Item.from_json(record["item"]) for record in records])
    write_annotations(job)
