"""`figureground track`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from figureground.cli import options
from figureground.cli.output import progress_bar, tell
from figureground.core.choices import QUALITIES
from figureground.core.errors import InputError, needs_extra
from figureground.core.files import check_not_input

if TYPE_CHECKING:
    from figureground.core.instance import Instance

DATASETS = "davis", "mots", "cvat", "coco", "yolo"
VIDEOS = {"overlay": (".mp4",), "cutout": (".webm", ".mov")}


def _corrections(values: tuple[str, ...], count: int) -> dict[int, dict[int, str | None]]:
    corrections: dict[int, dict[int, str | None]] = {}
    for value in values:
        frame, number, box = [*value.split(":", 2), "", ""][:3]
        if not (frame.isdecimal() and number.isdecimal() and box):
            raise InputError(f"a correction is FRAME:OBJECT:X0,Y0,X1,Y1 or FRAME:OBJECT:hidden, not {value!r}")
        if not 1 <= int(number) <= count:
            raise InputError(f"the correction {value} is for object {number}, but the boxes are 1 to {count}")
        corrections.setdefault(int(frame), {})[int(number) - 1] = None if box == "hidden" else box
    return corrections


def _destination(output: Path, to: str | None) -> tuple[str, Path, Path]:
    """The format, the file or folder to write, and the checkpoint."""
    named = next((kind for kind, suffixes in VIDEOS.items() if output.suffix.lower() in suffixes), None)
    if named and to not in (None, named):
        raise InputError(f"{output.name} names a video of the kind {named}; for --to {to}, name a folder")
    if named:
        return named, output, output.with_name(f".{output.name}.tracks")
    if output.is_file() or output.suffix.lower() in (".mkv", ".avi", ".gif", ".m4v"):
        raise InputError(f"cannot write {output}: name a folder, or a video that ends in .mp4, .webm or .mov")
    to = to or DATASETS[0]
    return to, output / f"{to}{VIDEOS[to][0]}" if to in VIDEOS else output, output / ".tracks"


@click.command()
@click.argument("video", type=options.PATH)
@click.option("--box", "boxes", multiple=True, required=True, metavar=options.BOX, help="An object; repeat for more.")
@click.option("--label", "labels", multiple=True, metavar="NAME", help="The class of each box, or one for all.")
@click.option("--frame", type=int, default=0, help="The frame that the boxes are on, from 0.")
@click.option(
    "--correct",
    "corrections",
    multiple=True,
    metavar="FRAME:OBJECT:BOX",
    help="A new box, or the word hidden, for an object, from 1. Tracking goes on from there.",
)
@click.option("-o", "--output", required=True, type=options.PATH, help="A folder, or an .mp4, .webm or .mov file.")
@click.option("--to", type=click.Choice([*DATASETS, *VIDEOS]), help="For a folder.  [default: davis, a PNG a frame]")
@click.option("--tolerance", type=click.FloatRange(0), metavar="PIXELS", help="Of polygons, as for label.")
@click.option("--fps", type=float, default=25, show_default=True, help="The frames a second of a folder.")
@click.option("--overwrite", is_flag=True, help="Replace a video that exists.")
@options.method
@click.option("--quality", type=click.Choice(QUALITIES), default="fast", help="fast, the default; or fine outlines.")
@options.model
def track(
    video: Path,
    boxes: tuple[str, ...],
    labels: tuple[str, ...],
    frame: int,
    corrections: tuple[str, ...],
    output: Path,
    to: str | None,
    tolerance: float | None,
    fps: float,
    overwrite: bool,
    method: str | None,
    **chosen: Any,
) -> None:
    """Follow objects through a video or a folder of frames. Run it again to resume, or to add a correction.

    An .mp4 output shows the objects tinted; .webm and .mov hold them alone, with transparency.
    """
    from figureground.cutting.segmenter import make_segmenter
    from figureground.dataset.output.tracks import check_folder, write_tracks
    from figureground.tracking import open_clip
    from figureground.tracking.api import plan_run
    from figureground.tracking.checkpoint import open_checkpoint

    if len(labels) not in (0, 1, len(boxes)):
        raise InputError(f"give one --label, or one for each of the {len(boxes)} boxes, not {len(labels)}")
    (to, target, saved), clip = _destination(output, to), open_clip(video, fps=fps)
    to = "cvat-video" if to == "cvat" else to
    if to in VIDEOS:
        with needs_extra("video"):
            from figureground.tracking import videos
        check_not_input(target, clip.files)
        if target.exists() and not overwrite:
            raise InputError(f"{target} exists; pass --overwrite to replace it")
    else:
        check_folder(target, to)
    segmenter = make_segmenter(method or "network", **chosen)
    run = plan_run(clip, segmenter, boxes, frame, _corrections(corrections, len(boxes)))
    run = run.labelled(labels * len(boxes) if len(labels) == 1 else labels) if labels else run
    visible = [0] * len(boxes)
    with open_checkpoint(saved) as checkpoint:
        with progress_bar("frames") as advance:
            for _ in run.steps(checkpoint, advance):
                pass
        with progress_bar("frames written") as advance:

            def masks() -> Iterator[list["Instance"]]:
                for number in range(len(clip)):
                    instances = run.instances(number, checkpoint)
                    visible[:] = [count + bool(each.area) for count, each in zip(visible, instances, strict=True)]
                    advance(number + 1, len(clip))
                    yield instances

            if to == "overlay":
                videos.write_overlay(clip, masks(), target)
            elif to == "cutout":
                videos.write_cutout(clip, masks(), target, segmenter)
            else:
                for copy in write_tracks(clip, masks(), target, to=to, tolerance=tolerance).copies:
                    tell(f"A file that had been edited is kept as {copy}")
    if target == output and to in VIDEOS:
        saved.unlink()
    for number, (count, known) in enumerate(zip(visible, run.objects, strict=True), 1):
        cause = "" if known.box else "; its box is empty or off the frame"
        tell(f"Object {number} is in sight in {count:,} of {len(clip):,} frames{cause}.")
    tell(f"Wrote {target}.")
