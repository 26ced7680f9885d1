"""A CVAT interactor. integrations/cvat/function.yaml deploys `handler` with Nuclio."""

import base64
import json
from typing import Any

import numpy as np

from figureground.core.errors import InputError
from figureground.core.geometry import Box, parse_numbers
from figureground.core.mask_codecs import runs_of
from figureground.cutting import cut


def interact(request: dict[str, Any]) -> dict[str, Any]:
    """A mask for `image` (base64), from `obj_bbox`, `pos_points` and `neg_points`.

    CVAT's versions read either `shapes`, or `mask` with `bounds`; the answer has both. Bounds are inclusive.
    """
    try:
        image = base64.b64decode(request["image"])
        box = [value for corner in request.get("obj_bbox") or [] for value in parse_numbers(corner, "X,Y", "a corner")]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the request is not a CVAT interactor's: {error}") from error
    result = cut(image, box or None, keep=request.get("pos_points"), drop=request.get("neg_points"))
    tight = result.bounds or Box(0, 0, 1, 1)
    mask, bounds = result.instance.on(tight), [tight.x0, tight.y0, tight.x1 - 1, tight.y1 - 1]
    shape = {"type": "mask", "points": runs_of(mask) + bounds, "attributes": []}
    return {"shapes": [shape] if result.area else [], "mask": mask.astype(np.uint8).tolist(), "bounds": bounds}


def handler(context: Any, event: Any) -> Any:
    try:
        status, body = 200, interact(event.body)
    except InputError as error:
        status, body = 400, {"error": str(error)}
    return context.Response(body=json.dumps(body), headers={}, content_type="application/json", status_code=status)
