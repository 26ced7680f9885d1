"""Box in, object out."""

from figureground.cutting.api import cut, cut_many
from figureground.cutting.result import Cut

__all__ = ["Cut", "cut", "cut_many"]
