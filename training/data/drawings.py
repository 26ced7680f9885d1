"""Generated textures and shapes: what the training photos lack, with exact labels."""

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import Floats
from figureground.core.resampling import resize
from training.data import artwork
from training.data.photos import SETS, draw

SHAPES = {"solid": 0.24, "ring": 0.16, "holes": 0.11, "wheel": 0.24, "mesh": 0.1, "twig": 0.09, "letters": 0.06}
SUBPIXEL_BITS = 4  # OpenCV draws at fractions of a pixel given as fixed-point numbers.


def blur(image: Floats, sigma: float) -> Floats:
    """A Gaussian blur. Wide ones are done at a smaller size."""
    if (step := int(sigma / 2)) < 2:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    small = cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), image.shape[1::-1])


def over(image: Floats, colours: Floats, alpha: Floats) -> Floats:
    """Lay a picture, or one colour, over another."""
    colours = np.full(image.shape, colours, np.float32) if colours.ndim == 1 else colours
    alpha = alpha.astype(np.float32, copy=False)
    return cv2.blendLinear(image, colours, 1 - alpha, alpha)


def noise(rng: Generator, side: int, cells: int, channels: int = 1) -> Floats:
    """Smooth noise of deviation about 1, with `cells` bumps along each side."""
    grid = rng.standard_normal((cells, cells, channels), np.float32)
    return cv2.resize(grid, (side, side), interpolation=cv2.INTER_CUBIC).reshape(side, side, channels)


def any_colour(rng: Generator) -> Floats:
    """As often a grey or a muted colour as a vivid one."""
    return (rng.uniform(10, 250) + rng.normal(0, rng.choice([3, 20, 70]), 3)).clip(0, 255)


def opaque(colour: Floats) -> tuple[float, ...]:
    """A colour for drawing on premultiplied RGBA."""
    return *colour.clip(0, 255).tolist(), 255


def paint(rng: Generator, side: int, colour: Floats | None = None) -> Floats:
    """One colour: flat, shaded or grainy."""
    if colour is None:
        colour = rng.uniform(0, 255, 3 if rng.random() < 0.7 else 1).astype(np.float32)
    image = np.full((side, side, 3), colour, np.float32)
    if rng.random() < 0.6:
        image += noise(rng, side, int(rng.integers(2, 5))) * rng.uniform(0, 15)
    if rng.random() < 0.4:
        image += noise(rng, side, int(rng.integers(8, side // 2))) * rng.uniform(0, 14)
    return image


def texture(rng: Generator, side: int, *, zoom: float = 0.3) -> Floats:
    """A square from a wallpaper, or about `zoom` of a training photo, mostly with little of its object."""
    if rng.random() < side / 2400:  # The training photos are too small to fill a large canvas sharply.
        picture = artwork.wallpaper(rng)
        size = int(min(min(picture.shape[:2]), side * rng.uniform(0.8, 3)))
        y, x = (rng.integers(length - size + 1) for length in picture.shape[:2])
        return resize(picture[y : y + size, x : x + size], (side, side)).astype(np.float32)
    photo = draw(rng, *SETS)
    rows, columns = photo.labels.shape
    size = int(np.clip(min(rows, columns) * zoom * rng.uniform(0.5, 1.5), 8, min(rows, columns)))
    tries = rng.choice([1, 6, 6])
    corners = [(rng.integers(rows - size + 1), rng.integers(columns - size + 1)) for _ in range(tries)]
    y, x = min(corners, key=lambda c: np.count_nonzero(photo.labels[c[0] : c[0] + size, c[1] : c[1] + size]))
    return cv2.resize(photo.rgb[y : y + size, x : x + size], (side, side), interpolation=cv2.INTER_CUBIC).astype(
        np.float32
    )


def _fixed(points: Floats) -> np.ndarray:
    return np.round(points * 2**SUBPIXEL_BITS).astype(np.int32)


def stroke(canvas: np.ndarray, points: Floats, width: int, value: int | tuple[float, ...] = 255) -> None:
    cv2.polylines(canvas, [_fixed(points)], False, value, width, cv2.LINE_AA, SUBPIXEL_BITS)


def fill(canvas: np.ndarray, points: Floats, value: int | tuple[float, ...] = 255) -> None:
    cv2.fillPoly(canvas, [_fixed(points)], value, cv2.LINE_AA, SUBPIXEL_BITS)


def blob_outline(rng: Generator, roughness: float, corners: int = 120) -> Floats:
    """A closed curve round the origin, of radius at most 1."""
    angle = np.linspace(0, 2 * np.pi, corners, endpoint=False) + rng.uniform(0, 2 * np.pi)
    waves = np.arange(2, 14)[:, None]
    wobble = rng.normal(0, roughness, waves.shape) / waves * np.cos(waves * angle + rng.uniform(0, 7, waves.shape))
    radius = np.exp(wobble.sum(axis=0))
    return np.stack([np.cos(angle), np.sin(angle)], axis=1) * (radius / radius.max())[:, None]


def shape(rng: Generator, side: int, centre: Floats, radius: float) -> Floats:
    """The alpha of a disc, polygon, blob, ring, wheel, mesh, twig or letters."""
    canvas = np.zeros((side, side), np.uint8)
    kind = rng.choice(list(SHAPES), p=list(SHAPES.values()))
    outline = blob_outline(rng, rng.choice([0, 0, 0.15, 0.4]), rng.choice([3, 4, 4, 6, 120, 120, 120, 120]))
    outline = outline * radius * (1, rng.choice([1, rng.uniform(0.4, 1)]))
    thin = max(2, int(radius * rng.uniform(0.02, 0.1)))
    if kind == "letters":
        text = "".join(rng.choice(list("ABDGOPQRSabdeg04689&@"), rng.integers(1, 4)))
        corner = (int(centre[0] - radius), int(centre[1] + radius / 2))
        cv2.putText(canvas, text, corner, cv2.FONT_HERSHEY_DUPLEX, radius / 11 / len(text), 255, thin, cv2.LINE_AA)
    elif kind == "twig":
        for _ in range(rng.integers(2, 7)):
            steps = rng.normal(0, radius / 8, 2) + rng.normal(0, radius / 14, (5, 2))
            stroke(canvas, centre + np.vstack([(0, 0), steps.cumsum(axis=0)]), thin)
        fill(canvas, centre + outline * rng.uniform(0.05, 0.5))
    else:
        fill(canvas, centre + outline)
    if kind in ("ring", "wheel"):
        fill(canvas, centre + outline * rng.uniform(0.3 if kind == "ring" else 0.7, 0.9), 0)
    if kind == "wheel":
        fine, spokes = rng.random() < 0.65, np.zeros_like(canvas)
        for tip in outline[:: max(1, len(outline) // (rng.integers(10, 40) if fine else rng.integers(3, 12)))]:
            stroke(spokes, centre + np.array([(0, 0), 0.9 * tip]), 1 if fine else thin)
        canvas = np.maximum(canvas, spokes * (rng.uniform(0.3, 0.9) if fine else 1)).astype(np.uint8)
        fill(canvas, centre + outline * rng.uniform(0.05, 0.15))
    if kind == "mesh":
        period, turn = radius * rng.uniform(0.04, 0.25), rng.choice([0, rng.uniform(0, np.pi)])
        rows, columns = np.indices(canvas.shape, np.float32)
        phases = [(rows * np.cos(turn + a) + columns * np.sin(turn + a)) % period for a in (0, np.pi / 2)]
        bar = period * rng.uniform(0.08, 0.25)
        canvas = canvas * (bar + 0.5 - np.minimum(*(np.abs(phase - period / 2) for phase in phases))).clip(0, 1)
    if kind == "holes":
        for _ in range(rng.integers(1, 6)):
            hole = blob_outline(rng, 0.2) * radius * rng.uniform(0.08, 0.3)
            fill(canvas, centre + rng.uniform(-0.5, 0.5, 2) * radius + hole, 0)
    return canvas.astype(np.float32) / 255
