"""Routes on the served dataset. Requests choose by key, and never name a path."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response

from figureground import images
from figureground.core.errors import InputError, check_choice
from figureground.core.resampling import resize
from figureground.core.text import one_line
from figureground.cutting.prompt import window_round
from figureground.images.drawing import thumbnail
from figureground.images.pixels import fitted
from figureground.server import dataset_schemas as schemas
from figureground.server.dataset_export import export_dataset
from figureground.server.responses import binary
from figureground.server.review import Review
from figureground.server.source import Source
from figureground.server.tiles import on_level, opacity_on

THUMBNAIL_SIDE = 280
PhotoKey = Annotated[int, Path(ge=0, lt=2**53)]


async def _served(request: Request, dataset: str) -> Review:
    source: Source = request.app.state.source
    if not source.review or dataset != source.id:
        raise HTTPException(404, "the service does not run on this dataset")
    return source.review


Served = Annotated[Review, Depends(_served)]


def dataset_router(source: Source) -> APIRouter:
    router = APIRouter(prefix="/api/datasets/{dataset}")

    @router.get("/photos")
    def list_photos(review: Served, paging: Annotated[schemas.Paging, Query()]) -> schemas.Page:
        """A page of the photos that match the filters."""
        page = review.job.photos(**paging.model_dump(exclude_none=True))
        rows = [
            schemas.Row(
                photo=row.key,
                name=one_line(row.name),
                state=row.state,
                confidence=row.confidence,
                count=row.annotations,
                error=row.error and one_line(row.error),
            )
            for row in page.rows
        ]
        return schemas.Page(total=page.total, rows=rows)

    @router.get("/objects")
    def list_objects(review: Served, paging: Annotated[schemas.Paging, Query()]) -> schemas.Page:
        """A page of the objects that match the filters."""
        page = review.job.annotations(**paging.model_dump(exclude_none=True))
        rows = [
            schemas.Row(
                photo=row.photo,
                name=one_line(row.photo_name),
                state=row.state,
                confidence=row.confidence,
                key=row.key,
                version=row.version,
                label=one_line(row.label),
                doubtful=row.doubtful,
            )
            for row in page.rows
        ]
        return schemas.Page(total=page.total, rows=rows)

    @router.get("/place")
    def find_place(review: Served, step: Annotated[schemas.Step, Query()]) -> schemas.Place:
        """A photo's key and its place among those that match the filters, for stepping and jumping."""
        return review.place(step)

    @router.get("/photos/{key}")
    def open_photo(review: Served, key: PhotoKey) -> schemas.StoredPhoto:
        """A photo's objects and history. This also puts the photo in the cache."""
        return review.photo(key)

    @router.get("/photos/{key}/thumbnail", **binary("image/jpeg"))
    def photo_thumbnail(review: Served, key: PhotoKey, object: int | None = None, version: str = "") -> Response:
        """The photo, or one version of an object's mask in its surroundings."""
        upload = review.upload(key)
        frame = upload.photo.frame
        instance = None if object is None else review.mask(f"{key}:{object}:{version}")
        window = window_round(instance.extent, frame) if instance and instance.extent.area else frame
        level = upload.level_for(window, 2 * THUMBNAIL_SIDE)
        photo = upload.levels[level]
        window = on_level(window, level).intersection(photo.frame)
        rgb = photo.crop(window).rgb
        if instance:
            picture = thumbnail(rgb, opacity_on(instance, window, level) > 127, THUMBNAIL_SIDE)
        else:
            picture = resize(rgb, fitted(window.shape, THUMBNAIL_SIDE))
        return Response(images.encode(picture, "JPEG", profile=photo.profile), media_type="image/jpeg")

    @router.post("/photos/{key}/edits")
    def edit_photo(review: Served, key: PhotoKey, edits: schemas.Edits) -> schemas.Saved:
        """Add, change, approve or delete objects, all or none. An old version gets 409."""
        with source.editing():
            return review.save(key, edits)

    @router.post("/approvals")
    def approve(review: Served, approvals: schemas.Approvals) -> schemas.Approved:
        """Approve objects of several photos."""
        with source.editing():
            return review.approve(approvals.objects)

    @router.post("/history")
    def travel(review: Served, wanted: schemas.Travel) -> schemas.Source:
        """Take back earlier actions, or make them again. Later ones stay."""
        with source.editing():
            for action in wanted.actions:
                (review.job.undo if wanted.undone else review.job.redo)(action)
        return source.info()

    @router.post("/export")
    def export(review: Served, wanted: schemas.DatasetExport) -> schemas.Source:
        """Start writing the whole dataset into a new folder beside it. /api/source shows the progress."""
        check_choice("format", wanted.format, source.formats)
        source.tasks.start("Exporting…", partial(export_dataset, review, source.location, source.clip, wanted))
        return source.info()

    @router.post("/track")
    def track(review: Served, wanted: schemas.Tracking) -> schemas.Source:
        """Start following a frame's objects to one end of the clip. Corrected frames stay as they are."""
        if not source.clip:
            raise InputError("the service was not started on a clip")
        source.tasks.start("Tracking…", partial(source.clip.track, review.job, wanted.photo, wanted.backwards))
        return source.info()

    @router.post("/stop")
    def stop(review: Served) -> schemas.Source:
        """Stop the export or the tracking. The frames tracked so far are kept."""
        source.tasks.stop()
        return source.info()

    return router
