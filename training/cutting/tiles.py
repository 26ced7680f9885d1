"""Tiles along a scene's outline, and what the refiner sees of the segmentation network's answer there."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from figureground.core.arrays import RGB, Array, Floats
from figureground.core.resampling import resize
from figureground.core.tiles import ladder
from figureground.cutting.detail.refiner import LARGEST_ZOOM, REFINER
from figureground.cutting.network.planes import Shape

TILE, TILES = 96, 6  # Their side, and their number for each scene.
# Shares of the tiles in which the coarse probability is not the network's answer as it stands.
GIVEN_SHARE = 0.08  # A binary mask is given.
HALVED_SHARE = 0.1  # A pass at half the size came before.
DOUBTFUL_SHARE = 0.15  # It is flattened, as where it is unclear what belongs.
DISPLACED_SHARE = 0.25  # Its edge wanders, since the network errs less on its training scenes than on others.
BLIND_SHARE = 0.08  # There are no features, as with the fast quality.


def cut_tiles(
    rng: Generator, rgb: RGB, alpha: Array, counted: Array, slack: float, coarse: Shape
) -> tuple[Array, Floats]:
    """Tiles of a window: colours, alpha and weight. With them, x, y, width and height as shares of the window."""
    shape = tuple(max(TILE, size) for size in ladder(coarse, alpha.shape, LARGEST_ZOOM)[0])
    if shape != alpha.shape:
        rgb, alpha, counted = (resize(each, shape) for each in (rgb, alpha, counted))
    # Tiles go where there is most outline, and so to hair and gaps.
    interest = cv2.morphologyEx(alpha[::4, ::4], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).ravel() + 0.3
    centres = 4 * np.stack(
        np.divmod(rng.choice(len(interest), TILES, p=interest / interest.sum()), -(-shape[1] // 4)), 1
    )
    corners = np.clip(centres + rng.integers(-24, 25, centres.shape) - TILE // 2, 0, np.subtract(shape, TILE))
    tiles = np.empty((TILES, TILE, TILE, 5), np.uint8)
    for tile, (y, x) in zip(tiles, corners, strict=True):
        part = slice(y, y + TILE), slice(x, x + TILE)
        tile[..., :3], tile[..., 3], tile[..., 4] = rgb[part], alpha[part], counted[part] * (slack < 2)
        if slack:  # A drawn mask says little about alpha on its own edge.
            edge = cv2.morphologyEx(alpha[part], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
            tile[..., 3], tile[..., 4] = cv2.GaussianBlur(alpha[part], (3, 3), 0.5), tile[..., 4] >> (2 * edge)
    places = np.column_stack([corners[:, ::-1], np.full((TILES, 2), TILE)]) / (shape[::-1] * 2)
    return tiles, places.astype(np.float32)


def _grid(side: int, device: torch.device) -> Tensor:
    """The centres (x, y) of a square's cells, from 0 to 1."""
    centres = (torch.arange(side, device=device) + 0.5) / side
    return torch.stack(torch.meshgrid(centres, centres, indexing="xy"), dim=-1)


def _sampled(maps: Tensor, points: Tensor) -> Tensor:
    return functional.grid_sample(maps, 2 * points - 1, padding_mode="border", align_corners=False)


def _under_tiles(maps: Tensor, places: Tensor, side: int) -> Tensor:
    """Maps that cover each window, sampled on a square grid over each of its tiles."""
    points = places[:, :, None, None, :2] + places[:, :, None, None, 2:] * _grid(side, maps.device)
    return _sampled(maps, points.flatten(1, 2)).unflatten(2, (-1, side)).transpose(1, 2).flatten(0, 1)


def _resized(maps: Tensor, side: int) -> Tensor:
    return functional.interpolate(maps, side, mode="bilinear" if side > maps.shape[2] else "area")


def is_crisp(alpha: Tensor) -> Tensor:
    return functional.avg_pool2d(alpha * (1 - alpha), 9, 1, 4) < 0.04


def refiner_inputs(
    rng: Generator, tiles: Tensor, places: Tensor, probability: Tensor, features: Tensor
) -> tuple[Tensor, Tensor]:
    """Planes and features for each of `tiles`, which holds all the windows' tiles in one row."""
    alpha, answer = tiles[:, 3:4] / 255, _under_tiles(probability, places, TILE)
    kind, strength, bias, lean, blind = torch.rand(5, len(tiles), 1, 1, 1, device=tiles.device)
    noise = _resized(torch.randn(len(tiles), 3, *[int(rng.integers(3, 9))] * 2, device=tiles.device), TILE)

    def displaced(maps: Tensor, pixels: float) -> Tensor:
        return _sampled(maps, _grid(TILE, maps.device) + (noise[:, :2] * strength * (pixels / TILE)).movedim(1, 3))

    zoom = rng.uniform(1, LARGEST_ZOOM)
    given = _resized(_resized((displaced(alpha, 0.5 * zoom) > 0.5).float(), round(TILE / zoom)), TILE)
    halved = _resized(_resized(displaced(alpha, 1), TILE // 2), TILE)
    odds = ((answer + 0.01) / (1.01 - answer)).log() + (bias - 0.5) * 7 * (lean > 0.5)
    odds = _resized(_resized(odds, int(rng.integers(10, 48))), TILE) * (0.15 + 0.45 * strength) + 0.25 * noise[:, 2:]
    doubtful = torch.where(is_crisp(alpha).float().mean(dim=(2, 3), keepdim=True) > 0.92, odds.sigmoid(), answer)
    coarse, limits = answer, np.cumsum([GIVEN_SHARE, HALVED_SHARE, DOUBTFUL_SHARE, DISPLACED_SHARE]).tolist()
    for limit, other in zip(limits[::-1], (displaced(answer, 4), doubtful, halved, given), strict=True):
        coarse = torch.where(kind < limit, other, coarse)
    described = _under_tiles(features, places, TILE // REFINER.stride) * (blind > BLIND_SHARE)
    return torch.cat([tiles[:, :3], coarse], dim=1), described
