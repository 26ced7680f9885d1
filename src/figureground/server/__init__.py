"""The editor and the HTTP service."""

from figureground.server.app import create_app
from figureground.server.listening import listen
from figureground.server.settings import Settings

__all__ = ["Settings", "create_app", "listen"]
