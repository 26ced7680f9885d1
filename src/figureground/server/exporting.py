"""Several objects of one photo as a file."""

from collections.abc import Sequence
from dataclasses import replace

from figureground import finishing, images
from figureground.core.instance import Instance
from figureground.cutting import Cut
from figureground.dataset import annotation_file
from figureground.images import Photo
from figureground.server.responses import binary
from figureground.server.schemas import Export, Look
from figureground.server.tiles import level_for, reduced
from figureground.server.uploads import Upload, Uploads
from figureground.stacking import Layer, Scene, stack_order

MEDIA_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "mask": "image/png",
    "labels": "image/png",
    "ora": "image/openraster",
    "psd": "image/vnd.adobe.photoshop",
    "coco": "application/json",
    "labelme": "application/json",
}
FILES = binary(*MEDIA_TYPES.values())
WITH_ALPHA = ("png", "jpg", "ora", "psd")
SCREEN_SIDE = 1000  # Stacking and previews look at a copy that is no longer than this.


def stacking(upload: Upload, cuts: Sequence[Cut]) -> tuple[int, list[Instance], list[int]]:
    """A small level of the photo, the cuts on it, and their indices from back to front."""
    level = upload.level_for(upload.photo.frame, SCREEN_SIDE)
    photo = upload.levels[level]
    instances = [reduced(cut.instance, photo.frame, level) for cut in cuts]
    return level, instances, stack_order(photo, instances, learned=any(cut.session.segmenter.specs for cut in cuts))


def _style(photo: Photo, look: Look, uploads: Uploads) -> finishing.Style:
    return look.finish.style(photo, uploads[look.background_photo].photo if look.background_photo else None)


def picture(photo: Photo, instances: Sequence[Instance], look: Look, uploads: Uploads, format: str = "png") -> bytes:
    """The finished cut-out of all the objects together, or the photo without them."""
    if look.erase:
        return finishing.erase(photo, instances).to_bytes(images.format_of(f"erased.{format}"))
    return finishing.encode(photo, finishing.combine(instances), format, **_style(photo, look, uploads))


def picture_preview(upload: Upload, instances: Sequence[Instance], look: Look, uploads: Uploads) -> bytes:
    """The same on a reduced copy, with every length reduced to match."""
    finish, figure = look.finish, finishing.combine(instances)
    framed = not look.erase and (finish.crop or finish.canvas)
    bounds = (framed and figure.bounds) or upload.photo.frame
    level = min(level_for(bounds, SCREEN_SIDE), len(upload.levels) - 1)
    photo, scale = upload.levels[level], 2.0**-level
    if finish.canvas:  # A large object is shrunk to the canvas anyway, which then needs less reducing.
        width, height = finish.canvas
        scale = min(1.0, scale * max(1.0, bounds.width / width, bounds.height / height))
    canvas = finish.canvas and tuple(max(1, round(side * scale)) for side in finish.canvas)
    outline = finish.outline and max(1, round(finish.outline * scale))
    small = finish.model_copy(update={"canvas": canvas, "outline": outline, "padding": int(finish.padding * scale)})
    return picture(photo, [reduced(figure, photo.frame, level)], look.model_copy(update={"finish": small}), uploads)


def scene_file(scene: Scene, format: str) -> bytes:
    return scene.to_bytes(".png" if format == "labels" else f".{format}")


def export(upload: Upload, cuts: Sequence[Cut], wanted: Export, uploads: Uploads) -> bytes:
    """The file of the cuts of `wanted.objects`."""
    photo, format = upload.photo, wanted.format
    instances = [replace(cut.instance, label=recipe.name) for cut, recipe in zip(cuts, wanted.objects, strict=True)]
    if format in ("png", "jpg"):
        return picture(photo, instances, wanted, uploads, format)
    if format == "mask":
        return images.encode(finishing.combine(instances).on(photo.frame), resolution=photo.resolution)
    if format in ("coco", "labelme"):
        return annotation_file(instances, photo.frame, wanted.photo_name, format)
    # A cut without alpha would be given one, though its edge is to be hard.
    layers = [
        Layer(
            recipe.name,
            Cut(cut.session, replace(cut.result, instance=replace(cut.instance, alpha=cut.instance.opacity))),
        )
        for cut, recipe in zip(cuts, wanted.objects, strict=True)
    ]
    return scene_file(Scene(photo, layers, range(len(cuts)) if wanted.ordered else stacking(upload, cuts)[2]), format)
