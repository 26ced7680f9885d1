"""The routes of a Label Studio ML backend."""

from typing import Any

from fastapi import APIRouter

from figureground.core.errors import InputError
from figureground.images import Photo
from figureground.integrations.label_studio import MODEL_VERSION, Studio, predict
from figureground.server.cache import Cache, Uploads
from figureground.server.schemas import StudioRequest
from figureground.server.settings import MAX_UPLOAD_BYTES, Settings


def studio_router(uploads: Uploads, settings: Settings) -> APIRouter:
    router, ids = APIRouter(prefix="/label-studio"), Cache[str](2**27, len)
    if settings.label_studio and not settings.label_studio.startswith(("http://", "https://")):
        raise InputError(
            f"the Label Studio address must start with http:// or https://, unlike {settings.label_studio}"
        )

    def photo_at(address: str) -> Photo:
        if not settings.label_studio:
            raise InputError("start the service with --label-studio URL, so that it may fetch photos from there")
        if (upload := uploads.find(ids.find(address))) is None:
            upload = uploads.add(
                Studio(settings.label_studio, settings.label_studio_token, MAX_UPLOAD_BYTES).fetch(address)
            )
            ids.put(address, upload.id)
        return upload.photo

    @router.get("/health")
    @router.post("/setup")
    @router.post("/webhook")
    async def ready() -> dict[str, str]:
        """Label Studio asks these on connecting. Nothing is set up or trained."""
        return {"status": "UP", "model_version": MODEL_VERSION}

    @router.post("/predict")
    def predict_tasks(request: StudioRequest) -> dict[str, list[dict[str, Any]]]:
        """A brush mask for the rectangle or key points just drawn on the first task."""
        prompts = request.params.context.result if request.params.context else []
        return {
            "results": [
                predict(task, request.label_config, [] if n else prompts, photo_at)
                for n, task in enumerate(request.tasks)
            ]
        }

    return router
