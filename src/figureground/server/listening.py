"""Opening the port."""

import ipaddress
import secrets
import socket
import threading
import webbrowser
from dataclasses import dataclass, replace
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI

from figureground.core.errors import InputError
from figureground.cutting import cut
from figureground.samples import sample
from figureground.server.app import create_app
from figureground.server.settings import Settings
from figureground.stacking import layers


def _warm_up() -> None:
    """Load every model and kernel, so that the first real request is as quick as the rest."""
    cut(sample(), (170, 10, 420, 310), quality="fast")
    layers(sample(), [(170, 10, 420, 310), (70, 70, 490, 395)]).layers[0].cut.alpha.sum()
    cut(sample(), (170, 10, 270, 110), method="adaptive")


@dataclass(frozen=True)
class Listener:
    app: FastAPI
    port: socket.socket
    url: str

    def run(self, *, browser: bool) -> None:
        threading.Thread(target=_warm_up).start()
        if browser:
            threading.Thread(target=webbrowser.open, args=[self.url], daemon=True).start()
        # No access log: the first address of the page holds the token.
        uvicorn.Server(uvicorn.Config(self.app, log_level="warning", access_log=False, proxy_headers=False)).run(
            [self.port]
        )


def listen(settings: Settings, host: str, port: int) -> Listener:
    """Bind the address. Off loopback there is always a token, made here if none was given."""
    try:
        opened = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port}: {error.strerror}; choose another --port or --host"
        ) from error
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    bound, port = opened.getsockname()[:2]
    address = ipaddress.ip_address(bound)
    if not address.is_loopback:
        settings = replace(settings, token=settings.token or secrets.token_urlsafe(24))
    name = "localhost" if address.is_unspecified else f"[{bound}]" if address.version == 6 else bound
    query = f"?token={quote(settings.token, safe='')}" if settings.token else ""
    try:
        return Listener(create_app(settings), opened, f"http://{name}:{port}/{query}")
    except BaseException:
        opened.close()
        raise
