"""Which side of each border is in front."""

from figureground.borders.api import ownership
from figureground.borders.contours import WORKING_SIDE
from figureground.borders.ordering import depth_order
from figureground.borders.result import Borders

__all__ = ["WORKING_SIDE", "Borders", "depth_order", "ownership"]
