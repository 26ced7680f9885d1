"""What lies behind and under a composite's object: walls, floors, lettering, shadows and reflections."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from figureground.core.arrays import Floats
from training.data import artwork, drawings
from training.data.drawings import blur, over
from training.data.sprites import Sprite

LETTERS = list("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdeghknopstuy0123456789&")


def _lettered(rng: Generator, image: Floats) -> Floats:
    side, layer = len(image), Image.new("L", image.shape[:2])
    for _ in range(rng.integers(1, 3)):
        size = side * np.exp(rng.uniform(np.log(0.05), np.log(0.4)))
        text, face = "".join(rng.choice(LETTERS, rng.integers(3, 12))), artwork.font(rng, size)
        place = side * rng.uniform(0.3, 0.7), side * rng.uniform(0.1, 0.6)
        ImageDraw.Draw(layer).text(place, text, 255, face, "mm", stroke_width=int(size * rng.choice([0, 0.02])))
    tint = np.full(3, rng.uniform(0, 150)) if rng.random() < 0.6 else rng.uniform(0, 255, 3)
    return over(image, tint, np.asarray(layer) * np.float32(1 / 255))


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


def studio(rng: Generator, side: int) -> Floats:
    """A wall and a floor, mostly plain and pale."""
    colour = np.float32(rng.uniform(185, 255) + rng.normal(0, 3, 3)) if rng.random() < 0.65 else None
    image = drawings.paint(rng, side, colour)
    if rng.random() < 0.45:
        image = _lettered(rng, image)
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
    return blur(image, side * rng.uniform(0.002, 0.015)) if rng.random() < 0.35 else image


def _underside(coverage: Floats) -> tuple[Floats, Floats]:
    """For each column, the object's lowest row, and that of its convex hull: the floor under it."""
    mask, columns = coverage > 0.5, np.arange(len(coverage))
    lowest = np.where(mask.any(axis=0), len(mask) - 1 - mask[::-1].argmax(axis=0), -1)
    points = np.stack([columns, lowest], axis=1)[lowest >= 0].astype(np.int32)
    hull = cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), cv2.convexHull(points), 1)
    return lowest, np.where(lowest >= 0, len(mask) - 1 - hull[::-1].argmax(axis=0), -1)


def grounded(rng: Generator, image: Floats, sprite: Sprite) -> Floats:
    """The backdrop with the object's reflection, cast shadow and contact shadow, none of which is part of it."""
    side, coverage = len(image), sprite.coverage
    if coverage.max() <= 0.5:
        return image
    lowest, floor = _underside(coverage)
    foot, rows = lowest.max(), np.arange(side, dtype=np.float32)[:, None]
    if rng.random() < 0.3:
        mirror = np.array([[1, 0, 0], [0, -1, 2 * foot]], np.float32)
        colours, alpha = (cv2.warpAffine(each, mirror, (side, side)) for each in (sprite.colours, sprite.alpha))
        fading = np.exp(-np.abs(rows - foot) / (side * rng.uniform(0.03, 0.3))) * rng.uniform(0.15, 0.6)
        image = over(image, colours, blur(alpha, side * rng.uniform(0.001, 0.01)) * fading.astype(np.float32))
    light = np.ones_like(coverage)
    if rng.random() < 0.6:
        matrix = np.array([[1, 0, rng.normal(0, 0.035) * side], [0, 1, rng.normal(0.02, 0.025) * side]])
        if rng.random() < 0.6:
            lean, height = rng.normal(0, 0.6), rng.uniform(0.1, 0.6)
            matrix = np.array([[1, lean, -lean * foot], [0, height, (1 - height) * foot]])
        cast = blur(cv2.warpAffine(sprite.alpha, matrix, (side, side)), side * rng.uniform(0.002, 0.03))
        light *= 1 - np.float32(rng.uniform(0.1, 0.65)) * cast
    if rng.random() < 0.8:
        near = floor > foot - side * rng.uniform(0.05, 0.3)
        top, bottom = floor - side * rng.uniform(0.03, 0.15), floor + side * rng.normal(0, 0.012)
        pool = ((rows > top) & (rows < bottom) & near).astype(np.float32)
        light *= 1 - np.float32(rng.uniform(0.3, 0.9)) * blur(pool, side * rng.uniform(0.005, 0.035))
        touching = (np.abs(rows - lowest) < side * rng.uniform(0.004, 0.014)) & near & (floor - lowest < side * 0.015)
        light *= 1 - np.float32(rng.uniform(0.3, 0.95)) * blur(
            touching.astype(np.float32), side * rng.uniform(0.002, 0.01)
        )
    return image * cv2.merge([light] * 3)
