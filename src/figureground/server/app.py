"""The application: routes, errors and the page."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from figureground import __version__
from figureground.core.errors import InputError, TooLargeError
from figureground.core.parallel import available_cores
from figureground.core.text import one_line
from figureground.server import files_api
from figureground.server.cache import Uploads
from figureground.server.editor_api import editor_router
from figureground.server.folder import open_source
from figureground.server.guard import Guard
from figureground.server.reference import reference_page
from figureground.server.schemas import Problem
from figureground.server.settings import Settings
from figureground.server.studio_api import studio_router

PAGE = Path(__file__).with_name("page")
PROBLEMS: dict[int | str, Any] = {
    status: {"description": cause, "content": {"application/json": {"schema": Problem.model_json_schema()}}}
    for status, cause in {
        400: "Input that cannot be used",
        401: "No token",
        403: "A foreign Host or Origin",
        404: "No such photo or entry",
        409: "A file could not be read or written",
        413: "Past a limit of size",
        422: "Not the fields described here",
        429: "Too many requests waiting",
    }.items()
}


async def _problem(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, cause = 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    else:
        status, cause = (
            413 if isinstance(error, TooLargeError) else 400 if isinstance(error, InputError) else 409,
            str(error),
        )
    return JSONResponse({"detail": one_line(cause)}, status)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # More jobs at once than this would only multiply the memory in use.
    current_default_thread_limiter().total_tokens = available_cores() + 1
    yield


def create_app(settings: Settings) -> FastAPI:
    app = FastAPI(
        title="figureground", version=__version__, docs_url=None, redoc_url=None, lifespan=_lifespan, responses=PROBLEMS
    )
    app.add_middleware(Guard, settings=settings)
    for kind in (InputError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    uploads = Uploads()
    for router in (
        files_api.router,
        editor_router(uploads, open_source(settings.source)),
        studio_router(uploads, settings),
    ):
        app.include_router(router)
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers even while every worker is busy."""
        return {"status": "ok", "version": __version__}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return HTMLResponse(reference_page(app.openapi()))

    return app
