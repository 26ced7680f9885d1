"""What an object does to the floor that it stands on."""

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import Floats
from training.data.drawings import blur
from training.data.layers import Layer
from training.data.sprites import Sprite


def _underside(coverage: Floats) -> tuple[Floats, Floats]:
    """For each column, the object's lowest row, and that of its convex hull: the floor under it."""
    mask, columns = coverage > 0.5, np.arange(len(coverage))
    lowest = np.where(mask.any(axis=0), len(mask) - 1 - mask[::-1].argmax(axis=0), -1)
    points = np.stack([columns, lowest], axis=1)[lowest >= 0].astype(np.int32)
    hull = cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), cv2.convexHull(points), 1)
    return lowest, np.where(lowest >= 0, len(mask) - 1 - hull[::-1].argmax(axis=0), -1)


def ground(rng: Generator, layer: Layer, sprite: Sprite) -> None:
    """Draw the object's reflection, cast shadow and contact shadow, none of which is part of it."""
    side, coverage = len(sprite.coverage), sprite.coverage
    if coverage.max() <= 0.5:
        return
    lowest, floor = _underside(coverage)
    foot, rows = lowest.max(), np.arange(side, dtype=np.float32)[:, None]
    if rng.random() < 0.3:
        mirror = np.array([[1, 0, 0], [0, -1, 2 * foot]], np.float32)
        colours, alpha = (cv2.warpAffine(each, mirror, (side, side)) for each in (sprite.colours, sprite.alpha))
        fading = np.exp(-np.abs(rows - foot) / (side * rng.uniform(0.03, 0.3))) * rng.uniform(0.15, 0.6)
        layer.lay(Sprite(colours, blur(alpha, side * rng.uniform(0.001, 0.01)) * fading.astype(np.float32)))
    light = np.ones_like(coverage)
    if rng.random() < 0.6:
        matrix = np.array([[1, 0, rng.normal(0, 0.035) * side], [0, 1, rng.normal(0.02, 0.025) * side]])
        if rng.random() < 0.6:
            lean, height = rng.normal(0, 0.6), rng.uniform(0.1, 0.6)
            matrix = np.array([[1, lean, -lean * foot], [0, height, (1 - height) * foot]])
        cast = blur(cv2.warpAffine(sprite.alpha, matrix, (side, side)), side * rng.uniform(0.002, 0.03))
        light *= 1 - np.float32(rng.uniform(0.1, 0.65)) * cast
    if rng.random() < 0.85:
        near = floor > foot - side * rng.uniform(0.05, 0.3)
        top, bottom = floor - side * rng.uniform(0.05, 0.2), floor + side * rng.normal(0, 0.012)
        pool = ((rows > top) & (rows < bottom) & near).astype(np.float32)
        light *= 1 - np.float32(rng.uniform(0.3, 0.92)) * blur(pool, side * rng.uniform(0.005, 0.035))
        # Less light reaches the floor the deeper it lies under the object, and where the two touch.
        covered = blur(sprite.alpha, side * rng.uniform(0.008, 0.04)) * blur(pool, side / 40)
        light *= (1 - covered * np.float32(rng.uniform(0, 1.8))).clip(0.15, 1)
        touching = (np.abs(rows - lowest) < side * rng.uniform(0.004, 0.014)) & near & (floor - lowest < side * 0.015)
        contact = blur(touching.astype(np.float32), side * rng.uniform(0.002, 0.01))
        light *= 1 - np.float32(rng.uniform(0.3, 0.95)) * contact
    layer.darken(light)
