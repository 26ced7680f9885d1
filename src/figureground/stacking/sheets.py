"""What the layered file formats are written from."""

from dataclasses import dataclass

from figureground.core.arrays import Array
from figureground.core.geometry import Box


@dataclass(frozen=True)
class Sheet:
    """One layer's RGBA and its place. The first of a stack covers the photo and holds the `flattened` stack."""

    name: str
    box: Box
    rgba: Array
    flattened: Array | None = None
