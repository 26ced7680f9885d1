"""`figureground order` and `figureground layers`."""

import json
from pathlib import Path
from typing import Any

import click

from figureground.cli import options
from figureground.cli.options import BOX, PATH
from figureground.cli.output import tell
from figureground.core.files import check_not_input
from figureground.core.text import one_line


@click.command()
@click.argument("photo", type=PATH)
@click.option("--regions", type=PATH, help="A label image. Without one, regions are found in the photo.")
@click.option(
    "--method",
    type=click.Choice(["combined", "spectral"]),
    help="All cues, which is the default, or the spectral one alone.",
)
@click.option("--model", type=PATH, metavar="FILE", help="A spectral model of your own. It implies --method spectral.")
@click.option("--plot", type=PATH, help="Draw the borders with ticks towards their owners, and the depth order.")
@click.option("--save-regions", type=PATH, help="Write the label image that was used, as .png or .tif.")
@options.as_json
def order(
    photo: Path,
    regions: Path | None,
    method: str | None,
    model: Path | None,
    plot: Path | None,
    save_regions: Path | None,
    as_json: bool,
) -> None:
    """Print the regions of PHOTO from back to front."""
    from figureground import images
    from figureground.borders import ownership
    from figureground.core.errors import InputError

    for target in filter(None, (plot, save_regions)):
        check_not_input(target, [photo, regions, model])
        images.format_of(target)
    if save_regions and (regions or save_regions == plot or images.format_of(save_regions) not in ("PNG", "TIFF")):
        raise InputError("--save-regions needs a .png or .tif name of its own, and goes without --regions")
    borders = ownership(photo, regions, method=method or ("spectral" if model else "combined"), model=model)
    if plot:
        images.save(borders.plot(), plot)
    if save_regions:
        images.save(borders.regions, save_regions)
    click.echo(json.dumps(borders.to_dict()) if as_json else f"back to front: {' '.join(map(str, borders.order))}")


@click.command()
@click.argument("photo", type=PATH)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    metavar=BOX,
    help="Round one object; repeat it for each. Without any, every object.",
)
@click.option("--name", "names", multiple=True, help="The name of each layer, in the order of the boxes.")
@click.option(
    "-o", "--output", type=PATH, required=True, help="A .ora or .psd file, or .png or .tif for a label image."
)
@click.option("--keep-background", is_flag=True, help="Leave the objects in the background layer too.")
@options.method
@options.quality
@options.model
@options.as_json
def layers(
    photo: Path,
    boxes: tuple[str, ...],
    names: tuple[str, ...],
    output: Path,
    keep_background: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Cut objects from PHOTO, and stack them by which is in front."""
    from figureground import stacking

    check_not_input(output, [photo])
    stacking.scene_format(output)
    scene = stacking.layers(photo, boxes or None, names=names, **chosen)
    scene.save(output, keep_background=keep_background)
    if not scene.layers:
        tell("no objects were found; there is only the background")
    stack = [(index + 1, scene.layers[index].name, scene.layers[index].cut) for index in scene.order]
    for name in (name for _, name, cut in stack if not cut.area):
        tell(f"{name}: nothing was found; its layer is empty")
    records = [
        {
            "label": label,
            "name": name,
            "box": cut.box,
            "confidence": cut.confidence,
            "outline_doubtful": bool(cut.outline_doubtful),
        }
        for label, name, cut in stack
    ]
    click.echo(
        json.dumps({"layers": records})
        if as_json
        else one_line(f"back to front: {', '.join(name for _, name, _ in stack)}")
    )
