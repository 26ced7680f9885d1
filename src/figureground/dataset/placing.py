"""From a file's coordinates to the pixels of the photo as a viewer shows it."""

from collections import Counter
from dataclasses import dataclass, replace

import cv2
import numpy as np

from figureground.core import mask_codecs
from figureground.core.errors import InputError
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.dataset.model import BOX, MASK, POLYGON, Head, Item, Outcome, Shape
from figureground.images import Photo, check_size
from figureground.images.reading import TURNS, upright

SAME_PROPORTIONS = 0.02
QUARTER_TURNS = 5, 6, 7, 8  # The EXIF orientations that swap width and height.
THROUGH_CENTRES = ("yolo", "labelme")  # Formats whose tools fill a polygon together with its outline.


@dataclass(frozen=True)
class Placement:
    """Coordinates refer to a picture of size `source`; turned by an EXIF `orientation` and scaled, it fills `frame`."""

    source: tuple[int, int]
    frame: Box
    orientation: int = 1

    @classmethod
    def of(cls, item: Item, photo: Photo, notes: Counter[str]) -> "Placement":
        size = photo.width, photo.height
        width, height = item.size or size
        source = (1, 1) if item.relative else (width, height)
        if (width, height) == size:
            return cls(source, photo.frame)
        if abs(width * size[1] / (height * size[0]) - 1) < SAME_PROPORTIONS and (height, width) != size:
            notes["photos labelled at another scale"] += 1
            return cls(source, photo.frame)
        if abs(height * size[1] / (width * size[0]) - 1) < SAME_PROPORTIONS and photo.orientation in QUARTER_TURNS:
            notes["photos labelled before EXIF rotation"] += 1
            return cls(source, photo.frame, photo.orientation)
        raise InputError(f"it is {size[0]} x {size[1]}, but its annotations were made on {width} x {height}")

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
            return replace(shape, points=np.sort(np.reshape(shape.points, (2, 2)), axis=0).ravel().tolist())
        return shape

    def region(self, shape: Shape, size: list[int] | None) -> Instance:
        """The pixels of a shape that is a mask, from a photo of the recorded `size`."""
        source = Box(0, 0, *(size or self.frame[2:]))
        check_size(source.width, source.height)
        if isinstance(shape.runs, str):
            box, mask = source, mask_codecs.from_runs(mask_codecs.coco_runs(shape.runs), source.shape[::-1]).T
        else:
            box = Box(*map(round, shape.points))
            check_size(box.width, box.height)
            mask = mask_codecs.from_runs(shape.runs or [], box.shape)
        if not self.moves:
            return Instance.trimmed(reframe(mask, box, box.intersection(self.frame)), box.intersection(self.frame))
        turned = upright(reframe(mask, box, source), self.orientation).astype(np.uint8)
        return Instance.trimmed(
            cv2.resize(turned, self.frame[2:], interpolation=cv2.INTER_NEAREST_EXACT) > 0, self.frame
        )

    def outcomes(self, head: Head, item: Item) -> list[Outcome]:
        """The item's shapes in place, with the masks that they already have."""
        results = [Outcome(self.shape(shape)) for shape in item.shapes]
        for shape, outcome in zip(item.shapes, results, strict=True):
            if shape.kind == MASK:
                outcome.region = self.region(shape, item.size)
            elif shape.kind == POLYGON or shape.rings:
                rings = outcome.shape.rings or []
                outcome.region = mask_codecs.filled(rings, self.frame, through_centres=head.format in THROUGH_CENTRES)
        return results
