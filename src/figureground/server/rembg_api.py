"""rembg's route, with the parameters of its version 2.0.86, so that programs written for it can call this service."""

import json
from dataclasses import replace
from typing import Annotated

import cv2
import numpy as np
from fastapi import APIRouter, File, Query, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from figureground import finishing, images
from figureground.core.errors import InputError, check_choice
from figureground.core.geometry import reframe
from figureground.core.instance import Instance
from figureground.cutting import Cut, cut
from figureground.finishing.style import parse_colour
from figureground.images.pixels import to_bytes
from figureground.server.finish_api import cut_headers
from figureground.server.responses import binary
from figureground.server.settings import Settings
from figureground.server.uploads import decode

# Its models that remove a background. Ours stands in for each. Its others do other jobs, such as parsing clothes.
MODELS = (
    *("figureground", "bria-rmbg", "u2net", "u2netp", "u2net_human_seg", "silueta", "isnet-general-use", "isnet-anime"),
    *(
        f"birefnet-{kind}"
        for kind in ("general", "general-fp16", "general-lite", "portrait", "dis", "hrsod", "massive")
    ),
)
NO_ADDRESSES = "url is not supported: this service fetches no address; POST the photo as the field file"


class Parameters(BaseModel):
    """Each may be a form field or in the query."""

    model_config = ConfigDict(extra="forbid")

    model: str = Field(default="figureground", description="Any general model of rembg. Ours stands in for it.")
    a: bool = Field(default=False, description="Alpha matting: apply af, ab and ae. The edge is matted in any case.")
    af: int = Field(default=240, ge=0, le=255, description="Alpha above this becomes solid.")
    ab: int = Field(default=10, ge=0, le=255, description="Alpha below this becomes clear.")
    ae: int = Field(default=10, ge=0, le=255, description="The size of the square by which those two parts are eroded.")
    om: bool = Field(default=False, description="Only the mask, in grey.")
    ppm: bool = Field(default=False, description="A binary mask.")
    dc: bool = Field(default=False, description="Clean edge colours, which is done in any case.")
    vm: bool = Field(default=False, description="The same as a.")
    bgc: str = Field(
        default="", pattern=r"^( *\d+ *(, *\d+ *){2,3})?$", description="R,G,B or R,G,B,A of a background."
    )
    extras: str = Field(default="", description="JSON. No key is supported.")
    url: str = Field(default="", description="Refused.")


class Fields(Parameters):
    file: UploadFile


def _check(chosen: Parameters) -> None:
    check_choice("model", chosen.model, MODELS)
    if chosen.url:
        raise InputError(NO_ADDRESSES)
    try:
        keys = list(dict(json.loads(chosen.extras or "{}") or {}))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError("extras must be a JSON object") from error
    if keys:
        raise InputError(f"these extras are not supported: {', '.join(map(str, keys))[:200]}")


def _instance(result: Cut, chosen: Parameters) -> Instance:
    """As in rembg, matting follows `ppm`, and has no bearing on `om`."""
    if chosen.om or not (chosen.a or chosen.vm):
        return replace(result.instance, alpha=None) if chosen.ppm else result.matted
    alpha, square = result.matted.opacity.copy(), np.ones((max(1, chosen.ae),) * 2, np.uint8)
    solid, clear = (cv2.erode(part.view(np.uint8), square) > 0 for part in (alpha > chosen.af, alpha < chosen.ab))
    alpha[solid], alpha[clear] = 255, 0
    return replace(result.matted, alpha=alpha)


def _picture(result: Cut, chosen: Parameters) -> bytes:
    """An 8-bit PNG: grey for a mask, and otherwise RGBA, even on a solid colour."""
    photo, instance = result.photo, _instance(result, chosen)
    if chosen.om:
        cutout = finishing.cut_out(photo, instance)
        return images.encode(to_bytes(reframe(cutout.alpha, cutout.box, photo.frame)), resolution=photo.resolution)
    samples = to_bytes(finishing.render(photo, instance, background=parse_colour(chosen.bgc) if chosen.bgc else None))
    rgba = samples if samples.shape[2] == 4 else cv2.cvtColor(samples, cv2.COLOR_RGB2RGBA)
    return images.encode(rgba, profile=photo.profile, resolution=photo.resolution)


def rembg_router(settings: Settings) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/remove", **binary("image/png"))
    def remove_background(fields: Annotated[Fields, File()], query: Annotated[Parameters, Query()]) -> Response:
        """Cut out the main object, for programs that call rembg."""
        chosen = fields.model_copy(update=query.model_dump(exclude_defaults=True))
        _check(chosen)
        result = cut(decode(fields.file.file.read()), **settings.options())
        return Response(_picture(result, chosen), media_type="image/png", headers=cut_headers(result))

    @router.get("/remove", include_in_schema=False)
    def remove_from_address() -> None:
        raise InputError(NO_ADDRESSES)

    return router
