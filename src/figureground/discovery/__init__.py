"""Every object of a photo, without prompts."""

from figureground.discovery.api import SPECS, find_objects, objects

__all__ = ["SPECS", "find_objects", "objects"]
