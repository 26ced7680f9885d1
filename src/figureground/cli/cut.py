"""`figureground cut`."""

from pathlib import Path
from typing import Any

import click

from figureground.cli import options
from figureground.cli.options import BOX, PATH
from figureground.cli.startup import preload_method


@click.command()
@click.argument("photos", nargs=-1, required=True, type=PATH)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    metavar=BOX,
    help="Round the object; may be repeated. Without one, the main object.",
)
@click.option(
    "--boxes",
    "table",
    type=PATH,
    metavar="FILE",
    help="A CSV of image,x0,y0,x1,y1, or any annotations that label reads.",
)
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
@click.option("--overwrite", is_flag=True, help="Cut again what is done, and replace files that are in the way.")
@click.option("--mask", type=PATH, help="Write the mask.")
@click.option("--overlay", type=PATH, help="Write the photo with the object highlighted.")
@click.option("--sheet", type=PATH, metavar="FILE", help="Write a contact sheet of all cuts, the doubtful ones first.")
@click.option("--hypotheses", type=PATH, help="Write a numbered sheet of alternatives.")
@click.option("--pick", type=click.IntRange(1), default=1, metavar="N", help="Take alternative N of that sheet.")
@click.option("--explain", type=PATH, help="Write the steps of the adaptive method.")
@options.method
@options.quality
@options.model
@click.option(
    "--select", type=click.Choice(["auto", "one", "all"]), default="auto", help="One instance, or all in the box."
)
@click.option(
    "--keep", multiple=True, metavar="X,Y|MASK", help="A click or a scribble file on the object; may be repeated."
)
@click.option("--drop", multiple=True, metavar="X,Y|MASK", help="The same, on the background.")
@click.option(
    "--background",
    metavar="COLOUR|blur|FILE|inside",
    multiple=True,
    help="What goes behind the object: a colour such as white or #336699, the photo's own background blurred, or a "
    "picture. 'inside' says that the box marks background.",
)
@click.option("--hard", is_flag=True, help="A binary edge in place of a soft one.")
@click.option("--crop", is_flag=True, help="Crop to the object.")
@click.option("--canvas", metavar="WxH", help="Centre the object on a canvas of this size.")
@click.option("--fill", type=float, metavar="SHARE", help="Scale the object to this share of the canvas, such as 0.85.")
@click.option(
    "--padding", type=click.IntRange(0), default=0, metavar="PIXELS", help="Left free with --crop or --canvas."
)
@click.option("--shadow", is_flag=True, help="Add a soft contact shadow.")
@click.option("--shadow-strength", type=float, metavar="0..1", help="The same, this dark.  [default: 0.6]")
@click.option("--outline", type=int, default=0, metavar="PIXELS", help="Add a sticker border of this width.")
@click.option("--outline-colour", "--outline-color", default="white", metavar="COLOUR", show_default=True)
@options.as_json
def cut(photos: tuple[Path, ...], **chosen: Any) -> int:
    """Cut objects out of PHOTOS, which are files or folders.

    With several photos or boxes, each output option names a folder. Run again, it skips the cuts that are done.
    """
    method = chosen["method"] or ("adaptive" if "inside" in chosen["background"] else "network")
    if len(photos) == 1 and photos[0].is_file():
        preload_method(method)
    from figureground.cli.batch import run

    return run(photos, **chosen)
