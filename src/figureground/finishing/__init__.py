"""From an instance to a finished picture."""

from figureground.finishing.cutout import Cutout, combine, cut_out
from figureground.finishing.erasing import erase
from figureground.finishing.overview import contact_sheet
from figureground.finishing.render import encode, render, save
from figureground.finishing.style import Style, check_style

__all__ = ["Cutout", "Style", "check_style", "combine", "contact_sheet", "cut_out", "encode", "erase", "render", "save"]
