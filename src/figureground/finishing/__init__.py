"""From an instance to a finished picture."""

from figureground.finishing.render import Style, check_style, encode, render, save

__all__ = ["Style", "check_style", "encode", "render", "save"]
