"""Generated scenes, whose truth is exact at any size."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import Array, Floats
from figureground.core.geometry import bounding_box
from training.data import backdrops, drawings, shadows, sprites, strands, surfaces
from training.data.drawings import blur
from training.data.layers import Layer, in_bytes
from training.data.scenes import Scene
from training.data.sprites import Sprite

Backdrop = Callable[[Generator, int], Floats]
PLAIN, BUSY, EITHER = (backdrops.studio,), (backdrops.scenery,), (backdrops.studio, *[backdrops.scenery] * 3)


@dataclass(frozen=True)
class Foreground:
    """A scene that waits for a backdrop of one of these kinds. Its `rgb` is that of a photographed `Layer`."""

    scene: Scene
    through: Array
    backdrops: tuple[Backdrop, ...]


def _photographed(
    rng: Generator, layer: Layer, behind: tuple[Backdrop, ...], *targets: Floats, **facts: object
) -> Foreground:
    """As a camera would give it: the lens softens picture and truth alike."""
    softness = rng.uniform(0.3, 0.6 + len(layer.through) / 1600)
    front, through = layer.photographed(softness)
    return Foreground(Scene(front, *(in_bytes(blur(each, softness)) for each in targets), **facts), through, behind)


def _anywhere(rng: Generator, side: int, inset: float = 0.15) -> Floats:
    return rng.uniform(inset, 1 - inset, 2) * side


def _any_object(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    kinds = sprites.photographed, sprites.assembled, sprites.drawn, sprites.geometric
    return rng.choice(kinds, p=[0.65, 0.18, 0.12, 0.05])(rng, side, centre, size)


def _clutter(rng: Generator, layer: Layer, sprite: Sprite) -> Floats:
    """Draw separate things behind the object. The result covers it and those of them that are mostly in its box."""
    side, everything = len(layer.through), sprite.coverage
    box = bounding_box(everything > 0.5) or bounding_box(everything >= 0)
    for _ in range(rng.integers(1, 4)):
        turn = rng.uniform(0.8 * np.pi, 2.2 * np.pi)
        centre = side * (0.5 + rng.uniform(0.3, 0.5) * np.array([np.cos(turn), np.sin(turn)]))
        thing = (strands.plant if rng.random() < 0.15 else _any_object)(rng, side, centre, side * rng.uniform(0.2, 0.7))
        layer.lay(surfaces.defocused(thing, side * rng.uniform(0.001, 0.006)) if rng.random() < 0.4 else thing)
        seen = thing.coverage * (1 - sprite.coverage)
        if seen[box.slices].sum() > 0.7 * seen.sum():
            everything = np.maximum(everything, thing.coverage)
    return everything


def _alone(
    rng: Generator, sprite: Sprite, behind: tuple[Backdrop, ...], *, cluttered: bool, standing: bool
) -> Foreground:
    layer = Layer(len(sprite.coverage))
    everything = _clutter(rng, layer, sprite) if cluttered else sprite.coverage
    if standing:
        shadows.ground(rng, layer, sprite)
    layer.lay(sprite)
    return _photographed(rng, layer, behind, sprite.coverage, sprite.coverage, everything, crowded=cluttered)


def product(rng: Generator, side: int) -> Foreground:
    """A rigid object that stands in a studio or on a table. Some are white on white."""
    size, plain = side * rng.uniform(0.66, 0.82), rng.random() < 0.65
    sprite = _any_object(rng, side, _anywhere(rng, side, 0.46), size)
    sprite = strands.with_wires(rng, sprite, size) if rng.random() < 0.3 else sprite
    sprite = surfaces.pale(rng, sprite) if plain and rng.random() < 0.25 else sprite
    finishes = {surfaces.trimmed: 0.35, surfaces.glossy: 0.4, surfaces.with_highlights: 0.45, surfaces.shaded: 0.5}
    for finish, share in finishes.items():
        sprite = finish(rng, sprite, size) if rng.random() < share else sprite
    return _alone(rng, sprite, PLAIN if plain else BUSY, cluttered=rng.random() < 0.22, standing=rng.random() < 0.92)


def laden(rng: Generator, side: int) -> Foreground:
    """What rests on an object, within its box, goes with it."""
    size, layer = side * rng.uniform(0.66, 0.82), Layer(side)
    base = _any_object(rng, side, _anywhere(rng, side, 0.46), size)
    load = sprites.photographed(rng, side, _anywhere(rng, side, 0.42), size * rng.uniform(0.25, 0.55))
    for sprite in base, load:
        shadows.ground(rng, layer, sprite)
        layer.lay(sprite)
    whole = np.maximum(base.coverage, load.coverage)
    return _photographed(rng, layer, PLAIN + BUSY, whole, base.coverage * (1 - load.coverage), whole)


def furry(rng: Generator, side: int) -> Foreground:
    """An object with fur or long hair, or a person."""
    size, centre, kind = side * rng.uniform(0.6, 0.8), _anywhere(rng, side, 0.46), rng.random()
    if kind < 0.4:
        size *= rng.uniform(1.1, 2)
        sprite = sprites.person(rng, side, np.add(centre, (0, size / 2 - side * rng.uniform(0.3, 0.4))), size)
        sprite = strands.with_locks(rng, sprite, side * 0.7) if kind < 0.1 else sprite
    else:
        sprite = (strands.furred if kind < 0.72 else strands.with_locks)(
            rng, sprites.photographed(rng, side, centre, size), size
        )
    sprite = surfaces.defocused(sprite, 0.5 + side * rng.uniform(0, 0.0025)) if rng.random() < 0.25 else sprite
    return _alone(rng, sprite, EITHER, cluttered=rng.random() < 0.25, standing=rng.random() < 0.15)


def intricate(rng: Generator, side: int) -> Foreground:
    """An object with the backdrop showing through many gaps."""
    size, centre, kind = side * rng.uniform(0.7, 0.9), _anywhere(rng, side, 0.46), rng.random()
    if kind < 0.35:
        sprite = strands.plant(rng, side, centre, 1.3 * size)
    elif kind < 0.58:
        sprite = strands.framework(rng, side, centre, 0.9 * size)
        if rng.random() < 0.6:
            inner = _any_object(rng, side, _anywhere(rng, side, 0.4), size * rng.uniform(0.3, 0.7))
            sprite = sprites.joined(*[sprite, inner][:: rng.choice([1, -1])])
    elif kind < 0.72:
        sprite = strands.with_cords(rng, sprites.photographed(rng, side, centre, 0.65 * size), size)
    else:
        sprite = strands.with_wires(rng, sprites.photographed(rng, side, centre, 0.85 * size), size)
    return _alone(rng, sprite, EITHER, cluttered=rng.random() < 0.1, standing=rng.random() < 0.3)


def glass(rng: Generator, side: int) -> Foreground:
    """Glass, or something in a veil. Its truth is the whole silhouette."""
    size, centre = side * rng.uniform(0.6, 0.8), _anywhere(rng, side, 0.46)
    if rng.random() < 0.3:
        sprite = surfaces.veiled(rng, sprites.photographed(rng, side, centre, size), size)
    else:
        shape = rng.choice([sprites.assembled, sprites.drawn, _any_object])(rng, side, centre, size)
        sprite = surfaces.glazed(rng, shape, size)
    return _alone(rng, sprite, BUSY, cluttered=rng.random() < 0.2, standing=rng.random() < 0.3)


def _several(rng: Generator, behind: tuple[Backdrop, ...], things: list[Sprite]) -> Foreground:
    layer = Layer(len(things[0].coverage))
    for thing in things:
        layer.lay(thing)
    union = np.max([thing.coverage for thing in things], axis=0)
    return _photographed(rng, layer, behind, union, max((thing.coverage for thing in things), key=np.sum), union)


def apart(rng: Generator, side: int) -> Foreground:
    """Two or three objects in one box, often alike."""
    seed, size, centre, things = rng.integers(2**32), side * rng.uniform(0.1, 0.42), _anywhere(rng, side), []
    for _ in range(rng.choice([2, 2, 2, 3])):
        things.append(sprites.photographed(np.random.default_rng(seed), side, centre, size * rng.uniform(0.55, 1.3)))
        seed += rng.integers(2)
        centre = max((_anywhere(rng, side) for _ in range(3)), key=lambda c: np.hypot(*(c - centre)))
    return _several(rng, (backdrops.pattern,), things)


def crowd(rng: Generator, side: int) -> Foreground:
    """One object among neighbours that overlap it from in front and behind."""
    layer, size, count = Layer(side), side * rng.uniform(0.5, 0.7), rng.integers(2, 4)
    chosen, seed, (one, everything) = rng.integers(count), rng.integers(2**32), np.zeros((2, side, side), np.float32)
    for index in range(count):
        turn = rng.uniform(0, 2 * np.pi)
        offset = size * rng.uniform(0.25, 0.7) * np.array([np.cos(turn), 0.8 * np.sin(turn)]) * (index != chosen)
        source = np.random.default_rng(seed) if index == chosen or rng.random() < 0.3 else rng
        layer.lay(thing := sprites.photographed(source, side, side / 2 + offset, size * rng.uniform(0.7, 1.1)))
        everything = np.maximum(everything, thing.coverage)
        one = thing.coverage if index == chosen else one * (1 - thing.coverage)
    return _photographed(rng, layer, BUSY, one, one, everything, crowded=True)


def graphic(rng: Generator, side: int) -> Foreground:
    """Flat or textured shapes with holes and thin parts."""
    count, turn, things = rng.choice([1, 1, 1, 2, 2, 3]), rng.uniform(0, 2 * np.pi), []
    for angle in turn + 2 * np.pi * np.arange(count) / count:
        centre = side * (0.5 + 0.23 * (count > 1) * np.array([np.cos(angle), np.sin(angle)]))
        size = side * (rng.uniform(0.65, 0.85) if count == 1 else rng.uniform(0.21, 0.42))
        thing = sprites.geometric(rng, side, centre, size)
        things.append(strands.with_wires(rng, thing, size) if rng.random() < 0.2 else thing)
    return _several(rng, (drawings.paint, drawings.paint, *PLAIN, *BUSY), things)


def stain(rng: Generator, side: int) -> Foreground:
    """A mottled patch with a vague edge, like a skin lesion, a cell or a lake."""
    outline = drawings.blob_outline(rng, rng.uniform(0.08, 0.3)) * side * rng.uniform(0.28, 0.42, 2)
    body = cv2.fillPoly(np.zeros((side, side), np.float32), [(outline + side / 2).astype(np.int32)], 1)
    ragged = blur(body, side * rng.uniform(0.003, 0.028))
    ragged *= 1 + drawings.noise(rng, side, 50)[..., 0] * np.float32(rng.uniform(0, 0.35))
    tint = np.array([70, 35, 20]) * rng.uniform(0.3, 1.5) if rng.random() < 0.75 else rng.uniform(100, 255, 3)
    density = rng.uniform(0.25, 0.75) + rng.uniform(0, 0.4) * blur(body, side / 14) ** 4
    density += drawings.noise(rng, side, int(rng.integers(5, 20)))[..., 0] * np.float32(rng.uniform(0, 0.15))
    layer, hairs = Layer(side), np.zeros((side, side), np.uint8)
    layer.lay(Sprite(np.full((side, side, 3), tint, np.float32), (ragged * density).clip(0, 1)))
    for _ in range(rng.choice([0, 0, 3, 12])):
        steps = rng.normal(0, side / 20, 2) + rng.normal(0, side / 140, (14, 2)).cumsum(axis=0)
        drawings.stroke(hairs, _anywhere(rng, side, 0) + steps.cumsum(axis=0), 1)
    layer.darken(1 - hairs / np.float32(400))
    return _photographed(rng, layer, (backdrops.skin,), *[body] * 3, slack=side / 100)
