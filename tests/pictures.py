"""Small pictures whose right answer is obvious."""

import io

import numpy as np
from PIL import Image

GROUND, RED, BLUE = (225, 225, 210), (200, 40, 40), (40, 70, 190)
DISC_BOX = (45, 15, 135, 105)
RING_BOX = (45, 45, 425, 255)
TWO_BOXES = [(35, 35, 165, 165), (115, 55, 235, 175)]


def disc_mask(shape, x, y, radius):
    rows, columns = np.indices(shape)
    return np.hypot(columns + 0.5 - x, rows + 0.5 - y) < radius


def painted(*layers, ground=GROUND, noise=2):
    """An RGB picture from (mask, colour) pairs, back to front."""
    image = np.full((*layers[0][0].shape, 3), ground, float)
    for mask, colour in layers:
        image[mask] = colour
    return np.clip(image + np.random.default_rng(0).normal(0, noise, image.shape), 0, 255).astype(np.uint8)


def disc():
    mask = disc_mask((120, 200), 90, 60, 40)
    return painted((mask, RED)), mask


def ring_beside_disc():
    shape = 300, 500
    mask = disc_mask(shape, 150, 150, 90) & ~disc_mask(shape, 150, 150, 50) | disc_mask(shape, 350, 150, 60)
    return painted((mask, RED)), mask


def two_discs():
    """A blue disc that hides part of a red one: the picture, and its labels, red being 1."""
    red, blue = disc_mask((200, 280), 100, 100, 60), disc_mask((200, 280), 175, 115, 55)
    return painted((red, RED), (blue, BLUE)), np.where(blue, 2, red).astype(np.uint8)


def encoded(image, format="PNG", **options):
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data) if isinstance(data, bytes) else data))


def with_orientation(upright, orientation, format="JPEG", **options):
    """A file that stores the picture turned, with the EXIF tag that turns it back."""
    undo = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}
    stored = Image.fromarray(upright)
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encoded(stored.transpose(undo[orientation]) if orientation in undo else stored, format, exif=exif, **options)
