"""Objects with exact alpha on a square canvas, ready to be laid over a backdrop."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.geometry import bounding_box
from figureground.core.morphology import dilate, largest_part
from training.data import artwork, drawings
from training.data.drawings import blur, over
from training.data.photos import Labelled, decoded, draw, draw_taught, portraits
from training.data.sets import IGNORED, Matte


@dataclass(frozen=True)
class Sprite:
    """`coverage` is the silhouette, soft at its edge. `clearness`, for glass, is the share of light let through."""

    colours: Floats
    coverage: Floats
    clearness: Floats | None = None

    @property
    def alpha(self) -> Floats:
        return self.coverage if self.clearness is None else self.coverage * (1 - self.clearness)


def main_body(mask: Mask) -> Mask:
    """The mask less any part that is both sizeable and apart from its largest."""
    return mask & largest_part(dilate(mask, 3))


def _placed(rng: Generator, rgb: Array, alpha: Floats, side: int, centre: Floats, size: float) -> tuple[Sprite, float]:
    """The object turned a little, with its longer side `size`; and by how much it was enlarged."""
    box = bounding_box(alpha > 0.3) or bounding_box(alpha >= 0)
    zoom, middle = size / max(box.shape), np.add(box[:2], box[2:]) / 2
    while zoom < 0.6:
        rgb, alpha = (cv2.resize(each, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for each in (rgb, alpha))
        zoom, middle = 2 * zoom, middle / 2
    matrix = cv2.getRotationMatrix2D(tuple(middle), rng.normal(0, 6), zoom)
    matrix[:, 2] += centre - middle
    colours = cv2.warpAffine(rgb, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    return Sprite(colours, cv2.warpAffine(alpha, matrix, (side, side))), zoom


def _whole_object(rng: Generator) -> Labelled:
    """A labelled object; those that are disputed in parts are passed over."""
    while True:
        photo = draw_taught(rng) if rng.random() < 0.25 else draw(rng, "ecssd", "ecssd", "ecssd", "pascal_s", "davis")
        if np.count_nonzero(photo.labels == IGNORED) < 0.02 * np.count_nonzero(photo.mask):
            return photo


def photographed(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    """A labelled object, with a crisp edge just inside its mask's, where no old background is left."""
    photo = _whole_object(rng)
    smooth = blur(main_body(photo.mask).astype(np.float32), rng.uniform(0.9, 1.5))
    sprite, zoom = _placed(rng, photo.rgb, smooth, side, centre, size)
    smooth = blur(sprite.coverage, 0.5 * zoom)
    return replace(sprite, coverage=((smooth - rng.uniform(0.6, 0.72)) * (2.6 * max(zoom, 1)) + 0.5).clip(0, 1))


def drawn(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    """Clip art, shaded and textured."""
    rgba = artwork.clip_art(rng)
    sprite, zoom = _placed(rng, rgba[..., :3].copy(), rgba[..., 3] / np.float32(255), side, centre, size)
    coverage = ((sprite.coverage - 0.6) * max(1.3, zoom) + 0.5).clip(0, 1)
    grain = drawings.texture(rng, side)
    return Sprite(cv2.addWeighted(sprite.colours, 1, grain - grain.mean(), rng.uniform(0, 0.6), 0), coverage)


def geometric(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    """A flat or textured shape, often with holes and thin parts."""
    fill = drawings.paint(rng, side) if rng.random() < 0.6 else drawings.texture(rng, side, zoom=0.6)
    return Sprite(fill, drawings.shape(rng, side, centre, size / 2))


@cache
def _unmixed(row: Matte) -> tuple[Array, Floats]:
    from pymatting import estimate_foreground_ml

    rgb, alpha = (cv2.resize(each, None, fx=0.8, fy=0.8) for each in (decoded(row.image, "RGB"), row.alpha()))
    return (estimate_foreground_ml(rgb / 255, alpha) * 255).astype(np.uint8), alpha


def person(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    """A portrait with its true alpha, rid of its background's colour."""
    return _placed(rng, *_unmixed(portraits()[rng.integers(len(portraits()))]), side, centre, size)[0]


def _extended(sprite: Sprite, reach: float) -> Floats:
    """The sprite's colours, carried outwards past its edge."""
    weight = cv2.merge([(sprite.coverage > 0.9) + np.float32(1e-6)] * 3)
    outside = blur(sprite.colours * weight, reach) / blur(weight, reach)
    return over(outside, sprite.colours, sprite.coverage)


def furred(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Hair or fur in tufts, on all or part of the outline and the body."""
    side, length = len(sprite.coverage), size * np.exp(rng.uniform(np.log(0.01), np.log(0.1)))
    soft = blur(sprite.coverage, 1 + length / 3)
    outward = np.arctan2(-cv2.Sobel(soft, -1, 0, 1), -cv2.Sobel(soft, -1, 1, 0))
    outward += drawings.noise(rng, side, int(rng.integers(6, 40)))[..., 0] * rng.uniform(0.1, 0.7) + rng.normal(0, 0.5)
    vigour = (drawings.noise(rng, side, int(rng.integers(3, 24)))[..., 0] * 0.4 + 1).clip(0.2, None)
    hairy = drawings.noise(rng, side, 3)[..., 0] > rng.choice([-9, -9, -0.3])
    roots = np.argwhere((sprite.coverage > 0.5) & (soft < 0.97) & hairy)[:, ::-1]
    if not len(roots):
        return sprite
    base, clear, curl = (
        _extended(sprite, length / 2),
        1 - sprite.coverage,
        np.exp(rng.uniform(np.log(0.03), np.log(0.35))),
    )
    colours, count = base, int(len(roots) / length * np.exp(rng.uniform(np.log(0.25), np.log(4)))) + 1
    scale = 2  # Drawn large, for hairs thinner than a pixel.
    for _ in range(4):
        starts = roots[rng.integers(len(roots), size=count)]
        at = starts[:, 1], starts[:, 0]
        angles = outward[at][:, None] + rng.normal(0, curl, (count, 6)).cumsum(axis=1)
        strides = rng.gamma(5, length / 30, count) * vigour[at]
        strands = starts[:, None] + (np.dstack([np.cos(angles), np.sin(angles)]) * strides[:, None, None]).cumsum(1)
        layer = np.zeros((scale * side, scale * side), np.uint8)
        cv2.polylines(layer, (strands * 16 * scale).astype(np.int32), False, 255, 1, cv2.LINE_AA, 4)
        opacity = cv2.resize(layer, (side, side)) * np.float32(rng.uniform(0.35, 1) / 255)
        colours = over(colours, base * np.float32(rng.uniform(0.7, 1.25)) + np.float32(rng.uniform(0, 20)), opacity)
        clear *= 1 - opacity
    return Sprite(colours, 1 - clear)


def defocused(sprite: Sprite, sigma: float) -> Sprite:
    """The sprite out of focus, as where the depth of field is shallow."""
    return replace(sprite, colours=blur(_extended(sprite, 3 * sigma), sigma), coverage=blur(sprite.coverage, sigma))


def trimmed(rng: Generator, sprite: Sprite, size: float, ground: Floats) -> Sprite:
    """Highlights and dark trim along the outline, some of the ground's colour: strong edges that are not the edge."""
    side, colours = len(sprite.coverage), sprite.colours
    depth = cv2.distanceTransform((sprite.coverage > 0.5).view(np.uint8), cv2.DIST_L2, 5)
    for _ in range(rng.integers(1, 4)):
        wander = drawings.noise(rng, side, int(rng.integers(4, 12)), 2)
        width, start = size * rng.uniform(0.002, 0.02), size * rng.choice([0, rng.uniform(0, 0.012)])
        reach = np.float32(width) * (wander[..., 0] - np.float32(rng.uniform(-0.3, 0.8))).clip(0, 1.5)
        band = (reach - np.abs(depth - np.float32(start) - reach * 0.8)).clip(0, 1) * np.float32(rng.uniform(0.5, 1))
        tint = [ground + rng.normal(0, 10), np.full(3, rng.uniform(5, 60)), np.full(3, 250)][rng.integers(3)]
        colours = over(colours, tint, band)
    return replace(sprite, colours=colours)


def with_wires(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Aerials, stalks or whiskers that start on the object."""
    canvas, inside = (
        np.zeros(sprite.coverage.shape, np.uint8),
        np.argwhere(sprite.coverage[::4, ::4] > 0.9)[:, ::-1] * 4,
    )
    for _ in range(rng.integers(1, 4) if len(inside) else 0):
        turn = rng.uniform(0.7 * np.pi, 2.3 * np.pi)
        heading = np.array([np.cos(turn), np.sin(turn)])
        root = max(inside[rng.integers(len(inside), size=30)], key=heading.dot)
        angles = turn + rng.normal(0, 0.3) + np.arange(12) * rng.choice([0, rng.normal(0, 0.08)])
        steps = np.stack([np.cos(angles), np.sin(angles)], axis=1) * size * rng.uniform(0.06, 0.6) / 12
        drawings.stroke(
            canvas, root + np.vstack([(0, 0), steps.cumsum(axis=0)]), max(1, int(size * rng.uniform(0, 0.008)))
        )
    wires = canvas * np.float32(1 / 255)
    tint = sprite.colours[inside[0, 1], inside[0, 0]] if len(inside) and rng.random() < 0.6 else rng.uniform(0, 90, 1)
    colours = over(sprite.colours, tint * np.ones(3), (wires > 0) * (1 - sprite.coverage))
    return Sprite(colours, np.maximum(sprite.coverage, wires))


def glazed(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Glass or a veil of the sprite's shape: clear in the middle, denser towards its rim, with highlights."""
    side = len(sprite.coverage)
    rim = (2 * (1 - blur(sprite.coverage, size * rng.uniform(0.005, 0.04)))).clip(0, 1)
    shine = ((drawings.noise(rng, side, int(rng.integers(6, 16)))[..., 0] - 1.2) * rng.uniform(1, 5)).clip(0, 0.9)
    clearness = (1 - rim * np.float32(rng.uniform(0.6, 1))) * (1 - shine) * np.float32(rng.uniform(0.45, 0.93))
    colours = drawings.paint(rng, side, np.float32(rng.uniform(150, 255) + rng.normal(0, 12, 3)))
    if rng.random() < 0.7:
        colours = over(colours, (110 + 80 * drawings.noise(rng, side, 10)).repeat(3, axis=2), rim)
    return Sprite(over(colours, np.full(3, 255), shine), sprite.coverage, clearness)
