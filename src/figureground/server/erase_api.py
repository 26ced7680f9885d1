"""The route that removes objects from a photo."""

from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile

from figureground.core.errors import InputError, TooLargeError
from figureground.cutting import cut
from figureground.finishing import erase
from figureground.images import read_mask
from figureground.server.finish_api import MEDIA_TYPES, PICTURES, Format
from figureground.server.schemas import MAX_OBJECTS, Method, Quality
from figureground.server.settings import Settings
from figureground.server.uploads import decode


def erase_router(settings: Settings) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/erase", **PICTURES)
    def erase_from_file(
        image: UploadFile,
        box: Annotated[list[str] | None, Form(description="X0,Y0,X1,Y1; repeat it for each object.")] = None,
        mask: UploadFile | None = None,
        method: Annotated[Method | None, Form()] = None,
        quality: Annotated[Quality | None, Form()] = None,
        format: Annotated[Format, Form()] = "png",
    ) -> Response:
        """Remove each box's object, and the bright part of a mask. X-Doubtful lists the boxes to look at, from 1."""
        if not box and not mask:
            raise InputError("say what to remove, with box or mask")
        if len(box or []) > MAX_OBJECTS:
            raise TooLargeError(f"a request may have at most {MAX_OBJECTS} boxes")
        photo, options = decode(image.file.read()), settings.options(method, quality)
        cuts = [cut(photo, each, **options) for each in box or []]
        erased = erase(photo, [*cuts, *([read_mask(decode(mask.file.read()))] if mask else [])])
        doubtful = ",".join(str(number) for number, each in enumerate(cuts, 1) if each.doubtful)
        return Response(erased.to_bytes(format), media_type=MEDIA_TYPES[format], headers={"X-Doubtful": doubtful})

    return router
