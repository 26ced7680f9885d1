"""The routes of a Label Studio ML backend."""

import threading
from typing import Any

from cachetools import LRUCache, cached
from fastapi import APIRouter, HTTPException

from figureground.core.errors import InputError
from figureground.images import Photo
from figureground.integrations.label_studio import MODEL_VERSION, Studio, predict
from figureground.server.schemas import Quality, StudioRequest
from figureground.server.settings import MAX_UPLOAD_BYTES, Settings
from figureground.server.uploads import Uploads

ADDRESSES_KEPT = 1000


def studio_router(uploads: Uploads, settings: Settings) -> APIRouter:
    router = APIRouter(prefix="/label-studio")
    if settings.label_studio and not settings.label_studio.startswith(("http://", "https://")):
        raise InputError(
            f"the Label Studio address must start with http:// or https://, unlike {settings.label_studio}"
        )

    @cached(LRUCache(ADDRESSES_KEPT), lock=threading.Lock())
    def fetch(address: str) -> str:
        if not settings.label_studio:
            raise InputError("start the service with --label-studio URL, so that it may fetch photos from there")
        return uploads.add(
            Studio(settings.label_studio, settings.label_studio_token, MAX_UPLOAD_BYTES).fetch(address)
        ).id

    def photo_at(address: str) -> Photo:
        try:
            return uploads[fetch(address)].photo
        except HTTPException:  # The photo has left the cache.
            return uploads[fetch.__wrapped__(address)].photo

    @router.get("/health")
    @router.post("/setup")
    @router.post("/webhook")
    async def ready() -> dict[str, str]:
        """Label Studio asks these on connecting. Nothing is set up or trained."""
        return {"status": "UP", "model_version": MODEL_VERSION}

    @router.post("/predict")
    def predict_tasks(request: StudioRequest, quality: Quality | None = None) -> dict[str, list[dict[str, Any]]]:
        """A brush mask for the rectangle or key points just drawn on the first task."""
        prompts = request.params.context.result if request.params.context else []
        return {
            "results": [
                predict(task, request.label_config, [] if n else prompts, photo_at, **settings.options(None, quality))
                for n, task in enumerate(request.tasks)
            ]
        }

    return router
