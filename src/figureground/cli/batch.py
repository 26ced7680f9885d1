"""`figureground cut` from start to end: plan the outputs, cut each photo, and say what happened."""

import json
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import click
import numpy as np

from figureground import images
from figureground.cli import planning
from figureground.cli.cutting import Options, Report
from figureground.cli.naming import KINDS, Names, Request, Stamp, is_file_name, stem_of
from figureground.cli.output import progress_bar, tell
from figureground.cli.planning import Source
from figureground.core.arrays import RGB
from figureground.core.errors import InputError
from figureground.core.files import write_atomically
from figureground.core.parallel import parallel_map
from figureground.finishing import overview

Places = dict[str, Path | None]
"""For each kind of output: its file, its folder, or None for beside the photo."""


def _plan(
    sources: list[Source], places: Places, names: Names, options: Options, suffix: str, batch: bool
) -> list[list[Request]]:
    """The requests of each photo, with every output named."""
    given = {kind: names.claim(place) for kind, place in places.items() if place and is_file_name(place, kind, batch)}
    plan, keys = [], {source.key for source in sources}
    for source in sources:
        folders = {kind: place or source.path.parent for kind, place in places.items() if kind not in given}
        plan.append(requests := list[Request]())
        for index in range(count := len(source.box_keys)):
            recipes = {kind: options.recipe(kind, source, index) for kind in folders}
            stem = stem_of(source.path, index + 1 if count > 1 else None)
            requests.append(Request(source.path, source.key, stem, recipes, dict(given)))
            names.derive(requests[-1], folders, suffix, keys)
    return plan


def _first_file(report: Report) -> Path:
    return Path(next(report[kind] for kind in KINDS if kind in report))


def _announce(report: Report, batch: bool) -> None:
    photo = report["photo"]
    if "error" in report:
        tell(f"failed: {report['error']}" if photo in report["error"] else f"failed: {photo}: {report['error']}")
    elif not report["area"]:
        tell(f"{photo}: nothing was found; the mask is empty")
    elif report["outline_doubtful"]:
        tell(f"{photo}: worth a look; its outline is doubtful, and its confidence is {report['confidence']:.2f}")
    elif batch and report["doubtful"]:
        tell(f"{photo}: worth a look; its confidence is {report['confidence']:.2f}")


def _write_sheet(path: Path, reports: list[Report], crop: bool) -> None:
    """It shows the files as they are on disk, so it covers the cuts of earlier runs too. A failure is an empty tile."""
    ratings = [
        overview.Rating(False, 0, f"failed: {Path(report['photo']).name}")
        if "error" in report
        else overview.Rating(
            not report["doubtful"], report["confidence"], _first_file(report).stem.removesuffix("-cutout")
        )
        for report in reports
    ]

    def tile(index: int) -> tuple[overview.Rating, RGB]:
        picture = images.open(np.zeros((1, 1, 4), np.uint8))
        if "error" not in reports[index]:
            with suppress(InputError):
                picture = images.open(_first_file(reports[index]))
        return ratings[index], overview.tile_of(picture, crop)

    shown = overview.worst_first(ratings)
    sheet = overview.arrange(list(parallel_map(tile, shown)))
    write_atomically(path, images.encode(sheet, images.format_of(path), comment=Stamp("", "", {}).comment()))
    tell(f"Wrote {path}, which shows {'all' if len(shown) == len(reports) else f'the {len(shown)} least sure'} cuts.")


def _summary(reports: list[Report], places: Places, batch: bool) -> str:
    made, skipped = (sum(report.get("skipped") is value for report in reports) for value in (False, True))
    if not batch:
        files = ", ".join(reports[0][kind] for kind in places)
        verb, advice = ("Wrote", "") if made else ("Skipped", " It is already done; --overwrite cuts it again.")
        return f"{verb} {files} (confidence {reports[0]['confidence']:.2f}).{advice}"
    where = ", ".join(dict.fromkeys(f"in {place}" if place else "beside the photos" for place in places.values()))
    done = f" Skipped {skipped} that were already done; --overwrite cuts them again." if skipped else ""
    return f"Made {made} of {len(reports)} cuts, {where}.{done}"


def run(paths: Sequence[Path], *, boxes: Sequence[str], table: Path | None, sheet: Path | None, **chosen: Any) -> int:
    if boxes and table:
        raise InputError("give --box or --boxes, not both")
    options = Options.parse(chosen)
    places: Places = {kind: chosen[kind] for kind in KINDS if chosen[kind]} or {"output": None}
    others = [*options.files, *filter(None, [table])]
    sources = planning.find_sources(paths, [*others, *filter(None, places.values())])
    unmatched = planning.add_listed_boxes(sources, table) if table else []
    if not table:
        planning.add_typed_boxes(sources, boxes)
    batch = [source.path for source in sources] != list(paths) or [len(each.box_keys) for each in sources] != [1]
    names = Names([*(source.path for source in sources), *others], options.overwrite)
    if sheet:
        images.format_of(names.claim(sheet).path)
    plan = _plan(sources, places, names, options, chosen["suffix"], batch)

    reports: list[Report] = []
    with progress_bar("photos") if batch else nullcontext(lambda done, total: None) as advance:
        results = parallel_map(lambda job: options.cut_photo(*job), zip(sources, plan, strict=True))
        for done, (requests, own) in enumerate(zip(plan, results, strict=True), 1):
            if not batch and "error" in own[0]:
                raise InputError(own[0]["error"])
            for request, report in zip(requests, own, strict=False):
                if request.in_the_way and report.get("skipped") is False:
                    tell(f"{request.photo}: wrote {_first_file(report)}, since {request.in_the_way} is another file")
            for report in own:
                _announce(report, batch)
            reports += own
            advance(done, len(plan))
    for name, cause in unmatched:
        reports.append({"photo": name, "error": cause})
        _announce(reports[-1], batch)
    if sheet:
        _write_sheet(sheet, reports, overview.is_unframed(options.style))
    if chosen["as_json"]:
        click.echo(json.dumps(reports if batch else reports[0]))
    if batch or not chosen["as_json"]:
        tell(_summary(reports, places, batch))
    return int(any("error" in report for report in reports))
