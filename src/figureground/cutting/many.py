"""`cut_many`: several boxes of one photo."""

from collections.abc import Iterable

from figureground.core.errors import InputError, check_choice
from figureground.core.files import PathLike
from figureground.core.geometry import BoxLike, parse_box
from figureground.core.parallel import parallel_map
from figureground.cutting.api import open_session
from figureground.cutting.prompt import SELECTIONS, Prompt
from figureground.cutting.result import Cut
from figureground.images import ImageLike

PARALLEL_FROM = 8  # Boxes. Fewer do not repay loading the network again for single threads.


def cut_many(
    image: ImageLike,
    boxes: Iterable[BoxLike],
    *,
    method: str | None = None,
    quality: str = "fine",
    model: PathLike | None = None,
    select: str = "auto",
) -> list[Cut]:
    """Cut each of several boxes from one photo, which is decoded once. The options are those of `cut`."""
    check_choice("select", select, SELECTIONS)
    session = open_session(image, method=method, quality=quality, model=model)
    if isinstance(boxes, str) or not isinstance(boxes, Iterable):
        raise InputError(f"boxes must be a list of boxes, not {boxes!r}")
    prompts = [Prompt(parse_box(box, session.photo.frame), select=select) for box in boxes]
    results = parallel_map(session.cut, prompts, 1 if len(prompts) < PARALLEL_FROM else None)
    return [Cut(session, result) for result in results]
