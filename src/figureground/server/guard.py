"""Who may ask, and how much."""

import asyncio
import base64
import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import quote, unquote

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from figureground.server.settings import (
    MAX_ARRIVING_BYTES,
    MAX_JSON_BYTES,
    MAX_UPLOAD_BYTES,
    MAX_WAITING,
    STALL_SECONDS,
    Settings,
)

COOKIE = "figureground-token"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _is_loopback(host: str) -> bool:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    with suppress(ValueError):
        return name.lower() == "localhost" or ipaddress.ip_address(name).is_loopback
    return False


def _offered_token(request: Request) -> str:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":  # Label Studio knows no other kind. The token is the password.
        with suppress(ValueError):
            return base64.b64decode(value).decode().partition(":")[2]
    return value or unquote(request.cookies.get(COOKIE, ""))


def _is_own_page(request: Request) -> bool:
    """Whether a request comes from this service's page, or from no page at all.

    A proxy may rewrite Host. No page can set the other two headers on a request to another site.
    """
    origin, names = request.headers.get("origin"), map(request.headers.get, ("host", "x-forwarded-host"))
    own = [f"{scheme}://{name}" for name in names if name for scheme in ("http", "https")]
    return origin is None or origin in own or request.headers.get("sec-fetch-site") == "same-origin"


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"the request is larger than {limit // 2**20} MB")


def _busy() -> HTTPException:
    return HTTPException(429, "too many requests are already waiting; try again in a moment", {"Retry-After": "1"})


class Guard:
    """Middleware. A request takes a place in the queue only once its body is whole, so stalled ones block nobody."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings, self.waiting, self.arriving_bytes = app, settings, 0, 0

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), (self.settings.token or "").encode())

    def _intercept(self, request: Request, limit: int) -> Response | None:
        """Refuse the request, or answer it here, or let it pass."""
        token, path = self.settings.token, request.scope["path"]
        # The service cannot know its other names; under those, the token stops pages from other sites.
        if not token and not _is_loopback(request.headers.get("host", "")):
            raise HTTPException(403, "the Host header is not this machine's loopback address; set --token to allow it")
        if not _is_own_page(request):
            raise HTTPException(403, "requests from other sites' pages are refused")
        if token and path == "/" and self._is_token(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            response.set_cookie(COOKIE, quote(token, safe=""), httponly=True, samesite="lax")
            return response
        if token and path != "/health" and not self._is_token(_offered_token(request)):
            raise HTTPException(
                401, "a token is needed: open the address that the command printed", {"WWW-Authenticate": "Bearer"}
            )
        if (length := request.headers.get("content-length", "")).isdecimal() and int(length) > limit:
            raise _too_large(limit)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, received, queued = Request(scope), 0, False
        limit = MAX_UPLOAD_BYTES if request.headers.get("content-type", "").startswith("multipart/") else MAX_JSON_BYTES
        has_body = request.headers.get("content-length", "0") != "0" or "transfer-encoding" in request.headers

        def join_queue() -> None:
            nonlocal queued
            if self.waiting >= MAX_WAITING:
                raise _busy()
            queued, self.waiting = True, self.waiting + 1

        async def receive_body() -> Message:
            nonlocal received
            if queued or not has_body:
                return await receive()
            try:
                message = await asyncio.wait_for(receive(), STALL_SECONDS)
            except TimeoutError:
                raise HTTPException(408, f"nothing arrived for {STALL_SECONDS:g} s", {"Connection": "close"}) from None
            size = len(message.get("body", b""))
            received, self.arriving_bytes = received + size, self.arriving_bytes + size
            if received > limit:
                raise _too_large(limit)
            if self.arriving_bytes > MAX_ARRIVING_BYTES:
                raise _busy()
            if message["type"] == "http.request" and not message.get("more_body"):
                join_queue()
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        try:
            answer = self._intercept(request, limit) or self.app
            if not has_body and scope["path"].startswith("/api/"):
                join_queue()
        except HTTPException as error:
            answer = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
        try:
            await answer(scope, receive_body, with_headers)
        finally:
            self.waiting -= queued
            self.arriving_bytes -= received
        return None
