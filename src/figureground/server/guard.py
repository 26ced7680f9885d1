"""Who may ask, and how much: checked before a request's body is read."""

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

from figureground.server.settings import MAX_JSON_BYTES, MAX_UPLOAD_BYTES, MAX_WAITING, Settings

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


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"the request is larger than {limit // 2**20} MB")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings, self.waiting = app, settings, 0

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), (self.settings.token or "").encode())

    def _intercept(self, request: Request, limit: int, works: bool) -> Response | None:
        """Refuse the request, or answer it here, or let it pass."""
        host, path = request.headers.get("host", ""), request.scope["path"]
        # Off loopback the service cannot know its own names; there the token stops pages from other sites.
        if not self.settings.public and not _is_loopback(host):
            raise HTTPException(403, "the Host header is not this machine's loopback address")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "requests from other sites' pages are refused")
        if self.settings.token and path == "/" and self._is_token(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            response.set_cookie(COOKIE, quote(self.settings.token, safe=""), httponly=True, samesite="lax")
            return response
        if self.settings.token and path != "/health" and not self._is_token(_offered_token(request)):
            raise HTTPException(
                401, "a token is needed: open the address that the command printed", {"WWW-Authenticate": "Bearer"}
            )
        if (length := request.headers.get("content-length", "")).isdecimal() and int(length) > limit:
            raise _too_large(limit)
        if works and self.waiting >= MAX_WAITING:
            raise HTTPException(
                429, f"{MAX_WAITING} requests are already waiting; try again in a moment", {"Retry-After": "1"}
            )
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, received = Request(scope), 0
        limit = MAX_UPLOAD_BYTES if request.headers.get("content-type", "").startswith("multipart/") else MAX_JSON_BYTES
        works = request.method == "POST" or scope["path"].startswith("/api/")

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        try:
            answer = self._intercept(request, limit, works) or self.app
        except HTTPException as error:
            answer, works = JSONResponse({"detail": error.detail}, error.status_code, error.headers), False
        self.waiting += works
        try:
            await answer(scope, counting, with_headers)
        finally:
            self.waiting -= works
        return None
