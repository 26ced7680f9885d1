"""Small tiles across an edge: real outlines, and drawn ones with fur, hair and blur whose alpha is exact."""

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import RGB, Floats
from training.data import drawings
from training.data.photos import draw
from training.data.scenes import over
from training.segmentation.samples import recolour

Sample = tuple[Floats, Floats, Floats]
"""The input planes, the target, and the weight of each pixel."""
TILE = 64
REAL_MATTE_SHARE = 0.35
_GRID = np.dstack(np.meshgrid(*[np.arange(TILE, dtype=np.float32)] * 2))


def real_edge(rng: Generator, zoom: float = 1) -> tuple[RGB, Floats]:
    """A tile of a photo with a fine mask, centred near its outline."""
    photo = draw(rng, "ecssd")
    mask = (photo.labels == photo.number).view(np.uint8)
    points = np.vstack(cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])[:, 0]
    centre = points[rng.integers(len(points))] + rng.normal(0, 8 / zoom, 2)
    matrix = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 25), zoom * rng.uniform(0.7, 1.25))
    matrix[:, 2] += TILE / 2 - centre
    rgb, alpha = (
        cv2.warpAffine(a, matrix, (TILE, TILE), borderMode=cv2.BORDER_REFLECT) for a in (photo.rgb, mask * 255)
    )
    return rgb, alpha / np.float32(255)


def pasted_edge(rng: Generator) -> tuple[RGB, Floats]:
    """A real object, enlarged, with a crisp edge on a new ground: the look of a photo of many megapixels."""
    zoom = np.exp(rng.uniform(0, np.log(12)))
    colours, blocky = real_edge(rng, zoom)
    alpha = np.clip(
        (cv2.GaussianBlur(blocky, (0, 0), 0.3 + 0.8 * zoom) - rng.uniform(0.5, 0.7)) * 2.2 * zoom + 0.5, 0, 1
    )
    alpha = cv2.GaussianBlur(alpha, (0, 0), rng.uniform(0.2, 1.2))
    ground = drawings.texture(rng, TILE, zoom=0.2 / zoom * rng.uniform(0.5, 2))
    return np.clip(over(ground, colours.astype(np.float32), alpha), 0, 255).astype(np.uint8), alpha


def _furred(rng: Generator, body: np.ndarray) -> Floats:
    """Grow strands from the outline of a shape drawn at twice the tile's size."""
    contours = cv2.findContours((body > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    roots = np.vstack([np.zeros((1, 1, 2), np.int32), *contours])[:, 0]
    roots = roots[((roots > 0) & (roots < 2 * TILE - 1)).all(axis=1)]
    clear = 1 - body / np.float32(255)
    soft = cv2.blur(clear, (15, 15))
    outward = np.arctan2(cv2.Sobel(soft, -1, 0, 1), cv2.Sobel(soft, -1, 1, 0))
    length, lean, spread = (np.exp(rng.uniform(np.log(4), np.log(45))), rng.normal(0, 0.7), rng.uniform(0.05, 0.6))
    for _ in range(3 * bool(len(roots))):
        starts = roots[rng.integers(len(roots), size=int(len(roots) * rng.uniform(0.02, 0.3)) + 1)]
        turns = rng.normal(0, spread / 2, (len(starts), 6)).cumsum(axis=1)
        angles = outward[starts[:, 1], starts[:, 0], None] + lean + turns
        steps = np.dstack([np.cos(angles), np.sin(angles)]) * rng.gamma(3, length / 15, (len(starts), 1, 1))
        strands = starts[:, None] + steps.cumsum(axis=1) - 1.5 * steps[:, :1]
        layer = np.zeros_like(body)
        cv2.polylines(layer, (strands * 16).astype(np.int32), False, 255, int(rng.choice([1, 1, 2])), cv2.LINE_AA, 4)
        clear *= 1 - layer * np.float32(rng.uniform(0.25, 1) / 255)
    return 1 - clear


def drawn_edge(rng: Generator, furry: float) -> tuple[RGB, Floats]:
    """A tile where one texture covers another; `furry` is the chance of fur."""
    if rng.random() < 0.6:
        body = cv2.resize(real_edge(rng)[1], None, fx=2, fy=2)
        body = np.clip(cv2.GaussianBlur(body, (0, 0), rng.uniform(1, 4)) * 8 - 3.5, 0, 1)
    else:
        radius = rng.uniform(40, 260)
        body = drawings.shape(rng, 2 * TILE, TILE + rng.normal(0, radius / 2.5, 2), radius)
    if rng.random() < furry:
        body = _furred(rng, (body * 255).astype(np.uint8))
    alpha = cv2.resize(body, (TILE, TILE), interpolation=cv2.INTER_AREA)
    alpha = cv2.GaussianBlur(alpha, (0, 0), rng.uniform(0.2, 0.7) if rng.random() < 0.8 else rng.uniform(0.7, 2))
    ground, figure = (
        drawings.paint(rng, TILE) if rng.random() < 0.2 else drawings.texture(rng, TILE, zoom=rng.uniform(0.05, 0.3))
        for _ in range(2)
    )
    rgb = np.clip(over(ground, figure, alpha), 0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        rgb = cv2.imdecode(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 98))])[1], 1)
    return rgb, alpha


def _displaced(rng: Generator, alpha: Floats, pixels: float) -> Floats:
    """The edge wanders, and swells or shrinks, by about this many pixels."""
    wander = drawings.noise(rng, TILE, int(rng.integers(3, 9)), 2) * np.float32(pixels)
    moved = cv2.remap(alpha, _GRID + wander, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    blurred = cv2.GaussianBlur(moved, (0, 0), rng.uniform(0.8, 1.6) + pixels * rng.uniform(0, 0.8))
    return np.clip(blurred + rng.normal(0, 0.3) * blurred * (1 - blurred), 0, 1)


def _sample(rng: Generator, rgb: RGB, rough: Floats, target: Floats, weight: Floats | None = None) -> Sample:
    stack = np.concatenate(
        [recolour(rng, rgb).transpose(2, 0, 1), [rough, target, np.ones_like(rough) if weight is None else weight]],
        dtype=np.float32,
    )
    stack = stack[..., ::-1] if rng.random() < 0.5 else stack
    return stack[:4], stack[4:5], stack[5:]


def mask_sample(rng: Generator) -> Sample:
    """An enlarged coarse probability in, the mask out."""
    kind = rng.random()
    rgb, alpha = real_edge(rng) if kind < 0.4 else pasted_edge(rng) if kind < 0.85 else drawn_edge(rng, furry=0.1)
    rough = _displaced(rng, alpha, rng.gamma(2, 0.7 if kind < 0.4 else 1.3))
    rough = 0.5 + 0.5 * np.tanh((rough - 0.5) * rng.uniform(2, 8))
    return _sample(rng, rgb, rough, np.clip(2 * alpha - 0.5, 0, 1))


def matte_sample(rng: Generator) -> Sample:
    """A mask or an enlarged coarse alpha in, alpha out."""
    if rng.random() < REAL_MATTE_SHARE:
        # A real mask says nothing of alpha on its edge, but teaches that texture beside the edge is not hair.
        rgb, alpha = real_edge(rng)
        rough = (_displaced(rng, alpha, rng.uniform(0, 0.6)) > 0.5).astype(np.float32)
        away = np.abs(cv2.blur(alpha, (5, 5)) - 0.5) > 0.49
        return _sample(rng, rgb, rough, alpha, 1.5 * away.astype(np.float32))
    rgb, alpha = drawn_edge(rng, furry=0.65)
    if rng.random() < 0.8:
        softness = cv2.GaussianBlur(alpha, (0, 0), 1)
        doubt = min(3.0, float((softness * (1 - softness)).sum()) / TILE)
        rough = (_displaced(rng, alpha, rng.gamma(2, 0.1 + 0.5 * doubt)) > 0.5).astype(np.float32)
    else:
        rough = _displaced(rng, alpha, rng.uniform(0, 0.5))
    return _sample(rng, rgb, rough, alpha)
