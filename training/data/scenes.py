"""Scenes to train on: labelled photos, composites and drawings, each with the three readings of its box."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import RGB, Floats, Mask
from figureground.core.geometry import bounding_box
from figureground.core.morphology import dilate, largest_part
from training.data import drawings
from training.data.photos import Labelled, draw
from training.data.sets import IGNORED

CANVAS = 288
PALE_SHARE, GLASS_SHARE = 0.2, 0.2  # Of the products.


@dataclass(frozen=True)
class Scene:
    """A picture, what a box round `auto` means, its single instance, and all figure in that box."""

    rgb: RGB
    auto: Mask
    one: Mask
    everything: Mask
    ignored: Mask | None = None
    crowded: bool = False  # A loose box would be ambiguous.


def _bytes(image: Floats) -> RGB:
    return np.clip(image, 0, 255).astype(np.uint8)


def over(image: Floats, colour: Floats, alpha: Floats) -> Floats:
    return image + (colour - image) * alpha[..., None]


def _main_body(mask: Mask) -> Mask:
    """The mask less any part that is both sizeable and apart from its largest."""
    return mask & largest_part(dilate(mask, 3))


def salient(rng: Generator) -> Scene:
    photo = draw(rng, "ecssd", "pascal_s")
    mask = photo.labels == photo.number
    return Scene(photo.rgb, mask, _main_body(mask), mask, photo.labels == IGNORED)


def instance(rng: Generator) -> Scene:
    """One object of a cluttered photo; now and then two, where neither would explain the box alone."""
    photo = draw(rng, "coco")
    labels = photo.labels
    one = auto = labels == photo.number
    box = bounding_box(one)
    areas = np.bincount(labels.ravel(), minlength=256)
    areas[[0, IGNORED]] = 0
    if rng.random() < 0.06:
        other = labels == rng.choice(np.flatnonzero(areas))
        both = box.union(bounding_box(other))
        if 1.8 * max(box.area, bounding_box(other).area) < both.area < 8 * box.area:
            auto, box, one = one | other, both, max(one, other, key=np.count_nonzero)
    boxed = np.bincount(labels[box.with_halo(4, labels.shape).slices].ravel(), minlength=256)
    everything = auto | ((areas > 0) & (boxed > 0.6 * areas))[labels]
    return Scene(photo.rgb, auto, one, everything, labels == IGNORED, crowded=True)


def sticker(rng: Generator, photo: Labelled, centre: Floats, size: float, side: int = CANVAS) -> tuple[Floats, Floats]:
    """The colours and alpha of a labelled object, turned a little and laid on a square canvas."""
    mask = _main_body(photo.labels == photo.number)
    box = bounding_box(mask)
    middle = np.array([box.x0 + box.x1, box.y0 + box.y1]) / 2
    matrix = cv2.getRotationMatrix2D(tuple(middle), rng.normal(0, 10), size / max(box.shape))
    matrix[:, 2] += centre - middle
    alpha = cv2.warpAffine(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.8), matrix, (side, side))
    colours = cv2.warpAffine(photo.rgb, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return colours.astype(np.float32), np.clip(2 * alpha - 0.6, 0, 1)


def _anywhere(rng: Generator, inset: float = 0.15) -> Floats:
    return rng.uniform(inset, 1 - inset, 2) * CANVAS


def _several(image: Floats, alphas: list[Floats]) -> Scene:
    masks = [alpha > 0.5 for alpha in alphas]
    union = np.any(masks, axis=0)
    return Scene(_bytes(image), union, max(masks, key=np.count_nonzero), union)


def _shadow(rng: Generator, alpha: Floats) -> Floats:
    """The object's shadow on a wall behind it, or on the floor that it stands on."""
    matrix = np.array([[1, 0, rng.normal(0, 12)], [0, 1, rng.normal(8, 8)]])
    if rng.random() < 0.5:
        foot, lean, height = alpha.any(axis=1).nonzero()[0].max(), rng.normal(0, 0.6), rng.uniform(0.2, 0.6)
        matrix = np.array([[1, lean, -lean * foot], [0, height, (1 - height) * foot]])
    return cv2.GaussianBlur(cv2.warpAffine(alpha, matrix, (CANVAS, CANVAS)), (0, 0), rng.uniform(0.8, 8))


def _glass(rng: Generator, behind: Floats, alpha: Floats) -> Floats:
    """What is behind an object, bent and tinted by it, with a rim and highlights."""
    body = cv2.GaussianBlur(alpha, (0, 0), rng.uniform(4, 14))
    slopes = np.dstack(np.gradient(body)[::-1]) * rng.uniform(100, 600)
    places = (np.dstack(np.indices(alpha.shape)[::-1]) + slopes).astype(np.float32)
    seen = cv2.remap(behind.astype(np.float32), places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    seen = over(seen, rng.uniform(120, 255) + rng.normal(0, 15, 3), np.full_like(alpha, rng.uniform(0.03, 0.3)))
    rim = 2 * (1 - cv2.GaussianBlur(alpha, (0, 0), rng.uniform(1, 4))).clip(0, 0.5) * rng.uniform(0.5, 1)
    seen = over(seen, 110 + 70 * drawings.noise(rng, CANVAS, 8), rim)
    return over(seen, np.float32(255), (drawings.noise(rng, CANVAS, 12)[..., 0] - 1.2).clip(0, 0.8))


def product(rng: Generator) -> Scene:
    """An object in a studio, with a cast shadow that is not part of it. Some are white on white, and some glass."""
    colours, alpha = sticker(rng, draw(rng, "ecssd"), _anywhere(rng, 0.45), CANVAS * rng.uniform(0.55, 0.8))
    if rng.random() < 0.4:
        alpha = drawings.shape(rng, CANVAS, _anywhere(rng, 0.45), CANVAS * rng.uniform(0.25, 0.4))
        colours = drawings.texture(rng, CANVAS, zoom=0.6)
    image = drawings.paint(rng, CANVAS, rng.uniform(190, 255) + rng.normal(0, 5, 3) if rng.random() < 0.6 else None)
    finish, darkness = rng.random(), rng.uniform(0, 0.6)
    if finish < PALE_SHARE:
        image = image.clip(30, 255)
        colours, darkness = image + (colours - colours[alpha > 0].mean() - 60) * rng.uniform(0.08, 0.25), darkness / 4
    image = image * (1 - darkness * _shadow(rng, alpha)[..., None])
    if finish > 1 - GLASS_SHARE:
        image = drawings.texture(rng, CANVAS, zoom=0.4) if rng.random() < 0.5 else image
        colours = _glass(rng, image, alpha)
    return _several(over(image, colours, alpha), [alpha])


def apart(rng: Generator) -> Scene:
    """Two or three objects in one box, often alike."""
    image = drawings.texture(rng, CANVAS, zoom=0.4) if rng.random() < 0.8 else drawings.paint(rng, CANVAS)
    photo, size, alphas = draw(rng, "ecssd"), CANVAS * rng.uniform(0.1, 0.42), []
    centre = _anywhere(rng)
    for _ in range(rng.choice([2, 2, 2, 3])):
        colours, alpha = sticker(rng, photo, centre, size * rng.uniform(0.55, 1.3))
        image = over(image, colours, alpha)
        alphas.append(alpha)
        photo = photo if rng.random() < 0.5 else draw(rng, "ecssd")
        centre = max((_anywhere(rng) for _ in range(3)), key=lambda c: np.hypot(*(c - centre)))
    return _several(image, alphas)


def crowd(rng: Generator) -> Scene:
    """One object among neighbours that overlap it from in front and behind."""
    image = drawings.texture(rng, CANVAS, zoom=0.7)
    photo, size = draw(rng, "ecssd", "pascal_s"), CANVAS * rng.uniform(0.45, 0.65)
    count = rng.integers(2, 4)
    chosen, labels = rng.integers(count), np.zeros((CANVAS, CANVAS), np.uint8)
    for index in range(count):
        turn = rng.uniform(0, 2 * np.pi)
        offset = size * rng.uniform(0.2, 0.7) * np.array([np.cos(turn), 0.8 * np.sin(turn)]) * (index != chosen)
        source = photo if index == chosen or rng.random() < 0.3 else draw(rng, "ecssd", "pascal_s")
        colours, alpha = sticker(rng, source, CANVAS / 2 + offset, size * rng.uniform(0.7, 1.1))
        image = over(image, colours, alpha)
        labels[alpha > 0.5] = index + 1
    one = labels == chosen + 1
    return Scene(_bytes(image), one, one, labels > 0, crowded=True)


def graphic(rng: Generator) -> Scene:
    """Flat or textured shapes with holes and thin parts."""
    image = drawings.paint(rng, CANVAS) if rng.random() < 0.65 else drawings.texture(rng, CANVAS, zoom=0.2)
    count, alphas = rng.choice([1, 1, 2, 2, 3]), []
    turn = rng.uniform(0, 2 * np.pi)
    for index in range(count):
        angle = turn + 2 * np.pi * index / count
        centre = CANVAS * (0.5 + 0.23 * (count > 1) * np.array([np.cos(angle), np.sin(angle)]))
        alpha = drawings.shape(rng, CANVAS, centre, CANVAS * rng.uniform(0.5, 1) * (0.4 if count == 1 else 0.21))
        fills = [
            drawings.paint(rng, CANVAS) if rng.random() < 0.75 else drawings.texture(rng, CANVAS) for _ in range(2)
        ]
        visible = max(fills, key=lambda fill: np.abs(fill[::16, ::16] - image[::16, ::16]).mean())
        image = over(image, visible, alpha)
        alphas.append(alpha)
    return _several(image, alphas)


def stain(rng: Generator) -> Scene:
    """A mottled patch with a vague edge, like a skin lesion, a cell or a lake."""
    ground = np.array([215, 165, 150]) * rng.uniform(0.7, 1.15) + rng.normal(0, 14, 3)
    ground = ground if rng.random() < 0.65 else rng.uniform(10, 240, 3)
    tint = (
        ground * rng.uniform(0.35, 0.85) * (1, 0.85, 0.75) if ground.mean() > 90 else ground + rng.uniform(40, 140, 3)
    )
    canvas = np.zeros((CANVAS, CANVAS), np.uint8)
    outline = drawings.blob_outline(rng, rng.uniform(0.08, 0.3)) * CANVAS * rng.uniform(0.28, 0.42, 2)
    cv2.fillPoly(canvas, [(outline + CANVAS / 2).astype(np.int32)], 1)
    alpha = cv2.GaussianBlur(canvas.astype(np.float32), (0, 0), rng.uniform(1, 8))
    ragged = np.clip(alpha * (1 + drawings.noise(rng, CANVAS, 50)[..., 0] * rng.uniform(0, 0.35)), 0, 1.3)
    core = cv2.GaussianBlur(canvas.astype(np.float32), (0, 0), 20)[..., None] ** 4
    mottle = drawings.noise(rng, CANVAS, int(rng.integers(5, 20))) * rng.uniform(0, 0.25)
    image = over(drawings.paint(rng, CANVAS, ground), tint * (1 + mottle - rng.uniform(0, 0.6) * core), ragged)
    hairs = np.zeros_like(canvas)
    for _ in range(rng.choice([0, 0, 3, 12])):
        steps = rng.normal(0, 14, 2) + rng.normal(0, 2, (14, 2)).cumsum(axis=0)
        drawings.stroke(hairs, _anywhere(rng, 0) + steps.cumsum(axis=0), 1)
    return _several(over(image, np.float32(40), hairs / np.float32(350)), [alpha + 0.12])


# How often each kind of scene is drawn.
MIX: dict[Callable[[Generator], Scene], float] = {
    instance: 0.47,
    salient: 0.23,
    apart: 0.05,
    crowd: 0.11,
    product: 0.07,
    graphic: 0.04,
    stain: 0.03,
}


def random_scene(rng: Generator) -> tuple[Scene, bool]:
    """A scene whose object is visible, and whether it would be the main object without a box."""
    while True:
        kind = list(MIX)[rng.choice(len(MIX), p=list(MIX.values()))]
        scene = kind(rng)
        if np.count_nonzero(scene.auto) > 40:
            return scene, not scene.crowded
