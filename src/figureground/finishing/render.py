"""The pipeline: cut out, frame, then draw the background, the shadow, the outline and the object."""

from pathlib import Path
from typing import Unpack

from figureground import images
from figureground.core.arrays import Array
from figureground.core.files import PathLike, check_not_input, write_atomically
from figureground.core.instance import Instance
from figureground.finishing.backgrounds import in_photo_colours, make_canvas
from figureground.finishing.cutout import Cutout, cut_out
from figureground.finishing.framing import Layout, lay_out
from figureground.finishing.outline import border_round
from figureground.finishing.shadow import draw_shadow
from figureground.finishing.style import Style, check_style
from figureground.images import Photo, check_size


def _placed(cutout: Cutout, layout: Layout) -> Cutout:
    """The cut-out on the canvas. Faint parts that are far outside it are dropped before they are enlarged."""
    scale = layout.place.width / layout.body.width
    cutout = cutout.part(layout.body.grown(*(round(side / scale / 2) + 1 for side in layout.canvas[2:])))
    return cutout.resized(layout.placed(cutout.box))


def render(photo: Photo, instance: Instance, **style: Unpack[Style]) -> Array:
    """The finished picture of an instance, in the photo's depth: RGB on an opaque background, or else RGBA."""
    checked, cutout = check_style(**style), cut_out(photo, instance)
    layout = lay_out(cutout, photo.frame, checked)
    check_size(layout.canvas.width, layout.canvas.height)
    canvas = make_canvas(checked.background, photo, cutout, layout)
    if not cutout.box.area:
        return canvas
    stack = [_placed(cutout, layout)]
    if checked.outline:
        stack.insert(0, border_round(stack[0], checked.outline, in_photo_colours(checked.outline_colour, photo)))
    if checked.shadow and not layout.cut_off.bottom:
        draw_shadow(canvas, stack[0], layout.place.grown(checked.outline, checked.outline), checked.shadow)
    for each in stack:
        each.paste(canvas)
    return canvas


def encode(
    photo: Photo, instance: Instance, format: str = "PNG", *, comment: str = "", **style: Unpack[Style]
) -> bytes:
    """The finished picture as a PNG, WEBP, TIFF or JPEG file, with the photo's profile and resolution."""
    format = images.format_of(f"cut.{format}")
    if format == "JPEG" and style.get("background") is None:
        style["background"] = "white"
    samples = render(photo, instance, **style)
    return images.encode(samples, format, profile=photo.profile, resolution=photo.resolution, comment=comment)


def save(photo: Photo, instance: Instance, path: PathLike, **style: Unpack[Style]) -> Path:
    """Write the finished picture, atomically, and never over the photo or the background's file."""
    format, background = images.format_of(path), check_style(**style).background
    if isinstance(background, Photo):
        style["background"] = background
    check_not_input(path, [photo.path, getattr(background, "path", None)])
    return write_atomically(path, encode(photo, instance, format, **style))
