"""`cut` and `cut_many`: the user's arguments are checked here, and trusted below."""

from collections.abc import Iterable

from figureground import images
from figureground.cutting.adopting import adopt
from figureground.cutting.hints import KEEP, Hints, HintsLike, parse_hints
from figureground.cutting.methods import METHODS, first_answer, nothing
from figureground.cutting.planes import READINGS
from figureground.cutting.result import Cut
from figureground.cutting.task import Task
from figureground.errors import InputError, check_choice
from figureground.geometry import BoxLike, parse_box
from figureground.images import ImageLike, Photo
from figureground.threads import many_at_once

POINTED_SLACK = 0.06  # Of the rough mask's size: about what people leave round an object.


def _pointed_at(photo: Photo, task: Task, hints: Hints) -> Cut:
    """Without a box, what is kept chooses the object: find roughly where it is, then cut a box round that."""
    rough = Cut(task, nothing(task)).corrected(hints).bounds
    assert rough
    slack = 2 + round(POINTED_SLACK * max(rough.shape))
    closer = Task.on(
        photo, rough.with_halo(slack, photo.frame.shape), inside=False, method=task.method, select=task.select
    )
    first = Cut(closer, first_answer(closer))
    return adopt(task, first.region, first.confidence).corrected(hints)


def cut(
    image: ImageLike,
    box: BoxLike | None = None,
    *,
    method: str | None = None,
    background: str = "outside",
    select: str = "auto",
    keep: HintsLike = None,
    drop: HintsLike = None,
) -> Cut:
    """Cut an object out of a photo.

    Parameters
    ----------
    image : a path, bytes, a binary file, a Pillow image, an array, or the result of `open`
    box : x0, y0, x1, y1 round the object, with x1 and y1 exclusive; None for the main object
    method : "network", the default, or "adaptive" (Chen, Cui and Chan; nothing trained)
    background : which side of the box is background, "outside" or "inside"; "inside" defaults to "adaptive"
    select : "one" instance, "all" that is figure in the box, or "auto" to decide
    keep, drop : (x, y) clicks, or boolean masks as scribbles; a keep outside the box grows the box

    Raises
    ------
    InputError
        With the cause, for any argument that cannot be used.
    """
    check_choice("background", background, ("outside", "inside"))
    inside = background == "inside"
    if method is None:
        method = "adaptive" if inside else "network"
    check_choice("method", method, METHODS)
    check_choice("select", select, READINGS)
    photo = images.open(image)
    area = None if box is None else parse_box(box, photo.frame)
    if inside and area in (None, photo.frame):
        raise InputError("with the background inside the box, give a box that leaves part of the photo outside")
    hints = parse_hints(keep, drop, photo.frame)
    if hints and area and not inside:
        area = hints.holding_kept(area)
    task = Task.on(photo, area, inside=inside, method=method, select=select)
    if hints and area is None and method == "network" and (hints.marks == KEEP).any():
        return _pointed_at(photo, task, hints)
    first = Cut(task, first_answer(task))
    return first.corrected(hints) if hints else first


def cut_many(
    image: ImageLike, boxes: Iterable[BoxLike], *, method: str | None = None, select: str = "auto"
) -> list[Cut]:
    """Cut each of several boxes from one photo, which is decoded once. The options are those of `cut`."""
    photo = images.open(image)
    if isinstance(boxes, str) or not isinstance(boxes, Iterable):
        raise InputError(f"boxes must be a list of boxes, not {boxes!r}")
    checked = [parse_box(box, photo.frame) for box in boxes]
    return many_at_once(lambda box: cut(photo, box, method=method, select=select), checked)
