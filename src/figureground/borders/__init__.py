"""Which side of each border is in front."""

from figureground.borders.api import ownership
from figureground.borders.ordering import depth_order
from figureground.borders.result import Borders

__all__ = ["Borders", "depth_order", "ownership"]
