"""The work of `figureground cut` on one photo."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from figureground import finishing, images
from figureground.cli.naming import Request, Stamp, digest
from figureground.cli.output import describe
from figureground.cli.planning import Source, file_key
from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.files import write_atomically
from figureground.core.geometry import BoxLike, parse_numbers
from figureground.core.instance import Instance
from figureground.cutting import Cut, cut
from figureground.cutting.overlaps import resolve_overlaps
from figureground.cutting.result import hypothesis_sheet
from figureground.finishing import Style, check_style
from figureground.images import Photo
from figureground.images.drawing import highlighted

Report = dict[str, Any]
"""What --json prints of one cut."""
SIDES = ("inside", "outside")
FAILURES = InputError, OSError, MemoryError


def _hint(text: str) -> Any:
    return (
        images.read_mask(text)
        if images.is_photo_name(text)
        else parse_numbers(text, "X,Y", "a hint that is no picture file")
    )


def _picture(kind: str, first: Cut, picked: Cut) -> Array:
    if kind == "mask":
        return picked.mask
    if kind == "explain":
        from figureground.cutting.adaptive.explain import explain

        return explain(picked)
    return highlighted(picked.photo.rgb, picked.mask) if kind == "overlay" else hypothesis_sheet(first.hypotheses)


def _facts(result: Cut) -> Report:
    facts: Report = {"size": result.photo.frame[2:], "box": result.box, "bounds": result.bounds, "area": result.area}
    facts |= {"confidence": round(result.confidence, 4), "origin": result.origin, "notes": result.photo.notes}
    return facts | {"outline_doubtful": bool(result.outline_doubtful), "doubtful": bool(result.doubtful)}


def _report(request: Request, facts: Report) -> Report:
    paths = {kind: str(target.path) for kind, target in request.targets.items()}
    return {"photo": str(request.photo)} | facts | paths | {"skipped": request.done}


@dataclass(frozen=True)
class Options:
    """What holds for every cut of one command.

    Attributes
    ----------
    arguments : those of `cut`
    files : the scribbles and the background picture
    keys : digests of the options that bear on the mask, and of those that bear on the cut-out alone
    """

    arguments: dict[str, Any]
    style: Style
    hard: bool
    pick: int
    overwrite: bool
    files: list[Path]
    keys: tuple[str, str]

    @classmethod
    def parse(cls, chosen: dict[str, Any]) -> "Options":
        sides, behind = ([text for text in chosen["background"] if (text in SIDES) == side] for side in (True, False))
        style: Any = {name: chosen[name] for name in ("crop", "canvas", "padding", "fill", "outline", "outline_colour")}
        style["shadow"] = chosen["shadow"] if chosen["shadow_strength"] is None else chosen["shadow_strength"]
        style["background"] = behind[-1] if behind else None
        checked = check_style(**style)
        style_key, files = vars(checked).copy(), [Path(text) for text in chosen["keep"] + chosen["drop"]]
        files = [path for path in files if images.is_photo_name(path.name)]
        arguments = {name: chosen[name] for name in ("method", "quality", "model", "select", "keep", "drop")}
        arguments["background"] = sides[-1] if sides else "outside"
        mask_key = digest(arguments, chosen["pick"], *map(file_key, files))
        arguments |= {name: [_hint(text) for text in chosen[name]] for name in ("keep", "drop")}
        if isinstance(checked.background, Photo):
            files.append(Path(behind[-1]))
            style["background"], style_key["background"] = checked.background, file_key(files[-1])
        keys = mask_key, digest(style_key, chosen["hard"])
        return cls(arguments, style, chosen["hard"], chosen["pick"], chosen["overwrite"], files, keys)

    def recipe(self, kind: str, source: Source, index: int) -> str:
        """A digest of all that one output depends on."""
        return digest(kind, source.key, source.box_keys[index], *self.keys[: 1 + (kind == "output")])

    def _cuts(self, photo: Photo, boxes: list[BoxLike | None]) -> list[Cut | str]:
        """For each box its cut, or why there is none. Plain boxes inform each other, as in `cut_many`."""
        outcomes: list[Cut | str] = []
        for box in boxes:
            try:
                outcomes.append(cut(photo, box, **self.arguments))
            except FAILURES as error:
                outcomes.append(describe(error))
        cuts = {index: each for index, each in enumerate(outcomes) if isinstance(each, Cut)}
        if len(cuts) > 1 and self.arguments["background"] == "outside" and not self.arguments["keep"]:
            for index, result in zip(cuts, resolve_overlaps([each.result for each in cuts.values()]), strict=True):
                outcomes[index] = Cut(cuts[index].session, result)
        return outcomes

    def _write(self, request: Request, first: Cut) -> Report:
        if not (picked := first.hypotheses[self.pick - 1 : self.pick]):
            raise InputError(f"cannot pick {self.pick}: there are {len(first.hypotheses)} hypotheses")
        result, photo, facts = picked[0], first.photo, _facts(picked[0])
        for kind, target in request.targets.items():
            if target.done:
                continue
            format = images.format_of(target.path)
            comment = Stamp(request.photo_key, target.recipe, facts).comment() if target.recipe else ""
            if kind == "output":
                instance = Instance(result.box, result.box_mask) if self.hard else result.matted
                data = finishing.encode(photo, instance, format, comment=comment, **self.style)
            else:
                resolution = photo.resolution if kind in ("mask", "overlay") else None
                profile, picture = None if kind == "mask" else photo.profile, _picture(kind, first, result)
                data = images.encode(picture, format, profile=profile, resolution=resolution, comment=comment)
            write_atomically(target.path, data, overwrite=self.overwrite or not target.recipe)
        return _report(request, facts)

    def cut_photo(self, source: Source, requests: list[Request]) -> list[Report]:
        """A report for each request of one photo, which holds the error if it failed."""
        failure = {"photo": str(source.path)}
        outcomes: list[Cut | str] = [""] * len(requests)
        if not all(request.done for request in requests):
            try:
                photo = images.open(source.path)
                outcomes = self._cuts(photo, source.boxes(photo))
            except FAILURES as error:
                outcomes = [describe(error)] * len(requests)
        reports: list[Report] = []
        for request in requests:
            outcome, stamp = outcomes.pop(0), next(iter(request.targets.values())).done
            try:
                if stamp and request.done:
                    reports.append(_report(request, stamp.facts))
                else:
                    reports.append(
                        self._write(request, outcome) if isinstance(outcome, Cut) else failure | {"error": outcome}
                    )
            except FAILURES as error:
                reports.append(failure | {"error": describe(error)})
        return reports or [failure | {"error": "the annotations have no box for it"}]
