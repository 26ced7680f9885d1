"""Answers that are files."""

import base64
from typing import Any

from fastapi import Response


def binary(*media_types: str) -> dict[str, Any]:
    """How a route that answers with a file is described."""
    return {"response_class": Response, "responses": {200: {"content": {kind: {} for kind in media_types}}}}


def data_url(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
