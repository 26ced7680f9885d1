"""Objects with exact alpha on a square canvas, ready to be laid over a backdrop."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.geometry import bounding_box
from figureground.core.morphology import dilate, largest_part
from figureground.finishing.colours import clean_colours
from training.data import artwork, drawings
from training.data.drawings import blur, over
from training.data.photos import Labelled, decoded, draw, draw_taught, portraits
from training.data.sets import IGNORED, Matte


@dataclass(frozen=True)
class Sprite:
    """An object's colours and its silhouette, which is soft at the edge.

    Attributes
    ----------
    clearness : for glass, the share of light let through
    sheen : the share of its colour that mirrors the backdrop's
    """

    colours: Floats
    coverage: Floats
    clearness: Floats | None = None
    sheen: Floats | None = None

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
    colours = cv2.warpAffine(rgb, matrix, (side, side), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE).astype(np.float32)
    return Sprite(colours, cv2.warpAffine(alpha, matrix, (side, side))), zoom


def _whole_object(rng: Generator) -> Labelled:
    """A labelled object; those that are disputed in parts are passed over."""
    while True:
        kind = rng.random()
        photo = draw_taught(rng, found=kind < 0.15) if kind < 0.55 else draw(rng, *["ecssd"] * 6, "davis")
        if np.count_nonzero(photo.labels == IGNORED) < 0.02 * np.count_nonzero(photo.mask):
            return photo


def photographed(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    """A labelled object, with a crisp edge just inside its mask's, where no old background is left."""
    photo = _whole_object(rng)
    while max(bounding_box(photo.mask).shape) < min(size / 2.2, 340):
        photo = _whole_object(rng)
    smooth = blur(main_body(photo.mask).astype(np.float32), rng.uniform(0.8, 1.4))
    sprite, zoom = _placed(rng, photo.rgb, smooth, side, centre, size)
    smooth, colours = blur(sprite.coverage, 0.5 * zoom), sprite.colours
    if zoom > 1.3 and rng.random() < 0.6:  # So that an enlarged object is not known by its blur.
        colours = cv2.addWeighted(colours, 2, blur(colours, 0.7 * zoom), -1, 0)
    return Sprite(colours, ((smooth - rng.uniform(0.58, 0.72)) * (2.6 * max(zoom, 1)) + 0.5).clip(0, 1))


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


def _solid(rng: Generator, canvas: Array, centre: Floats, radii: Floats, colour: Floats) -> None:
    """A rounded part, lit from above."""
    turn, power = np.linspace(0, 2 * np.pi, 96), rng.choice([1, 0.7, 0.4, 0.2])
    outline = np.stack([np.cos(turn), np.sin(turn)], axis=1)
    outline = np.sign(outline) * np.abs(outline) ** power * radii
    outline[:, 0] = outline[:, 0] * (1 + rng.normal(0, 0.15) * outline[:, 1] / radii[1])
    outline[:, 1] += rng.normal(0, 0.06) * outline[:, 0]
    light, gain = radii * (rng.normal(0, 0.2), -rng.uniform(0, 0.7)), rng.uniform(-0.2, 0.5)
    for shrunk in np.linspace(0, 1, 14)[:-1] ** 2:
        shade = colour * (1 - gain / 2 + gain * shrunk**0.5)
        drawings.fill(canvas, centre + outline * (1 - shrunk) + light * shrunk, drawings.opaque(shade))


def assembled(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    """A made thing: a body of rounded parts with panels and seams, often on dark feet, legs or wheels."""
    canvas, paint = np.zeros((side, side, 4), np.uint8), drawings.any_colour(rng)
    radii = size * np.array([0.45, rng.uniform(0.12, 0.36)])[:: rng.choice([1, 1, -1])]

    def feet() -> None:
        foot, dark = size * rng.uniform((0.015, 0.04), (0.1, 0.11)), rng.uniform(8, 60) + rng.normal(0, 2, 3)
        for across in rng.uniform(0.4, 0.85) * np.array([-1, 1]) + rng.normal(0, 0.08, 2):
            place = centre + radii * (across, rng.normal(0.9, 0.08)) + foot * (0, rng.uniform(-0.2, 0.4))
            _solid(rng, canvas, place, foot, dark)
            if rng.random() < 0.5:
                _solid(rng, canvas, place, foot * rng.uniform(0.4, 0.75), drawings.any_colour(rng))

    if rng.random() < 0.7:
        feet()
        _solid(rng, canvas, centre + radii * (0, 0.75), radii * rng.uniform((0.6, 0.2), (0.95, 0.35)), np.full(3, 25))
    for _ in range(rng.integers(1, 6)):
        place, share = centre + radii * rng.uniform(-1, (1, 0.5)), rng.uniform(0.15, 1) ** 2
        colour = paint if rng.random() < 0.6 else drawings.any_colour(rng)
        _solid(rng, canvas, place, radii * share * rng.uniform(0.3, 0.7, 2) + size / 80, colour)
    _solid(rng, canvas, centre, radii, paint)
    if rng.random() < 0.4:
        feet()
    panels = np.zeros_like(canvas)
    for _ in range(rng.integers(0, 9)):
        place = centre + radii * rng.uniform(-1.1, 1.1, 2)
        _solid(rng, panels, place, radii * rng.uniform(0.1, 0.7, 2) ** 2 + 1, drawings.any_colour(rng))
        seam = place + rng.normal(0, size / 20, 2) * np.arange(6)[:, None] + rng.normal(0, size / 150, (6, 2))
        drawings.stroke(panels, seam, 1 + int(size * rng.uniform(0, 0.004)), drawings.opaque(paint * rng.random()))
    body, panels = of_drawing(rng, canvas), of_drawing(rng, panels, grain=0)
    return replace(body, colours=over(body.colours, panels.colours, panels.coverage))


def of_drawing(rng: Generator, canvas: Array, grain: float = 0.5) -> Sprite:
    """A sprite from premultiplied 8-bit RGBA, with up to `grain` of a photo's texture."""
    colours = cv2.cvtColor(canvas, cv2.COLOR_mRGBA2RGBA)[..., :3].astype(np.float32)
    if grain:
        texture = drawings.texture(rng, len(canvas), zoom=0.8)
        colours *= 1 + (texture - texture.mean()) * np.float32(rng.uniform(0, grain) / 128)
    return Sprite(colours, canvas[..., 3] * np.float32(1 / 255))


def joined(behind: Sprite, front: Sprite) -> Sprite:
    """Two opaque sprites as one."""
    coverage = 1 - (1 - behind.coverage) * (1 - front.coverage)
    return Sprite(over(behind.colours, front.colours, front.coverage / (coverage + 1e-6)), coverage)


@cache
def _unmixed(row: Matte) -> tuple[Array, Array]:
    alpha = decoded(row.matte, "L")
    return clean_colours(decoded(row.image, "RGB"), alpha), alpha


def person(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    """A portrait with its true alpha, rid of its background's colour."""
    rgb, alpha = _unmixed(portraits()[rng.integers(len(portraits()))])
    return _placed(rng, rgb, alpha * np.float32(1 / 255), side, centre, size)[0]


def extended(sprite: Sprite, reach: float) -> Floats:
    """The sprite's colours, carried outwards past its edge."""
    weight = cv2.merge([(sprite.coverage > 0.9) + np.float32(1e-6)] * 3)
    outside = blur(sprite.colours * weight, reach) / blur(weight, reach)
    return over(outside, sprite.colours, sprite.coverage)
