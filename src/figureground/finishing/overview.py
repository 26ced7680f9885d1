"""A contact sheet of many cuts, with the doubtful ones first."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Unpack

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError
from figureground.core.geometry import Box, bounding_box
from figureground.core.parallel import parallel_map
from figureground.finishing.cutout import Cutout
from figureground.finishing.erasing import CutLike
from figureground.finishing.render import render
from figureground.finishing.style import Style
from figureground.images import Photo, drawing, profiles
from figureground.images.photo import from_array
from figureground.images.pixels import fitted, to_bytes

TILE, CHECK = 220, 10  # Pixels: the side of a picture, and of the squares that show transparency.
CAPTION_LENGTH = 28
MAX_TILES = 1000
WARNING = (220, 30, 30)


class RatedCut(CutLike, Protocol):
    confidence: float

    @property
    def doubtful(self) -> bool: ...


class Rating(NamedTuple):
    """A cut's place on the sheet. Ratings sort with the doubtful first, and then by confidence."""

    sure: bool
    confidence: float
    name: str


def tile_of(picture: Photo, crop: bool) -> RGB:
    """A picture in a square of the sheet, over a chequerboard. With `crop`, its transparent margins are left out."""
    alpha = np.full(picture.frame.shape, 255, np.uint8) if picture.opacity is None else to_bytes(picture.opacity)
    cutout = Cutout(picture.frame, to_bytes(picture.pixels), alpha)
    cutout = cutout.part((crop and bounding_box(alpha > 0)) or picture.frame)
    rows, columns = fitted(cutout.box.shape, TILE)
    small = cutout.resized(Box(0, 0, columns, rows).moved((TILE - columns) // 2, (TILE - rows) // 2))
    squares = np.indices((TILE, TILE)) // CHECK
    tile = cv2.cvtColor(np.where(squares.sum(axis=0) % 2, 205, 232).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    Cutout(small.box, profiles.convert(small.colours, picture.profile, None), small.alpha).paste(tile)
    return tile


def worst_first(ratings: Sequence[Rating]) -> list[int]:
    """The indices of the cuts that go on the sheet, in its order."""
    return sorted(range(len(ratings)), key=ratings.__getitem__)[:MAX_TILES]


def arrange(tiles: Sequence[tuple[Rating, RGB]]) -> RGB:
    """Tiles in a grid, each with its confidence and name, and the doubtful ones framed in red."""
    panels = []
    for (sure, confidence, name), tile in tiles:
        caption = f"{confidence:.2f} {name if len(name) <= CAPTION_LENGTH - 5 else '...' + name[8 - CAPTION_LENGTH :]}"
        colour, width = ((190, 190, 190), 1) if sure else (WARNING, 7)
        panels.append((caption, cv2.rectangle(tile, (0, 0), (TILE - 1, TILE - 1), colour, width)))
    return drawing.contact_sheet(panels, columns=max(4, round(np.sqrt(1.4 * len(panels)))))


def contact_sheet(cuts: Sequence[RatedCut], names: Sequence[str] | None = None, **style: Unpack[Style]) -> RGB:
    """Draw cuts side by side, to check them at a glance. The doubtful ones come first, framed in red.

    Parameters
    ----------
    cuts : list of Cut
        Of more than 1,000, the least sure are shown.
    names : list of str, optional
        A caption for each. By default, the name of its photo's file, or its number.
    **style
        As for `Cut.save`.
    """
    if not cuts or (names is not None and len(names) != len(cuts)):
        raise InputError("a contact sheet needs at least one cut, and as many names as cuts")
    names = names or [cut.photo.path.name if cut.photo.path else str(number) for number, cut in enumerate(cuts, 1)]
    ratings = [Rating(not cut.doubtful, cut.confidence, str(name)) for cut, name in zip(cuts, names, strict=True)]

    def tile(index: int) -> tuple[Rating, Array]:
        photo = cuts[index].photo
        finished = from_array(render(photo, cuts[index].matted, **style))
        return ratings[index], tile_of(Photo(finished.pixels, finished.opacity, photo.profile), is_unframed(style))

    return arrange(list(parallel_map(tile, worst_first(ratings))))


def is_unframed(style: Style) -> bool:
    return not (style.get("canvas") or style.get("fill"))
