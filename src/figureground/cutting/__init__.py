"""Box in, object out."""

from figureground.cutting.api import cut, open_session
from figureground.cutting.many import cut_many
from figureground.cutting.prompt import Prompt
from figureground.cutting.result import Cut
from figureground.cutting.session import Session

__all__ = ["Cut", "Prompt", "Session", "cut", "cut_many", "open_session"]
