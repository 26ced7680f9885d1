"""From a file's coordinates to the pixels of the photo as a viewer shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from figureground.core import mask_codecs
from figureground.core.errors import InputError
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.dataset.records import BOX, MASK, POLYGON, UNCUT, UNREVIEWED, Annotation, Item, Shape
from figureground.images import check_size
from figureground.images.orientation import QUARTER_TURNS, TURNS, upright

SAME_PROPORTIONS = 0.02
THROUGH_CENTRES = ("yolo", "labelme")  # Formats whose tools fill a polygon together with its outline.


@dataclass(frozen=True)
class Placement:
    """Coordinates refer to a picture of size `source`; turned by an EXIF `orientation` and scaled, it fills `frame`.

    Masks refer to one of size `recorded`, which differs from `source` where coordinates are shares.
    """

    source: tuple[int, int]
    recorded: tuple[int, int]
    frame: Box
    orientation: int = 1

    @classmethod
    def of(cls, item: Item, size: Sequence[int], orientation: int = 1) -> "Placement":
        """For a photo of this upright size, which was stored with this EXIF orientation."""
        frame = Box(0, 0, *size)
        width, height = item.size or size
        recorded = width, height
        source = (1, 1) if item.relative else recorded
        is_scaled = abs(width * frame.height / (height * frame.width) - 1) < SAME_PROPORTIONS
        if recorded == frame[2:] or (is_scaled and recorded != frame.shape):
            return cls(source, recorded, frame)
        if abs(height * frame.height / (width * frame.width) - 1) < SAME_PROPORTIONS and orientation in QUARTER_TURNS:
            return cls(source, recorded, frame, orientation)
        raise InputError(f"it is {frame.width} x {frame.height}, but its annotations were made on {width} x {height}")

    @property
    def note(self) -> str | None:
        """What a summary says of photos placed in this way."""
        if self.orientation != 1:
            return "photos labelled before EXIF rotation"
        return "photos labelled at another scale" if self.recorded != self.frame[2:] else None

    @property
    def moves(self) -> bool:
        return self.orientation != 1 or self.source != self.frame[2:]

    def points(self, flat: list[float]) -> list[float]:
        swap, down, across = TURNS.get(self.orientation, (0, 1, 1))
        shares = (np.reshape(flat, (-1, 2)) / self.source)[:, :: -1 if swap else 1]
        return (np.where((across > 0, down > 0), shares, 1 - shares) * self.frame[2:]).round(3).ravel().tolist()

    def shape(self, shape: Shape) -> Shape:
        if self.moves:
            fields = dict(shape.fields)
            if isinstance(triples := fields.get("keypoints"), list) and len(triples) % 3 == 0:
                moved = ([*self.points(p[:2]), p[2]] if p[2] else p for p in np.reshape(triples, (-1, 3)).tolist())
                fields["keypoints"] = [value for point in moved for value in point]
            rings = shape.rings and [self.points(ring) for ring in shape.rings]
            shape = replace(shape, points=self.points(shape.points), rings=rings, fields=fields)
        if shape.kind == BOX:
            xa, ya, xb, yb = shape.points
            return replace(shape, points=[min(xa, xb), min(ya, yb), max(xa, xb), max(ya, yb)])
        return shape

    def _mask(self, shape: Shape) -> Instance:
        source = Box(0, 0, *self.recorded)
        check_size(source.width, source.height)
        if isinstance(shape.runs, str):
            box, mask = source, mask_codecs.from_runs(mask_codecs.coco_runs(shape.runs), source.shape[::-1]).T
        else:
            box = Box(*map(round, shape.points))
            check_size(box.width, box.height)
            mask = mask_codecs.from_runs(shape.runs or [], box.shape)
        if self.orientation == 1 and source == self.frame:
            return Instance.trimmed(reframe(mask, box, box.intersection(self.frame)), box.intersection(self.frame))
        turned = upright(reframe(mask, box, source), self.orientation).astype(np.uint8)
        resized = cv2.resize(turned, self.frame[2:], interpolation=cv2.INTER_NEAREST_EXACT)
        return Instance.trimmed(resized > 0, self.frame)

    def annotation(self, shape: Shape, label: str, format: str) -> Annotation:
        """A shape that was read from this format, in place, with the mask that it already has."""
        placed, instance = self.shape(shape), None
        if shape.kind == MASK:
            instance = self._mask(shape)
        elif shape.kind == POLYGON or shape.rings:
            instance = mask_codecs.filled(placed.rings or [], self.frame, through_centres=format in THROUGH_CENTRES)
        instance = instance and replace(instance, label=label, id=shape.id)
        return Annotation(placed, label, instance, UNCUT if shape.needs_cutting else UNREVIEWED)
