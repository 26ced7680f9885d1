"""`figureground label`."""

import json
from typing import Any

import click

from figureground.cli import options
from figureground.cli.output import progress_bar, tell
from figureground.cli.startup import preload_method
from figureground.core.parallel import single_threaded

GUESSES_SHOWN = 10


@click.command()
@click.argument("annotations")
@click.option("-o", "--output", required=True, metavar="OUT_DIR", help="The output folder or fsspec URL.")
@click.option("--images", metavar="DIR", help="The photos' folder or the video, if not near the annotations.")
@click.option(
    "--to",
    metavar="FORMAT",
    default="coco",
    help="coco, the default; yolo, labelme, cvat or png. For tracks, also cvat-video, mots or davis.",
)
@click.option("--polygons", is_flag=True, help="Write COCO polygons in place of run lengths.")
@click.option(
    "--tolerance",
    type=float,
    metavar="PIXELS",
    help="How far a polygon may stray from its mask; 0 is exact. By default, as far as keeps IoU above 0.98, up to 1.",
)
@click.option("--exclusive", is_flag=True, help="Give each pixel to one object, the one in front.")
@options.method
@options.quality
@options.model
@click.option("--workers", type=click.IntRange(1), help="Local threads.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@options.as_json
def label(annotations: str, output: str, as_json: bool, **chosen: Any) -> int:
    """Turn a dataset of boxes into one of masks. Run it again to resume, or to take in changes.

    ANNOTATIONS is a COCO, YOLO, Pascal VOC, labelme, CVAT, Label Studio, Create ML, MOT or CSV file, or a folder of
    them. In a folder of photos without annotations, every object is cut.
    """
    if not chosen["scheduler"]:
        with single_threaded():  # As the workers are.
            preload_method(chosen["method"])
    from figureground import dataset

    with progress_bar("boxes") as advance:
        summary = dataset.label(annotations, output, progress=advance, **chosen)
    for name, guess in summary.guesses[:GUESSES_SHOWN]:
        tell(f"guessed: {name}: {guess}")
    if len(summary.guesses) > GUESSES_SHOWN:
        tell(f"guessed: {len(summary.guesses) - GUESSES_SHOWN:,} more, which report.html lists")
    for name, cause in summary.failures:
        tell(f"failed: {name}: {cause}")
    for line in summary.lines():
        tell(line)
    if summary.photo_folder and chosen["to"] in ("coco", "png"):
        tell(f"The photos' names in the output lead from {summary.photo_folder}.")
    tell(f"The masks are in {summary.out}; to review them, open report.html there.")
    if as_json:
        click.echo(json.dumps(vars(summary)))
    return int(bool(summary.failures))
