"""`figureground erase`."""

from pathlib import Path
from typing import Any

import click

from figureground.cli import options
from figureground.cli.options import BOX, PATH
from figureground.cli.output import tell
from figureground.core.errors import InputError
from figureground.core.files import check_not_input


@click.command()
@click.argument("photo", type=PATH)
@click.option("--box", "boxes", multiple=True, metavar=BOX, help="Round an object to remove; may be repeated.")
@click.option(
    "--mask", "masks", multiple=True, type=PATH, help="A picture that is bright where to remove; may be repeated."
)
@click.option("-o", "--output", type=PATH, required=True, help="A .png, .webp, .tif or .jpg file.")
@options.method
@options.quality
@options.model
def erase(photo: Path, boxes: tuple[str, ...], masks: tuple[Path, ...], output: Path, **chosen: Any) -> None:
    """Remove objects from PHOTO, and fill their place from the surroundings."""
    from figureground import finishing, images
    from figureground.cutting import cut

    if not boxes and not masks:
        raise InputError("say what to remove, with --box or --mask")
    check_not_input(output, [photo, *masks])
    images.format_of(output)
    opened = images.open(photo)
    cuts = [cut(opened, box, **chosen) for box in boxes]
    for box, each in zip(boxes, cuts, strict=True):
        if not each.area:
            tell(f"{box}: nothing was found, so nothing was removed")
        elif each.doubtful:
            tell(f"{box}: worth a look; part of the object may remain")
    drawn = [images.read_mask(path) for path in masks]
    for path, mask in zip(masks, drawn, strict=True):
        if not mask.any():
            tell(f"{path}: the mask is empty, so nothing was removed")
    finishing.erase(opened, [*cuts, *drawn]).save(output)
    tell(f"Wrote {output}.")
