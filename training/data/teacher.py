"""Model-labelled outlines for COCO's larger objects, whose polygons are coarse."""

from itertools import groupby

import cv2

from figureground import images
from figureground.core.geometry import Box, bounding_box
from figureground.cutting.sam.model import Sam
from training.data.photos import teacher_mask_path
from training.data.sets import examples
from training.loop import mixed_precision

TEACHER, SIDE = "facebook/sam2.1-hiera-large", 768
MIN_SIZE = 120  # Pixels. In smaller boxes a polygon is as good as the teacher's mask.
PHOTOS = 360  # Those with the most such objects.


def teach() -> None:
    """Write the teacher's mask for each object, given its tight box. An interrupted run goes on."""
    large = [row for row in examples("train/coco") if row.box.area >= MIN_SIZE**2]
    photos = sorted((list(rows) for _, rows in groupby(large, lambda row: row.image)), key=len, reverse=True)[:PHOTOS]
    waiting = [rows for rows in photos if not teacher_mask_path(rows[-1]).exists()]
    sam = Sam(TEACHER, SIDE) if waiting else None
    for rows in waiting:
        rgb = rows[0].rgb()
        with mixed_precision():
            encoding = sam.encode(rgb)
        for row in rows:
            logits = sam.decode(encoding, Box.of(rgb.shape), bounding_box(row.truth()[0]))[0][0]
            images.save(cv2.resize(logits, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC) > 0, teacher_mask_path(row))
