"""The application: routes, errors and the page."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from figureground import __version__
from figureground.core.errors import InputError, TooLargeError
from figureground.core.parallel import available_cores
from figureground.core.text import one_line
from figureground.cutting.segmenter import make_segmenter
from figureground.dataset import Conflict
from figureground.samples import sample
from figureground.server import dataset_schemas, erase_api, rembg_api
from figureground.server.dataset_api import dataset_router
from figureground.server.editor_api import editor_router
from figureground.server.files_api import files_router
from figureground.server.guard import Guard
from figureground.server.pacing import UnfinishedError
from figureground.server.reference import reference_page
from figureground.server.responses import binary
from figureground.server.schemas import Problem
from figureground.server.settings import Settings
from figureground.server.source import Source
from figureground.server.studio_api import studio_router
from figureground.server.uploads import Uploads

PAGE = Path(__file__).with_name("page")
PROBLEMS: dict[int | str, Any] = {
    status: {"description": cause, "content": {"application/json": {"schema": Problem.model_json_schema()}}}
    for status, cause in {
        400: "Input that cannot be used",
        401: "No token",
        403: "A foreign Host or Origin",
        404: "No such photo or dataset",
        408: "The request stalled",
        409: "What an edit was made on has changed",
        413: "Past a limit of size",
        422: "Not the fields described here",
        424: "A file could not be read or written",
        429: "Too many requests waiting, or recipes that need a further request",
    }.items()
}
# Windows takes media types from its registry, where other programs map .js to text/plain, and browsers then refuse it.
PAGE_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
STATUSES: dict[type[Exception], int] = {TooLargeError: 413, Conflict: 409, InputError: 400, OSError: 424}
MIN_WORKERS = 4  # A draft must find one free beside the real cut, the alternatives and a tile.


async def _problem(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, UnfinishedError):
        return JSONResponse({"detail": str(error)}, 429, {"Retry-After": "0"})
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, cause = 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    else:
        status, cause = next(status for kind, status in STATUSES.items() if isinstance(error, kind)), str(error)
    return JSONResponse({"detail": one_line(cause)}, status)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # More jobs at once than this would only multiply the memory in use.
    current_default_thread_limiter().total_tokens = max(MIN_WORKERS, available_cores() + 1)
    with app.state.source.running():
        yield


def create_app(settings: Settings) -> FastAPI:
    """The service as an ASGI application."""
    app = FastAPI(
        title="figureground", version=__version__, docs_url=None, redoc_url=None, lifespan=_lifespan, responses=PROBLEMS
    )
    app.add_middleware(Guard, settings=settings)
    for kind in (*STATUSES, UnfinishedError, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    make_segmenter(settings.method or "network", settings.quality, settings.model)  # Refuses bad options at the start.
    uploads = Uploads()
    source = app.state.source = Source(settings, uploads)
    for router in (
        files_router(settings),
        erase_api.erase_router(settings),
        rembg_api.rembg_router(settings),
        editor_router(uploads, source.cuts),
        dataset_router(source),
        studio_router(uploads, settings),
    ):
        app.include_router(router)
    for suffix, media_type in PAGE_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers even while every worker is busy."""
        return {"status": "ok", "version": __version__}

    @app.get("/api/source")
    def describe_source() -> dataset_schemas.Source:
        """What the service was started on, and the progress of an export or a tracking run."""
        return source.info()

    @app.get("/api/source/photo", **binary("application/octet-stream"))
    def source_photo() -> Response:
        """The one photo that the service was started on."""
        return Response(source.read_photo(), media_type="application/octet-stream")

    @app.get("/api/sample", **binary("image/jpeg"))
    def sample_photo() -> Response:
        """The photo that comes with the package."""
        return FileResponse(sample())

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return HTMLResponse(reference_page(app.openapi()))

    return app
