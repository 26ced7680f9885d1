"""`figureground cut`."""

from pathlib import Path
from typing import Any

import click

from figureground.cli import options
from figureground.cli.options import BOX, PATH


@click.command()
@click.argument("photos", nargs=-1, required=True, type=PATH)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    metavar=BOX,
    help="Round the object; may be repeated. Without one, the main object.",
)
@click.option("--boxes", "table", type=PATH, metavar="CSV", help="A row for each box: image,x0,y0,x1,y1.")
@click.option(
    "-o", "--output", type=PATH, help="A .png, .webp, .tif or .jpg file, or a folder.  [default: PHOTO-cutout.png]"
)
@click.option(
    "--format",
    "suffix",
    type=click.Choice(["png", "webp", "tif", "jpg"]),
    default="png",
    help="Of cut-outs written to a folder.",
)
@click.option("--mask", type=PATH, help="Write the mask.")
@click.option("--overlay", type=PATH, help="Write the photo with the object highlighted.")
@click.option("--hypotheses", type=PATH, help="Write a numbered sheet of alternatives.")
@click.option("--pick", type=click.IntRange(1), default=1, metavar="N", help="Take alternative N of that sheet.")
@click.option("--explain", type=PATH, help="Write the steps of the adaptive method.")
@options.method
@click.option(
    "--select", type=click.Choice(["auto", "one", "all"]), default="auto", help="One instance, or all in the box."
)
@click.option(
    "--keep", multiple=True, metavar="X,Y|MASK", help="A click or a scribble file on the object; may be repeated."
)
@click.option("--drop", multiple=True, metavar="X,Y|MASK", help="The same, on the background.")
@click.option(
    "--background",
    metavar="inside|COLOUR",
    multiple=True,
    help="'inside': the box marks background. A colour, such as white or #336699, goes behind the object.",
)
@click.option("--hard", is_flag=True, help="A binary edge in place of a soft one.")
@click.option("--crop", is_flag=True, help="Crop to the object.")
@click.option("--canvas", metavar="WxH", help="Centre the object on a canvas of this size.")
@click.option(
    "--padding", type=click.IntRange(0), default=0, metavar="PIXELS", help="Left free with --crop or --canvas."
)
@options.as_json
def cut(photos: tuple[Path, ...], **chosen: Any) -> int:
    """Cut objects out of PHOTOS, which are files or folders.

    With several photos or boxes, each output option names a folder.
    """
    from figureground import models
    from figureground.cutting.segmenter import make_segmenter

    if len(photos) == 1:
        models.preload(*make_segmenter(chosen["method"] or "network").specs)
    from figureground.cli.cutting import run

    return run(photos, **chosen)
