"""How light treats a sprite: shade, gloss, glass and focus. Most make its edge harder to see."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import Floats
from training.data import drawings
from training.data.drawings import blur, over
from training.data.sprites import Sprite, extended


def _with_sheen(sprite: Sprite, sheen: Floats) -> Sprite:
    sheen = sheen.astype(np.float32, copy=False)
    return replace(sprite, sheen=sheen if sprite.sheen is None else np.maximum(sheen, sprite.sheen))


def defocused(sprite: Sprite, sigma: float) -> Sprite:
    """The sprite out of focus, as where the depth of field is shallow."""
    return Sprite(blur(extended(sprite, 3 * sigma), sigma), blur(sprite.coverage, sigma))


def pale(rng: Generator, sprite: Sprite) -> Sprite:
    """The bright parts take most of the backdrop's colour: white on white, or black on black."""
    grey = cv2.cvtColor(sprite.colours, cv2.COLOR_RGB2GRAY)
    return _with_sheen(sprite, ((grey - rng.uniform(-40, 90)) / 50).clip(0, rng.uniform(0.6, 0.9)))


def glossy(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Towards its outline, a smooth surface mirrors what is round it."""
    rim = (2 * (1 - blur(sprite.coverage, size * rng.uniform(0.006, 0.05)))).clip(0, 1)
    patches = (drawings.noise(rng, len(rim), int(rng.integers(3, 9)))[..., 0] + rng.uniform(0, 1.5)).clip(0, 1)
    return _with_sheen(sprite, rim * patches * rng.uniform(0.5, 0.92))


def with_highlights(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Patches and streaks on the body that mirror the backdrop or a lamp. They look like holes, and are none."""
    side, inside = len(sprite.coverage), np.argwhere(sprite.coverage[::4, ::4] > 0.9)[:, ::-1] * 4
    patches = np.zeros((side, side), np.uint8)
    for place in inside[rng.integers(len(inside), size=rng.integers(2, 10))] if len(inside) else ():
        outline = drawings.blob_outline(rng, 0.3, rng.choice([4, 5, 40])) * size * rng.uniform(0.08, 0.33, 2) ** 2
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 180), 1)[:, :2]
        drawings.fill(patches, place + outline @ turn, int(rng.uniform(150, 250)))
    shine = blur(patches * np.float32(1 / 255), 0.5 + size * rng.uniform(0, 0.08) ** 2)
    if rng.random() < 0.6:
        return _with_sheen(sprite, shine)
    return replace(sprite, colours=over(sprite.colours, np.full(3, rng.uniform(215, 255)), shine))


def shaded(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """The underside is dark, like the shadow beside it."""
    drop = max(1, int(size * rng.uniform(0.015, 0.1)))
    below = np.pad(sprite.coverage[drop:], ((0, drop), (0, 0)))
    light = 1 - np.float32(rng.uniform(0.4, 0.92)) * (1 - blur(below, 1 + drop * rng.uniform(0, 0.6)))
    sheen = None if sprite.sheen is None else sprite.sheen * light * light
    return replace(sprite, colours=sprite.colours * cv2.merge([light] * 3), sheen=sheen)


def trimmed(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Highlights and dark trim along the outline, some of the backdrop's colour: strong edges that are not the edge."""
    depth = cv2.distanceTransform((sprite.coverage > 0.5).view(np.uint8), cv2.DIST_L2, 5)
    for _ in range(rng.integers(1, 4)):
        wander = drawings.noise(rng, len(depth), int(rng.integers(4, 12)))[..., 0]
        width, start = size * rng.uniform(0.002, 0.02), size * rng.choice([0, rng.uniform(0, 0.012)])
        reach = np.float32(width) * (wander - np.float32(rng.uniform(-0.3, 0.8))).clip(0, 1.5)
        band = (reach - np.abs(depth - np.float32(start) - reach * 0.8)).clip(0, 1) * np.float32(rng.uniform(0.5, 0.93))
        if rng.random() < 0.35:
            sprite = _with_sheen(sprite, band)
        else:
            tint = np.full(3, rng.choice([rng.uniform(5, 60), 250]))
            sprite = replace(sprite, colours=over(sprite.colours, tint, band))
    return sprite


def glazed(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Glass: clear in the middle and denser towards its rim, with highlights and often a solid part."""
    side = len(sprite.coverage)
    rim = (2 * (1 - blur(sprite.coverage, size * rng.uniform(0.004, 0.035)))).clip(0, 1)
    shine = ((drawings.noise(rng, side, int(rng.integers(6, 16)))[..., 0] - 1.2) * rng.uniform(1, 5)).clip(0, 0.9)
    grey = cv2.cvtColor(sprite.colours, cv2.COLOR_RGB2GRAY)
    marks = (np.abs(grey - blur(grey, size / 60)) * np.float32(rng.uniform(0, 0.02))).clip(0, 0.8)
    clearness = (1 - rim * np.float32(rng.uniform(0.5, 1))) * (1 - shine) * (1 - marks)
    clearness *= np.float32(rng.uniform(0.45, 0.95))
    colours = drawings.paint(rng, side, np.float32(rng.uniform(120, 255) + rng.normal(0, rng.choice([5, 50]), 3)))
    streaks = (120 + 90 * drawings.noise(rng, side, int(rng.integers(8, 30)))).repeat(3, axis=2)
    colours = over(over(colours, streaks, np.maximum(rim, marks)), np.full(3, 255), shine)
    if rng.random() < 0.5:  # A lid, a label or contents.
        rows = np.abs(np.arange(side, dtype=np.float32) - side * rng.uniform(0.1, 0.9))
        solid = np.broadcast_to((side * rng.uniform(0.05, 0.25) - rows).clip(0, 1)[:, None], rim.shape)
        colours, clearness = over(colours, sprite.colours, solid.copy()), clearness * (1 - solid)
    return Sprite(colours, sprite.coverage, clearness.astype(np.float32))


def veiled(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Sheer cloth that hangs in folds from the object."""
    side, inside = len(sprite.coverage), np.argwhere(sprite.coverage[::4, ::4] > 0.9)[:, ::-1] * 4
    if not len(inside):
        return sprite
    top, heading = min(inside[rng.integers(len(inside), size=12)], key=lambda point: point[1]), rng.normal(1.57, 0.5)
    clear, shape = np.ones((side, side), np.float32), np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(3, 9)):
        first, length = heading + rng.normal(0, 0.3), size * rng.uniform(0.5, 0.75)
        turns = first + np.linspace(0, rng.uniform(0.15, 0.7), 12)
        hem = np.stack([np.cos(turns), np.sin(turns)], axis=1) * length * rng.normal(1, 0.015, (12, 1))
        drawings.fill(fold := np.zeros_like(shape), top + np.vstack([(0, 0), hem]))
        clear *= 1 - fold * np.float32(rng.uniform(0.1, 0.35) / 255)
        shape = np.maximum(shape, fold)
    coverage = np.maximum(sprite.coverage, shape * np.float32(1 / 255))
    tint = np.full(3, 245) if rng.random() < 0.6 else drawings.any_colour(rng)
    opacity = 1 - clear * (1 - sprite.coverage)
    colours = over(sprite.colours, tint, (1 - clear) / (opacity + 1e-6))
    return Sprite(colours, coverage, (1 - opacity / (coverage + 1e-6)).clip(0, 1) * (coverage > 0.02))
