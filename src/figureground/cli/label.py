"""`figureground label`."""

import json
from typing import Any

import click

from figureground.cli import options
from figureground.cli.output import progress_bar, tell


@click.command()
@click.argument("annotations")
@click.option("-o", "--output", required=True, metavar="OUT_DIR", help="The output folder or fsspec URL.")
@click.option("--images", metavar="DIR", help="The photos' folder, if they are not near the annotations.")
@click.option("--to", type=click.Choice(["coco", "yolo", "labelme", "cvat", "png"]), default="coco", show_default=True)
@click.option("--polygons", is_flag=True, help="Write COCO polygons in place of run lengths.")
@click.option("--exclusive", is_flag=True, help="Give each pixel to one object, the one in front.")
@options.method
@click.option("--workers", type=click.IntRange(1), help="Local threads.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@options.as_json
def label(annotations: str, output: str, method: str | None, as_json: bool, **chosen: Any) -> int:
    """Turn a dataset of boxes into one of masks. Run it again to resume.

    ANNOTATIONS is a COCO, YOLO, Pascal VOC, labelme, CVAT, Label Studio or CSV file, or a folder of them.
    """
    from figureground import dataset

    with progress_bar("boxes") as advance:
        summary = dataset.label(annotations, output, method=method or "network", progress=advance, **chosen)
    for name, cause in summary.failures:
        tell(f"failed: {name}: {cause}")
    for line in [*summary.lines(), f"The masks are in {summary.out}; to review them, open report.html there."]:
        tell(line)
    if as_json:
        click.echo(json.dumps(vars(summary) | {"dropped": +summary.dropped}))
    return int(bool(summary.failures))
