"""Routes for a photo that is uploaded once and cut many times."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Path, Response, UploadFile

from figureground import images
from figureground.borders import ownership
from figureground.core.errors import InputError
from figureground.core.geometry import Box, parse_box
from figureground.core.instance import label_image
from figureground.cutting import Cut
from figureground.server import exporting, schemas, tiles
from figureground.server.recipes import CutCache
from figureground.server.responses import binary, data_url
from figureground.server.uploads import PhotoInfo, Uploads

PREVIEW_SIDE = 3000
OVERVIEW_SIDE = 640  # The longest that the mask in a cut's answer is.
THUMBNAIL_SIDE = 176
Index = Annotated[int, Path(ge=0, le=10_000)]


def _png(data: bytes) -> Response:
    return Response(data, media_type="image/png")


def _mask_preview(cut: Cut, cut_level: int = 0) -> dict[str, Any]:
    """`cut_level` is that of the copy that the cut was made on."""
    extent = cut.instance.extent if cut.instance.extent.area else Box(0, 0, 1, 1)
    reduction, prompt = tiles.level_for(extent, OVERVIEW_SIDE), cut.result.prompt
    box, level = tiles.on_level(extent, reduction), cut_level + reduction
    return {
        "box": box.scaled(2**level, 2**level),
        "level": level,
        "mask": data_url(tiles.opacity_png(tiles.opacity_on(cut.instance, box, reduction)), "png"),
        "empty": not cut.instance.mask.any(),
        "confidence": cut.confidence,
        "doubtful": cut.doubtful,
        "prompt_box": prompt.box and prompt.box.scaled(2**cut_level, 2**cut_level),
    }


def editor_router(uploads: Uploads, cuts: CutCache) -> APIRouter:
    router = APIRouter(prefix="/api/photos")

    @router.post("")
    def upload_photo(image: UploadFile) -> PhotoInfo:
        """Keep a photo for the routes below. They answer 404 once it has left the cache."""
        return uploads.add(image.file.read()).info

    @router.get("/{id}/preview", **binary("image/jpeg", "image/png"))
    def preview(id: str) -> Response:
        """The upright photo, at most 3,000 pixels long."""
        upload = uploads[id]
        level = upload.levels[upload.level_for(upload.photo.frame, PREVIEW_SIDE)]
        if level.opacity is not None:
            return _png(tiles.photo_png(level))
        return Response(images.encode(level.rgb, "JPEG", profile=level.profile), media_type="image/jpeg")

    @router.get("/{id}/tiles/{level}/{column}/{row}", **binary("image/png"))
    def photo_tile(id: str, level: Index, column: Index, row: Index) -> Response:
        """A square of 512 pixels of the photo. Level 0 has its own pixels, and each further level half as many."""
        levels = uploads[id].levels
        box = tiles.tile_box(levels, level, column, row)
        return _png(tiles.photo_png(levels[level].crop(box)))

    @router.post("/{id}/cut")
    def cut(id: str, recipe: schemas.Recipe, soft: bool = False, draft: bool = False) -> schemas.MaskPreview:
        """One object's mask, or with `soft` its alpha, as it is exported. A `draft` is a quick likeness of the mask."""
        result = cuts.draft(uploads[id], recipe) if draft else (cuts.cut(uploads[id], recipe, soft=soft), 0)
        return schemas.MaskPreview(**_mask_preview(*result))

    @router.post("/{id}/cut/tiles/{level}/{column}/{row}", **binary("image/png"))
    def cut_tile(
        id: str, level: Index, column: Index, row: Index, recipe: schemas.Recipe, soft: bool = False
    ) -> Response:
        """The mask over one of the photo's tiles, as the alpha of a PNG."""
        upload = uploads[id]
        box = tiles.tile_box(upload.levels, level, column, row)
        return _png(tiles.opacity_png(tiles.opacity_on(cuts.cut(upload, recipe, soft=soft).instance, box, level)))

    @router.post("/{id}/point")
    def point(id: str, pointer: schemas.Pointer) -> schemas.PointedAt:
        """A recipe for the object under a point, and its draft."""
        upload, (x, y) = uploads[id], pointer.point
        frame = upload.photo.frame
        if not (0 <= x < frame.width and 0 <= y < frame.height):
            raise InputError(f"the point {x:g},{y:g} lies outside the {frame.width} x {frame.height} photo")
        visible = parse_box(pointer.visible or frame, frame)
        recipe = cuts.pointed_at(upload, schemas.Recipe(method=pointer.method), x, y, visible)
        return schemas.PointedAt(recipe=recipe, **_mask_preview(*cuts.draft(upload, recipe)))

    @router.post("/{id}/hypotheses")
    def hypotheses(id: str, recipe: schemas.Recipe) -> list[schemas.Hypothesis]:
        """The alternatives that a recipe's `pick` chooses among."""
        return [
            schemas.Hypothesis(
                origin=each.origin,
                confidence=each.confidence,
                thumbnail=data_url(images.encode(each.thumbnail(THUMBNAIL_SIDE), "JPEG"), "jpeg"),
            )
            for each in cuts.hypotheses(uploads[id], recipe)
        ]

    @router.post("/{id}/ownership")
    def stack_ownership(id: str, stack: schemas.Stack) -> schemas.StackOwnership:
        """Which object is in front, and who owns each border."""
        upload = uploads[id]
        level, instances, order = exporting.stacking(upload, cuts.cuts(upload, stack.objects))
        photo = upload.levels[level]
        points, towards = ownership(photo, label_image(instances, order, photo.frame)).ticks()
        ticks = np.hstack([(points + 0.5) * 2**level, towards])
        return schemas.StackOwnership(order=order, ticks=ticks.round(2).tolist())

    @router.post("/{id}/finish", **binary("image/png"))
    def finish_preview(id: str, wanted: schemas.Picture) -> Response:
        """The finished picture, or the photo with the objects erased, at a size for the screen."""
        upload = uploads[id]
        instances = [cut.instance for cut in cuts.cuts(upload, wanted.objects, soft=not wanted.hard)]
        return _png(exporting.picture_preview(upload, instances, wanted, uploads))

    @router.post("/{id}/export", **exporting.FILES)
    def export_objects(id: str, wanted: schemas.Export) -> Response:
        """The objects at full resolution: a picture, a mask, layers, a label image or annotations."""
        upload = uploads[id]
        soft = not wanted.hard and wanted.format in exporting.WITH_ALPHA
        data = exporting.export(upload, cuts.cuts(upload, wanted.objects, soft=soft), wanted, uploads)
        return Response(data, media_type=exporting.MEDIA_TYPES[wanted.format], headers={"X-File": wanted.format})

    return router
