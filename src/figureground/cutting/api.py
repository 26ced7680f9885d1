"""`cut`: the user's arguments are checked here, and trusted below."""

import os

from figureground import images
from figureground.core.errors import InputError, check_choice
from figureground.core.files import PathLike
from figureground.core.geometry import BoxLike, parse_box
from figureground.cutting.hints import HintsLike, parse_hints
from figureground.cutting.prompt import SELECTIONS, Prompt
from figureground.cutting.result import Cut
from figureground.cutting.segmenter import make_segmenter
from figureground.cutting.session import Session
from figureground.images import ImageLike


def open_session(
    image: ImageLike, *, method: str | None = None, quality: str = "fine", model: PathLike | None = None
) -> Session:
    """A session on a photo. The options are those of `cut`."""
    segmenter = make_segmenter(
        "network" if method is None else method, quality, None if model is None else os.fspath(model)
    )
    return Session(images.open(image), segmenter)


def cut(
    image: ImageLike,
    box: BoxLike | None = None,
    *,
    method: str | None = None,
    quality: str = "fine",
    model: PathLike | None = None,
    background: str = "outside",
    select: str = "auto",
    keep: HintsLike = None,
    drop: HintsLike = None,
) -> Cut:
    """Cut an object out of a photo.

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image, array or Photo
        The photo.
    box : (x0, y0, x1, y1), optional
        Round the object, with x1 and y1 exclusive. Without it, the main object is cut.
    method : {"network", "adaptive", "paper", "sam"}
        The embedded network, by default. "adaptive" and "paper" use no weights, and "sam" runs SAM 2.1.
    quality : {"fine", "fast"}
        "fine" looks at large objects in more detail, and draws their outline at full size.
    model : str or path, optional
        For "sam": a name on the Hugging Face hub, or a folder.
    background : {"outside", "inside"}
        Which side of the box is background. With "inside", the default method is "adaptive".
    select : {"auto", "one", "all"}
        One instance, all that is figure in the box, or whichever the box suggests.
    keep, drop : list of (x, y), or array
        Clicks, or boolean masks as scribbles. A keep outside the box grows the box.

    Raises
    ------
    InputError
        With the cause, for any argument that cannot be used.
    """
    check_choice("background", background, ("outside", "inside"))
    check_choice("select", select, SELECTIONS)
    inverted = background == "inside"
    session = open_session(
        image, method="adaptive" if inverted and method is None else method, quality=quality, model=model
    )
    frame = session.photo.frame
    prompt = Prompt(None if box is None else parse_box(box, frame), inverted, select, parse_hints(keep, drop, frame))
    if inverted and prompt.box in (None, frame):
        raise InputError("with the background inside the box, give a box that leaves part of the photo outside")
    return Cut(session, session.cut(prompt))
