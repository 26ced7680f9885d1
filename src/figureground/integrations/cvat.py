"""A CVAT interactor. integrations/cvat/function.yaml deploys `handler` with Nuclio."""

import base64
import json
import os
from functools import lru_cache
from typing import Any

import numpy as np

from figureground import images
from figureground.core.errors import InputError
from figureground.core.geometry import Box, parse_numbers
from figureground.core.mask_codecs import runs_of
from figureground.cutting import Cut, cut
from figureground.images import Photo

RASTER_PIXELS = 500_000  # Up to this size, `mask` adds at most a megabyte to the answer.


# CVAT sends the photo and the box again with every click.
@lru_cache(maxsize=1)
def _photo(image: str) -> Photo:
    return images.open(base64.b64decode(image))


@lru_cache(maxsize=1)
def _boxed(photo: Photo, box: tuple[float, ...], quality: str) -> Cut:
    return cut(photo, box, quality=quality)


def interact(request: dict[str, Any]) -> dict[str, Any]:
    """A mask for `image` (base64), from `obj_bbox`, `pos_points` and `neg_points`.

    CVAT reads the run lengths in `shapes`. Its older versions read `mask`, a number for each pixel, with its inclusive
    `bounds`; a large object has that only if $FIGUREGROUND_CVAT_RASTER is set. $FIGUREGROUND_QUALITY is `quality`.
    """
    try:
        photo = _photo(request["image"])
        box = [value for corner in request.get("obj_bbox") or [] for value in parse_numbers(corner, "X,Y", "a corner")]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the request is not a CVAT interactor's: {error}") from error
    quality = os.environ.get("FIGUREGROUND_QUALITY") or "fine"
    clicks: dict[str, Any] = {"keep": request.get("pos_points"), "drop": request.get("neg_points")}
    result = _boxed(photo, tuple(box), quality).refine(**clicks) if box else cut(photo, quality=quality, **clicks)
    tight = result.bounds or Box(0, 0, 1, 1)
    mask, bounds = result.instance.on(tight), [tight.x0, tight.y0, tight.x1 - 1, tight.y1 - 1]
    shape = {"type": "mask", "points": runs_of(mask) + bounds, "attributes": []}
    answer = {"shapes": [shape] if result.area else [], "bounds": bounds}
    if mask.size <= RASTER_PIXELS or os.environ.get("FIGUREGROUND_CVAT_RASTER"):
        answer["mask"] = mask.astype(np.uint8).tolist()
    return answer


def handler(context: Any, event: Any) -> Any:
    try:
        status, body = 200, interact(event.body)
    except InputError as error:
        status, body = 400, {"error": str(error)}
    text = json.dumps(body, separators=(",", ":"))
    return context.Response(body=text, headers={}, content_type="application/json", status_code=status)
