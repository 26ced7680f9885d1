"""A Label Studio ML backend: a rectangle or key points in, a brush mask out."""

import json
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import Any
from urllib.parse import quote, urlsplit

import numpy as np
from defusedxml.ElementTree import fromstring

from figureground import __version__
from figureground.core.errors import InputError, TooLargeError
from figureground.cutting import cut
from figureground.dataset.formats.common import error_context
from figureground.dataset.formats.label_studio import encode_brush, shape_of
from figureground.dataset.records import BOX, ROTATED, Header, Json
from figureground.images import Photo

MODEL_VERSION = f"figureground {__version__}"
TIMEOUT_SECONDS = 20


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


@dataclass(frozen=True)
class Studio:
    """The one Label Studio that photos may be fetched from."""

    address: str
    token: str | None = field(repr=False)
    max_bytes: int

    def _request(self, url: str, headers: dict[str, str], body: bytes | None = None) -> bytes:
        request = urllib.request.Request(quote(url, safe="%/:?&=+[]"), body, headers)
        try:
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS) as response:
                data = response.read(self.max_bytes + 1)
        except (OSError, ValueError, HTTPException) as error:
            raise InputError(f"Label Studio did not give the photo: {error}") from error
        if len(data) > self.max_bytes:
            raise TooLargeError(f"the photo is larger than {self.max_bytes // 2**20} MB")
        return data

    def _authorisation(self) -> dict[str, str]:
        if not self.token:
            return {}
        if self.token.count(".") != 2:
            return {"Authorization": f"Token {self.token}"}
        # A personal access token is a JSON web token, to be exchanged for a short-lived one.
        body, headers = json.dumps({"refresh": self.token}).encode(), {"Content-Type": "application/json"}
        answer = self._request(f"{self.address.rstrip('/')}/api/token/refresh", headers, body)
        return {"Authorization": f"Bearer {json.loads(answer)['access']}"}

    def fetch(self, photo: str) -> bytes:
        """The file at a task's address, which must be on this Label Studio."""
        url = self.address.rstrip("/") + photo if photo.startswith("/") and not photo.startswith("//") else photo
        if urlsplit(url)[:2] != urlsplit(self.address)[:2]:
            raise InputError(f"the photo is not on {self.address}, the only address that this service fetches from")
        return self._request(url, self._authorisation())


def predict(task: Json, config: str, prompts: list[Json], photo_at: Callable[[str], Photo], **options: Any) -> Json:
    """The prediction for one task, from the results that the annotator has just drawn. `options` are for `cut`."""
    if not prompts:
        return {"result": [], "score": 0.0, "model_version": MODEL_VERSION}
    with error_context("the request"):
        root, header = fromstring(config), Header("label_studio")
        if (brush := root.find(".//BrushLabels")) is None:
            raise InputError("the labelling configuration needs a <BrushLabels> tag")
        image = next(
            tag for tag in [*root.iter("Image"), None] if tag is None or tag.get("name") == brush.get("toName")
        )
        address = str(task["data"][(image if image is not None else brush).attrib["value"].removeprefix("$")])
        shapes = [shape_of(header, prompt) for prompt in prompts]
        photo, names = (photo_at(address), {"from_name": brush.attrib["name"], "to_name": brush.attrib["toName"]})
    box, clicks = None, {True: [], False: []}  # type: tuple[Any, dict[bool, list]]
    for shape in shapes:
        points = np.reshape(shape.points, (-1, 2)) * photo.frame[2:]
        if shape.kind in (BOX, ROTATED):
            box = [*points.min(axis=0), *points.max(axis=0)]
        elif shape.kind == "point":
            clicks[shape.fields.get("is_positive") is not False].append(
                points[0].clip(0, np.subtract(photo.frame[2:], 1))
            )
    result = cut(photo, box, keep=clicks[True], drop=clicks[False], **options)
    value = {"format": "rle", "rle": encode_brush(result.mask), "brushlabels": [header.name_of(shapes[0])]}
    region = names | {
        "id": f"fg-{prompts[0].get('id', '')}",
        "type": "brushlabels",
        "value": value,
        "score": result.confidence,
    }
    region |= {"original_width": photo.width, "original_height": photo.height, "image_rotation": 0, "readonly": False}
    return {"result": [region], "score": result.confidence, "model_version": MODEL_VERSION}
