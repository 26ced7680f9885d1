"""The work of `figureground cut`."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

from figureground import images
from figureground.cli import planning
from figureground.cli.output import describe, progress_bar, tell
from figureground.cli.planning import Order
from figureground.core.errors import InputError
from figureground.core.geometry import BoxLike, parse_numbers
from figureground.core.parallel import parallel_map
from figureground.cutting import Cut, cut
from figureground.cutting.result import hypothesis_sheet
from figureground.finishing import Style, check_style
from figureground.images import Photo
from figureground.images.drawing import highlighted

Report = dict[str, Any]
SIDES = ("inside", "outside")
DOUBTFUL = 0.7  # In a batch, cuts with less confidence are named.


def _hint(text: str) -> Any:
    """A point as typed, or the bright, opaque pixels of a scribble file."""
    if not images.is_photo_name(text):
        return parse_numbers(text, "X,Y", "a hint that is no picture file")
    scribble = images.open(text)
    if scribble.opacity is not None:
        return scribble.opacity > np.iinfo(scribble.opacity.dtype).max // 2
    brightness = scribble.rgb.max(axis=2)
    return brightness > brightness.max() // 2


def _picture(kind: str, first: Cut, picked: Cut) -> Any:
    if kind == "mask":
        return picked.mask
    if kind == "explain":
        from figureground.cutting.adaptive.explain import explain

        return explain(picked)
    return highlighted(picked.photo.rgb, picked.mask) if kind == "overlay" else hypothesis_sheet(first.hypotheses)


@dataclass(frozen=True)
class Cutter:
    """The options that hold for every cut of one command."""

    arguments: dict[str, Any]
    style: Style
    hard: bool
    pick: int

    def one(self, photo: Photo, order: Order) -> Report:
        box: Any = np.multiply(order.box, photo.frame[2:] * 2) if order.relative else order.box  # type: ignore[arg-type]
        first = cut(photo, box, **self.arguments)
        if not (picked := first.hypotheses[self.pick - 1 : self.pick]):
            raise InputError(f"cannot pick {self.pick}: there are {len(first.hypotheses)} hypotheses")
        result = picked[0]
        for kind, path in order.targets.items():
            if kind == "output":
                result.save(path, hard=self.hard, **self.style)
            else:
                images.save(_picture(kind, first, result), path)
        facts: Report = {"size": photo.frame[2:], "box": result.box, "bounds": result.bounds, "area": result.area}
        facts |= {"confidence": round(result.confidence, 4), "origin": result.origin}
        return facts | {kind: str(path) for kind, path in order.targets.items()}

    def tolerantly(self, job: tuple[Path, list[Order]]) -> list[Report]:
        """A report for each order of one photo, which holds the error if it failed."""
        path, orders = job
        reports, photo = [], None
        for order in orders:
            try:
                photo = photo or images.open(path)
                reports.append({"photo": str(path)} | self.one(photo, order))
            except (InputError, OSError, MemoryError) as error:
                reports.append({"photo": str(path), "error": describe(error)})
        return reports or [{"photo": str(path), "error": "the CSV file has no box for it"}]


def _announce(report: Report, batch: bool) -> None:
    if "error" in report:
        tell(
            f"failed: {report['error']}"
            if report["photo"] in report["error"]
            else f"failed: {report['photo']}: {report['error']}"
        )
    elif not report["area"]:
        tell(f"{report['photo']}: nothing was found; the mask is empty")
    elif batch and report["confidence"] < DOUBTFUL:
        tell(f"{report['photo']}: worth a look; its confidence is {report['confidence']:.2f}")


def run(paths: Sequence[Path], *, boxes: Sequence[str], table: Path | None, as_json: bool, **chosen: Any) -> int:
    if boxes and table:
        raise InputError("give --box or --boxes, not both")
    for box in boxes:
        parse_numbers(box, "X0,Y0,X1,Y1", "a box")
    sides, colours = ([text for text in chosen["background"] if (text in SIDES) == side] for side in (True, False))
    style = Style(
        background=colours[-1] if colours else None,
        crop=chosen["crop"],
        canvas=chosen["canvas"],
        padding=chosen["padding"],
    )
    check_style(**style)
    arguments = {
        "method": chosen["method"],
        "select": chosen["select"],
        "background": sides[-1] if sides else "outside",
    }
    arguments |= {name: [_hint(text) for text in chosen[name]] for name in ("keep", "drop")}
    cutter = Cutter(arguments, style, chosen["hard"], chosen["pick"])

    photos = planning.find_photos(paths)
    same: list[BoxLike | None] = list(boxes) or [None]
    wanted, relative = planning.boxes_from(table, photos) if table else (dict.fromkeys(photos, same), False)
    batch = photos != list(paths) or len(photos) > 1 or len(wanted[photos[0]]) != 1
    places = {kind: chosen[kind] for kind in planning.KINDS if chosen[kind]} or {"output": None}
    orders = planning.plan(wanted, places, suffix=chosen["suffix"], batch=batch, relative=relative)
    planning.check_targets(orders, [*photos, *filter(None, [table]), *map(Path, chosen["keep"] + chosen["drop"])])

    reports: list[Report] = []
    with progress_bar("photos") if batch else nullcontext(lambda done, total: None) as advance:
        each = parallel_map if len(photos) > 1 else map
        for done, own in enumerate(each(cutter.tolerantly, orders.items()), 1):
            if not batch and "error" in own[0]:
                raise InputError(own[0]["error"])
            for report in own:
                _announce(report, batch)
            reports += own
            advance(done, len(orders))
    if as_json:
        click.echo(json.dumps(reports if batch else reports[0]))
    elif not batch:
        written = ", ".join(str(path) for path in orders[photos[0]][0].targets.values())
        tell(f"Wrote {written} (confidence {reports[0]['confidence']:.2f}).")
    failed = sum("error" in report for report in reports)
    if batch:
        where = ", ".join(dict.fromkeys(f"in {place}" if place else "beside the photos" for place in places.values()))
        tell(f"Made {len(reports) - failed} of {len(reports)} cuts, {where}.")
    return int(failed > 0)
