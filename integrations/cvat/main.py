"""The entry point that Nuclio calls."""

from figureground.integrations.cvat import handler

__all__ = ["handler"]
