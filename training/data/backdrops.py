"""What lies behind a composite's object: walls, floors, lettering and scenery."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from figureground.core.arrays import Floats
from training.data import artwork, drawings
from training.data.drawings import blur, over

LETTERS = list("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdeghknopstuy0123456789&")


def _lettered(rng: Generator, image: Floats) -> Floats:
    side, layer = len(image), Image.new("L", image.shape[:2])
    for _ in range(rng.integers(1, 3)):
        size = side * np.exp(rng.uniform(np.log(0.06), np.log(0.5)))
        text, face = "".join(rng.choice(LETTERS, rng.integers(3, 12))), artwork.font(rng, size)
        place = side * rng.uniform(0.3, 0.7), side * rng.uniform(0.1, 0.6)
        ImageDraw.Draw(layer).text(place, text, 255, face, "mm", stroke_width=int(size * rng.choice([0, 0.02])))
    tint = np.full(3, rng.uniform(0, 150)) if rng.random() < 0.6 else rng.uniform(0, 255, 3)
    return over(image, tint, blur(np.asarray(layer) * np.float32(1 / 255), rng.uniform(0.3, 1.5)))


def _lined(rng: Generator, image: Floats) -> Floats:
    """Seams, wires and the rims of plinths, which pass behind the object."""
    side, layer = len(image), np.zeros(image.shape[:2], np.uint8)
    for _ in range(rng.integers(1, 4)):
        turn = np.linspace(0, 2 * np.pi, 160)[:, None]
        ring = np.hstack([np.cos(turn), np.sin(turn)]) * (rng.uniform(0.4, 0.9), rng.uniform(0.05, 0.25))
        line = np.array([(-1, 0), (1, 0)]) @ cv2.getRotationMatrix2D(
            (0, 0), rng.choice([0, 90, rng.uniform(0, 180)]), 2
        )
        points = (
            np.add(ring, (0.5, rng.uniform(0.55, 0.8)))
            if rng.random() < 0.3
            else line[:, :2] + rng.uniform(0.1, 0.9, 2)
        )
        drawings.stroke(layer, points * side, max(1, int(side * rng.uniform(0, 0.008))))
    return over(image, rng.uniform(0, 220) + rng.normal(0, 30, 3), layer * np.float32(rng.uniform(0.2, 1) / 255))


def _panelled(rng: Generator, image: Floats) -> Floats:
    """Flat shapes, as of posters, windows and stands."""
    side = len(image)
    for _ in range(rng.integers(1, 4)):
        shape = drawings.shape(rng, side, rng.uniform(0, side, 2), side * rng.uniform(0.1, 0.5))
        image = over(image, drawings.any_colour(rng), blur(shape, rng.uniform(0.4, 2)))
    return image


def studio(rng: Generator, side: int) -> Floats:
    """A wall and a floor, mostly plain and pale."""
    colour = np.float32(
        rng.uniform(185, 255) + rng.normal(0, 3, 3) if rng.random() < 0.65 else drawings.any_colour(rng)
    )
    image = drawings.paint(rng, side, colour)
    image = _panelled(rng, image) if rng.random() < 0.15 else image
    image = _lettered(rng, image) if rng.random() < 0.5 else image
    if rng.random() < 0.65:
        floor = image[0, 0] * np.float32(rng.uniform(0.6, 1.1))
        floor = drawings.paint(rng, side, floor) if rng.random() < 0.7 else drawings.texture(rng, side)
        rows, columns = np.ogrid[:side, :side]
        below = (rows - side * rng.uniform(0.35, 0.75) - columns * rng.normal(0, 0.03)) / rng.choice([1, side / 20])
        image = over(image, floor, below.clip(0, 1).astype(np.float32))
    return _lined(rng, image) if rng.random() < 0.4 else image


def scenery(rng: Generator, side: int) -> Floats:
    """A part of a photo, sharp or out of focus."""
    image = drawings.texture(rng, side, zoom=0.8)
    image = _lettered(rng, image) if rng.random() < 0.08 else image
    return blur(image, side * rng.uniform(0.001, 0.012)) if rng.random() < 0.3 else image


def skin(rng: Generator, side: int) -> Floats:
    """One colour, mostly that of skin."""
    colour = np.array([215, 165, 150]) * rng.uniform(0.7, 1.15) + rng.normal(0, 14, 3)
    return drawings.paint(rng, side, np.float32(colour if rng.random() < 0.65 else rng.uniform(60, 240, 3)))


def pattern(rng: Generator, side: int) -> Floats:
    """Plain paint, or a close view of a photo."""
    return drawings.texture(rng, side, zoom=0.4) if rng.random() < 0.7 else drawings.paint(rng, side)
