"""Routes for a photo that is uploaded once and cut many times."""

import base64
import io

import cv2
import numpy as np
from fastapi import APIRouter, Response, UploadFile
from PIL import Image

from figureground import images
from figureground.borders import ownership
from figureground.core.instance import Instance, label_image
from figureground.core.parallel import parallel_map
from figureground.cutting import Cut
from figureground.images.photo import to_bytes
from figureground.samples import sample
from figureground.server import schemas
from figureground.server.cache import Upload, Uploads
from figureground.server.exporting import export
from figureground.server.files_api import FILES, binary
from figureground.server.folder import Photos
from figureground.server.recipes import Kitchen, scale_between
from figureground.stacking import Layer, Scene, stack_order

SCREEN_SIDE = 3000  # The longest that the page's copy of a photo is.
STACKING_SIDE = 1000
THUMBNAIL_SIDE = 176


def _data_url(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _info(upload: Upload) -> schemas.PhotoInfo:
    return schemas.PhotoInfo(id=upload.id, width=upload.photo.width, height=upload.photo.height)


def _stacked(upload: Upload, cuts: list[Cut]) -> tuple[images.Photo, list[Instance], list[int]]:
    level = upload.level_for(upload.photo.frame, STACKING_SIDE)
    regions = [cut.instance.resized(cut.photo.frame, level.frame) for cut in cuts]
    return level, regions, stack_order(level, regions)


def editor_router(uploads: Uploads, folder: Photos) -> APIRouter:
    router, kitchen = APIRouter(prefix="/api"), Kitchen(folder.base)

    @router.post("/photos")
    def upload_photo(image: UploadFile) -> schemas.PhotoInfo:
        """Keep a photo for the routes below. They answer 404 once it has left the cache."""
        return _info(uploads.add(image.file.read()))

    @router.get("/photos/{id}/preview", **binary("image/jpeg", "image/png"))
    def preview(id: str) -> Response:
        """The upright photo, at most 3,000 pixels long."""
        level = uploads[id].level_for(uploads[id].photo.frame, SCREEN_SIDE)
        if level.opacity is not None:
            return Response(
                images.encode(np.dstack([level.rgb, to_bytes(level.opacity)]), profile=level.profile),
                media_type="image/png",
            )
        return Response(images.encode(level.rgb, "JPEG", profile=level.profile), media_type="image/jpeg")

    @router.post("/photos/{id}/cut")
    def cut_preview(id: str, recipe: schemas.Recipe, soft: bool = False) -> schemas.MaskPreview:
        """One object's mask, quickly; with `soft`, its alpha. The export route gives it at full size."""
        upload = uploads[id]
        result = kitchen.preview(upload, recipe)
        alpha = result.box_alpha if soft else result.box_mask * np.uint8(255)
        picture = Image.fromarray(np.ascontiguousarray(alpha))
        picture.putpalette(bytes(768))
        picture.save(buffer := io.BytesIO(), "PNG", transparency=bytes(range(256)), compress_level=1)
        box = np.multiply(result.box, scale_between(result.photo.frame, upload.photo.frame) * 2).tolist()
        return schemas.MaskPreview(
            box=box, mask=_data_url(buffer.getvalue(), "png"), empty=not result.area, confidence=result.confidence
        )

    @router.post("/photos/{id}/hypotheses")
    def hypotheses(id: str, recipe: schemas.Recipe) -> list[schemas.Hypothesis]:
        """The alternatives that a recipe's `pick` chooses among."""
        return [
            schemas.Hypothesis(
                origin=each.origin,
                confidence=each.confidence,
                thumbnail=_data_url(
                    cv2.imencode(".jpg", each.thumbnail(THUMBNAIL_SIDE)[..., ::-1])[1].tobytes(), "jpeg"
                ),
            )
            for each in kitchen.hypotheses(uploads[id], recipe)
        ]

    @router.post("/photos/{id}/ownership")
    def stack_ownership(id: str, stack: schemas.Stack) -> schemas.StackOwnership:
        """Which object is in front, and who owns each border."""
        upload = uploads[id]
        level, regions, order = _stacked(upload, kitchen.previews(upload, stack.objects))
        points, towards = ownership(level, label_image(regions, order, level.frame)).ticks()
        ticks = np.hstack([(points + 0.5) * scale_between(level.frame, upload.photo.frame), towards])
        return schemas.StackOwnership(order=order, ticks=ticks.round(2).tolist())

    @router.post("/photos/{id}/export", **FILES)
    def export_objects(id: str, wanted: schemas.Export) -> Response:
        """The objects at full resolution: a cut-out, a mask, layers, a label image or annotations."""
        upload, recipes = uploads[id], wanted.objects
        previews = kitchen.previews(upload, recipes)
        order = range(len(recipes)) if wanted.ordered else _stacked(upload, previews)[2]
        cuts = list(parallel_map(lambda pair: kitchen.in_full(upload, *pair), zip(recipes, previews, strict=True)))
        scene = Scene(upload.photo, [Layer(recipe.name, cut) for recipe, cut in zip(recipes, cuts, strict=True)], order)
        data, media_type = export(scene, wanted.format, wanted.photo_name)
        return Response(data, media_type=media_type)

    @router.get("/folder")
    def list_folder() -> schemas.Folder:
        """The photos, or the dataset's masks, that the service was started on."""
        return folder.listing()

    @router.post("/folder/open")
    def open_entry(choice: schemas.Choice) -> schemas.Opened:
        """Put an entry's photo in the cache. A dataset's entry comes with the recipe of its mask."""
        upload = uploads.add(folder.read(choice.key) if choice.key else sample().read_bytes())
        return schemas.Opened(
            **dict(_info(upload)), object=folder.recipe(choice.key, upload.photo) if choice.key else None
        )

    @router.post("/folder/save", status_code=204, response_class=Response)
    def save_entry(correction: schemas.Correction) -> None:
        """Save a corrected mask into the dataset."""
        folder.save(correction.key, kitchen.in_full(uploads.add(folder.read(correction.key)), correction.object))

    return router
