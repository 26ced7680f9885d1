"""Scenes to train on: labelled photos and composites, each with the three meanings of its box."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import RGB, Floats
from figureground.core.geometry import bounding_box
from training.data import backdrops, drawings, sprites
from training.data.drawings import blur, over
from training.data.photos import Labelled, decoded, draw, draw_taught, portraits
from training.data.sets import IGNORED
from training.data.sprites import Sprite


@dataclass(frozen=True)
class Scene:
    """A picture, and from 0 to 1: what a box round `auto` means, its single instance, and all figure in that box.

    Attributes
    ----------
    counted : the weight of each pixel in the loss, if it is not 1
    slack : by how many pixels the outline may be off; 0 where `auto` is true alpha
    crowded : a loose box would be ambiguous
    """

    rgb: RGB
    auto: Floats
    one: Floats
    everything: Floats
    counted: Floats | None = None
    slack: float = 0
    crowded: bool = False


def of_masks(photo: Labelled, *masks: np.ndarray, **facts: object) -> Scene:
    return Scene(photo.rgb, *(mask.astype(np.float32) for mask in (*masks, photo.labels != IGNORED)), **facts)


def salient(rng: Generator, side: int) -> Scene:
    name = rng.choice(["ecssd", "pascal_s", "davis"], p=[0.55, 0.3, 0.15])
    mask = (photo := draw(rng, name)).mask
    return of_masks(photo, mask, sprites.main_body(mask), mask, slack=1.5 if name == "pascal_s" else 0.7)


def _instance(rng: Generator, photo: Labelled, slack: float) -> Scene:
    """One object of a cluttered photo; now and then two, where neither would explain the box alone."""
    labels = photo.labels
    one = auto = photo.mask
    box = bounding_box(one)
    areas = np.bincount(labels.ravel(), minlength=256)
    areas[[0, IGNORED]] = 0
    if rng.random() < 0.04:
        other = labels == rng.choice(np.flatnonzero(areas))
        both = box.union(bounding_box(other))
        if 1.8 * max(box.area, bounding_box(other).area) < both.area < 8 * box.area:
            auto, box, one = one | other, both, max(one, other, key=np.count_nonzero)
    boxed = np.bincount(labels[box.with_halo(4, labels.shape).slices].ravel(), minlength=256)
    everything = auto | ((areas > 0) & (boxed > 0.6 * areas))[labels]
    return of_masks(photo, auto, one, everything, slack=slack, crowded=True)


def polygon(rng: Generator, side: int) -> Scene:
    """A COCO object that is not far smaller than the network's input."""
    while True:
        photo = draw(rng, "coco")
        if bounding_box(photo.mask).area ** 0.5 > 1.3 * (side - 200):
            return _instance(rng, photo, 3)


def taught(rng: Generator, side: int) -> Scene:
    return _instance(rng, draw_taught(rng), 1.5)


def portrait(rng: Generator, side: int) -> Scene:
    row = portraits()[rng.integers(len(portraits()))]
    rgb, alpha = decoded(row.image, "RGB"), decoded(row.matte, "L")
    if rng.random() < 0.4:  # Closer, for more hair.
        rows = slice(0, int(row.box.y0 + row.box.height * rng.uniform(0.35, 0.8)))
        rgb, alpha = rgb[rows], alpha[rows]
    scale = min(1, 2 * side / max(alpha.shape))
    rgb, alpha = (cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for each in (rgb, alpha))
    return Scene(rgb, *[alpha / np.float32(255)] * 3)


def _photographed(rng: Generator, image: Floats, *targets: Floats, **facts: object) -> Scene:
    """A composite as a camera would give it: the lens softens picture and truth alike."""
    softness = rng.uniform(0.3, 0.6 + len(image) / 1600)
    rgb = blur(image, softness).clip(0, 255).astype(np.uint8)
    return Scene(rgb, *(blur(target, softness) for target in targets), **facts)


def _anywhere(rng: Generator, side: int, inset: float = 0.15) -> Floats:
    return rng.uniform(inset, 1 - inset, 2) * side


def _any_object(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    return rng.choice([sprites.photographed, sprites.drawn, sprites.geometric], p=[0.7, 0.18, 0.12])(
        rng, side, centre, size
    )


def _clutter(rng: Generator, image: Floats) -> Floats:
    """A separate thing behind the object, mostly outside its box."""
    side, turn = len(image), rng.uniform(0.8 * np.pi, 2.2 * np.pi)
    centre = side * (0.5 + rng.uniform(0.35, 0.5) * np.array([np.cos(turn), np.sin(turn)]))
    thing = _any_object(rng, side, centre, side * rng.uniform(0.3, 0.7))
    return over(image, thing.colours, thing.alpha)


def product(rng: Generator, side: int) -> Scene:
    """A rigid object that stands in a studio or on a table. Some are white on white, and some glass."""
    size, plain = side * rng.uniform(0.66, 0.82), rng.random() < 0.7
    sprite = _any_object(rng, side, _anywhere(rng, side, 0.46), size)
    image = (backdrops.studio if plain else backdrops.scenery)(rng, side)
    ground, finish = image[::8, ::8].mean(axis=(0, 1)), rng.random()
    if finish < 0.25 and plain:  # The bright parts take the wall's colour.
        grey = cv2.cvtColor(sprite.colours, cv2.COLOR_RGB2GRAY)
        pale = ground + rng.normal(-8, 14) + (sprite.colours - 170) * rng.uniform(0.1, 0.35)
        share = ((grey - rng.uniform(-40, 70)) / 50).clip(0, 1).astype(np.float32)
        sprite = replace(sprite, colours=over(sprite.colours, pale.astype(np.float32), share))
    if finish > 0.93:
        sprite = sprites.glazed(rng, sprite, size)
    else:
        sprite = sprites.trimmed(rng, sprite, size, ground) if rng.random() < 0.4 else sprite
        sprite = sprites.with_wires(rng, sprite, size) if rng.random() < 0.15 else sprite
    cluttered = rng.random() < 0.2
    image = backdrops.grounded(rng, _clutter(rng, image) if cluttered else image, sprite)
    image, one = over(image, sprite.colours, sprite.alpha), sprite.coverage
    whole = one
    if finish < 0.93 and rng.random() < 0.1:  # What rests on an object, within its box, goes with it.
        load = sprites.photographed(rng, side, _anywhere(rng, side, 0.42), size * rng.uniform(0.25, 0.55))
        image = over(backdrops.grounded(rng, image, load), load.colours, load.alpha)
        whole, one = np.maximum(one, load.coverage), one * (1 - load.coverage)
    return _photographed(rng, image, whole, one, whole, crowded=cluttered)


def furry(rng: Generator, side: int) -> Scene:
    """An object with hair, or a person, before a new background."""
    size, centre = side * rng.uniform(0.6, 0.8), _anywhere(rng, side, 0.46)
    if rng.random() < 0.4:
        sprite = sprites.person(rng, side, np.add(centre, (0, side * rng.uniform(0.15, 0.3))), 1.4 * size)
    else:
        sprite = sprites.furred(rng, sprites.photographed(rng, side, centre, size), size)
    sprite = sprites.defocused(sprite, 0.5 + side * rng.uniform(0, 0.003)) if rng.random() < 0.25 else sprite
    image = (backdrops.studio if rng.random() < 0.25 else backdrops.scenery)(rng, side)
    image = _clutter(rng, image) if rng.random() < 0.3 else image
    return _photographed(rng, over(image, sprite.colours, sprite.alpha), *[sprite.coverage] * 3)


def _several(rng: Generator, image: Floats, things: list[Sprite]) -> Scene:
    for thing in things:
        image = over(image, thing.colours, thing.alpha)
    union = np.max([thing.coverage for thing in things], axis=0)
    return _photographed(rng, image, union, max((thing.coverage for thing in things), key=np.sum), union)


def apart(rng: Generator, side: int) -> Scene:
    """Two or three objects in one box, often alike."""
    image = drawings.texture(rng, side, zoom=0.4) if rng.random() < 0.8 else drawings.paint(rng, side)
    seed, size, centre, things = rng.integers(2**32), side * rng.uniform(0.1, 0.42), _anywhere(rng, side), []
    for _ in range(rng.choice([2, 2, 2, 3])):
        things.append(sprites.photographed(np.random.default_rng(seed), side, centre, size * rng.uniform(0.55, 1.3)))
        seed += rng.integers(2)
        centre = max((_anywhere(rng, side) for _ in range(3)), key=lambda c: np.hypot(*(c - centre)))
    return _several(rng, image, things)


def crowd(rng: Generator, side: int) -> Scene:
    """One object among neighbours that overlap it from in front and behind."""
    image, size, count = backdrops.scenery(rng, side), side * rng.uniform(0.5, 0.7), rng.integers(2, 4)
    chosen, seed, (one, everything) = rng.integers(count), rng.integers(2**32), np.zeros((2, side, side), np.float32)
    for index in range(count):
        turn = rng.uniform(0, 2 * np.pi)
        offset = size * rng.uniform(0.25, 0.7) * np.array([np.cos(turn), 0.8 * np.sin(turn)]) * (index != chosen)
        source = np.random.default_rng(seed) if index == chosen or rng.random() < 0.3 else rng
        thing = sprites.photographed(source, side, side / 2 + offset, size * rng.uniform(0.7, 1.1))
        image, everything = over(image, thing.colours, thing.alpha), np.maximum(everything, thing.coverage)
        one = thing.coverage if index == chosen else one * (1 - thing.coverage)
    return _photographed(rng, image, one, one, everything, crowded=True)


def graphic(rng: Generator, side: int) -> Scene:
    """Flat or textured shapes with holes and thin parts."""
    image = [drawings.paint, drawings.paint, backdrops.studio, backdrops.scenery][rng.integers(4)](rng, side)
    count, turn, things = rng.choice([1, 1, 1, 2, 2, 3]), rng.uniform(0, 2 * np.pi), []
    for angle in turn + 2 * np.pi * np.arange(count) / count:
        centre = side * (0.5 + 0.23 * (count > 1) * np.array([np.cos(angle), np.sin(angle)]))
        size = side * (rng.uniform(0.65, 0.85) if count == 1 else rng.uniform(0.21, 0.42))
        pair = [sprites.geometric(rng, side, centre, size) for _ in range(2)]
        thing = max(pair, key=lambda each: np.abs(each.colours[::16, ::16] - image[::16, ::16]).mean())
        things.append(sprites.with_wires(rng, thing, size) if rng.random() < 0.2 else thing)
    return _several(rng, image, things)


def stain(rng: Generator, side: int) -> Scene:
    """A mottled patch with a vague edge, like a skin lesion, a cell or a lake."""
    ground = np.array([215, 165, 150]) * rng.uniform(0.7, 1.15) + rng.normal(0, 14, 3)
    ground = ground if rng.random() < 0.65 else rng.uniform(10, 240, 3)
    darker = ground * rng.uniform(0.35, 0.85) * (1, 0.85, 0.75)
    tint = darker if ground.mean() > 90 else ground + rng.uniform(40, 140, 3)
    outline = drawings.blob_outline(rng, rng.uniform(0.08, 0.3)) * side * rng.uniform(0.28, 0.42, 2)
    body = cv2.fillPoly(np.zeros((side, side), np.float32), [(outline + side / 2).astype(np.int32)], 1)
    ragged = blur(body, side * rng.uniform(0.003, 0.028)) * (
        1 + drawings.noise(rng, side, 50)[..., 0] * rng.uniform(0, 0.35)
    )
    mottle = drawings.noise(rng, side, int(rng.integers(5, 20))) * rng.uniform(0, 0.25)
    colours = tint * (1 + mottle - rng.uniform(0, 0.6) * blur(body, side / 14)[..., None] ** 4)
    image = over(drawings.paint(rng, side, np.float32(ground)), colours.astype(np.float32), ragged.clip(0, 1))
    hairs = np.zeros((side, side), np.uint8)
    for _ in range(rng.choice([0, 0, 3, 12])):
        steps = rng.normal(0, side / 20, 2) + rng.normal(0, side / 140, (14, 2)).cumsum(axis=0)
        drawings.stroke(hairs, _anywhere(rng, side, 0) + steps.cumsum(axis=0), 1)
    return _photographed(rng, over(image, np.full(3, 40), hairs / np.float32(350)), *[body] * 3, slack=side / 100)


Mix = dict[Callable[[Generator, int], Scene], float]
"""How often each kind of scene is drawn."""


def random_scene(rng: Generator, mix: Mix, side: int) -> Scene:
    """A scene whose object is visible. A composite's canvas is `side` pixels square."""
    while True:
        scene = rng.choice(list(mix), p=np.array(list(mix.values())) / sum(mix.values()))(rng, side)
        if np.count_nonzero(scene.auto > 0.5) > 40:
            return scene
