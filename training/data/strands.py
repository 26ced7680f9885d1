"""Thin things with gaps between them: fur, locks of hair, leaves, cords, straps and frames."""

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import Array, Floats
from training.data import drawings
from training.data.drawings import blur, opaque, over
from training.data.sprites import Sprite, extended, joined, of_drawing

HAIR = (25, 20, 18), (70, 45, 30), (130, 85, 50), (205, 165, 110), (190, 80, 30), (200, 200, 200)
GREEN = np.array([70, 115, 40])


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _paths(starts: Floats, angles: Floats, strides: Floats | float) -> Floats:
    """Curves that take a step in each of a row of directions."""
    steps = np.stack([np.cos(angles), np.sin(angles)], axis=-1) * np.reshape(strides, (-1, 1, 1))
    return np.reshape(starts, (-1, 1, 2)) + steps.cumsum(axis=1) - steps[:, :1]


def _roots(rng: Generator, sprite: Sprite, reach: float) -> tuple[Array, Floats]:
    """Points (x, y) just inside all or part of the outline, and for every pixel the direction that leads out."""
    soft = blur(sprite.coverage, 1 + reach)
    outward = np.arctan2(-cv2.Sobel(soft, -1, 0, 1), -cv2.Sobel(soft, -1, 1, 0))
    outward += drawings.noise(rng, len(soft), int(rng.integers(6, 40)))[..., 0] * rng.uniform(0.1, 0.7)
    part = drawings.noise(rng, len(soft), 3)[..., 0] > rng.choice([-9, -0.3])
    return np.argwhere((sprite.coverage > 0.5) & (soft < 0.97) & part)[:, ::-1], outward + rng.normal(0, 0.4)


def _with_hairs(rng: Generator, sprite: Sprite, base: Floats, hairs: Floats) -> Sprite:
    """Curves drawn in four shades of `base`, at twice the size, for hairs thinner than a pixel."""
    side, clear, colours = len(base), 1 - sprite.coverage, over(base, sprite.colours, sprite.coverage)
    for quarter in np.array_split(rng.permutation(hairs), 4):
        layer = np.zeros((2 * side, 2 * side), np.uint8)
        cv2.polylines(layer, list((quarter * 32).astype(np.int32)), False, 255, 1, cv2.LINE_AA, 4)
        opacity = cv2.resize(layer, (side, side)) * np.float32(rng.uniform(0.35, 1) / 255)
        clear *= 1 - opacity
        shade = base * np.float32(rng.uniform(0.65, 1.3)) + np.float32(rng.uniform(0, 20))
        colours = over(colours, shade, opacity / (1 + 1e-6 - clear))
    return Sprite(colours, 1 - clear)


def furred(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Fur in tufts."""
    length = size * _log_uniform(rng, 0.008, 0.09)
    roots, outward = _roots(rng, sprite, length / 3)
    if not len(roots):
        return sprite
    x, y = (starts := roots[rng.integers(len(roots), size=4 + int(len(roots) / length * _log_uniform(rng, 1, 14)))]).T
    vigour = (drawings.noise(rng, len(outward), int(rng.integers(3, 40)))[y, x, 0] * 0.4 + 1).clip(0.2, None)
    angles = outward[y, x, None] + rng.normal(0, _log_uniform(rng, 0.03, 0.35), (len(x), 7)).cumsum(axis=1)
    hairs = _paths(starts, angles, rng.gamma(5, length / 30, len(x)) * vigour)
    return _with_hairs(rng, sprite, extended(sprite, length / 2), hairs)


def with_locks(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Long hair in straight, wavy or curly locks that bend down, with stray hairs between."""
    length, steps = size * _log_uniform(rng, 0.08, 0.4), 24
    roots, outward = _roots(rng, sprite, size / 150)
    if not len(roots):
        return sprite
    high = roots[roots[:, 1] <= np.quantile(roots[:, 1], rng.uniform(0.15, 0.7))]
    x, y = (starts := high[rng.integers(len(high), size=int(_log_uniform(rng, 20, 140)))]).T
    along, fall = np.linspace(0, 1, steps), np.angle(np.exp(1j * (rng.normal(1.57, 0.4) - outward[y, x, None])))
    waves = np.sin(along * rng.uniform(3, 22) * rng.normal(1, 0.2, (len(x), 1)) + rng.uniform(0, 7, (len(x), 1)))
    angles = outward[y, x, None] + fall * (rng.uniform(0, 0.5) + along * rng.uniform(0, 0.7)).clip(0, 1)
    angles = angles + waves * _log_uniform(rng, 0.1, 1.6) + rng.normal(0, 0.06, waves.shape).cumsum(axis=1)
    locks = rng.integers(len(x), size=int(len(x) * size * _log_uniform(rng, 0.012, 0.08)) + 4)
    wild = np.where(rng.random((len(locks), 1)) < 0.06, 0.2, _log_uniform(rng, 0.008, 0.05))
    hairs = _paths(
        starts[locks] + rng.normal(0, size * rng.uniform(0.002, 0.01), (len(locks), 2)),
        angles[locks] + (rng.normal(0, 1, (len(locks), steps)) * wild).cumsum(axis=1),
        (rng.uniform(0.5, 1.2, len(x))[locks] * rng.uniform(0.6, 1, len(locks))) * length / steps,
    )
    dyed = drawings.paint(rng, len(outward), np.float32(rng.choice(HAIR)))
    return _with_hairs(rng, sprite, dyed if rng.random() < 0.5 else extended(sprite, length / 3), hairs)


def _tube(canvas: Array, points: Floats, width: float, colour: Floats) -> None:
    drawings.stroke(canvas, points, max(1, round(width)), opaque(colour * 0.65))
    if width > 3:
        drawings.stroke(canvas, points - width / 10, round(width * 0.6), opaque(colour))
        drawings.stroke(canvas, points - width / 6, round(width * 0.2), opaque(colour * 1.15 + 10))


def plant(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    """Stems from one root with leaves or petals, darker at the back."""
    canvas, along = np.zeros((side, side, 4), np.uint8), np.linspace(0, 1, 10)
    green = GREEN * rng.uniform(0.6, 1.5) + rng.normal(0, 14, 3) if rng.random() < 0.7 else drawings.any_colour(rng)
    length, slim, bloom = size * _log_uniform(rng, 0.04, 0.25), _log_uniform(rng, 0.04, 0.35), drawings.any_colour(rng)
    stems, spread = int(_log_uniform(rng, 4, 45)), rng.choice([0.35, 0.6, 0.9, 3])
    root, blooming = centre + np.array([0, size * 0.25 * (spread < 3)]), rng.choice([0, 0.3])
    for depth in np.linspace(rng.uniform(0.35, 0.8), 1.1, stems):
        angles = rng.normal(-1.57, spread) + rng.normal(0, 0.4) * along
        reach = size * rng.uniform(0.2, 0.55 if spread < 3 else 0.38)
        stem = _paths(root + rng.normal(0, size / 30, 2), angles[None], reach / 9)[0]
        _tube(canvas, stem, size * rng.uniform(0.002, 0.009), green * depth)
        for at in rng.integers(2, 10, int(1 + rng.uniform(1, 4) * reach / length)):
            turns = angles[at] + rng.normal(0, 0.7) + rng.normal(0, 0.4) * along
            rib = _paths(stem[at], turns[None], length * rng.uniform(0.06, 0.13))[0]
            half = np.stack([-np.sin(turns), np.cos(turns)], axis=1) * np.sin(np.pi * along**0.8)[:, None]
            colour = (bloom if at > 6 and rng.random() < blooming else green) * depth * rng.uniform(0.7, 1.3)
            half *= length * slim * rng.uniform(0.4, 1)
            drawings.fill(canvas, np.vstack([rib + half, (rib - half)[::-1]]), opaque(colour))
            drawings.fill(canvas, np.vstack([rib + half, rib[::-1]]), opaque(colour * rng.uniform(0.7, 1.3)))
    if spread < 3 and rng.random() < 0.6:
        corners = np.array([(-1, 0), (1, 0), (0.75, 1), (-0.75, 1)]) * size * rng.uniform((0.1, 0.15), 0.25)
        drawings.fill(canvas, root + corners - (0, size / 30), opaque(drawings.any_colour(rng)))
    return of_drawing(rng, canvas)


def framework(rng: Generator, side: int, centre: Floats, size: float) -> Sprite:
    """Bars, rings and netting, as of a chair, a bicycle, a basket or a cage."""
    canvas, colour = np.zeros((side, side, 4), np.uint8), drawings.any_colour(rng)
    width, turn = size * _log_uniform(rng, 0.006, 0.04), np.linspace(0, 2 * np.pi, 90)
    corners = centre + size * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * rng.uniform(0.25, 0.48, 2)
    corners += rng.normal(0, size / 25, (4, 2))
    if rng.random() < 0.55:
        count = int(_log_uniform(rng, 4, 45))
        lean, bar = rng.choice([0, 0.5]), size / count * rng.uniform(0.06, 0.25)
        for way in (0, 1)[: rng.choice([1, 2, 2])]:
            for at in np.linspace(-lean, 1 + lean, int(count * (1 + 2 * lean))):
                ends = np.array([(at - lean, 0), (at + lean, 1)] if not way else [(0, at), (1, at)])
                ends = np.array([(at + lean, 0), (at - lean, 1)]) if way and lean else ends
                u, v = np.linspace(*ends, 60).T[..., None]
                line = (1 - v) * ((1 - u) * corners[0] + u * corners[1]) + v * ((1 - u) * corners[3] + u * corners[2])
                if len(line := line[(u[:, 0] >= 0) & (u[:, 0] <= 1)]):
                    _tube(canvas, line, bar, colour)
        _tube(canvas, corners[[0, 1, 2, 3, 0]], width, colour)
    else:
        joints = np.vstack([corners * 0.8 + centre * 0.2, centre + rng.normal(0, size / 7, (3, 2))])
        for hub in joints[2 : rng.choice([2, 3, 4, 4])]:
            rim = hub + np.stack([np.cos(turn) * rng.uniform(0.5, 1), np.sin(turn)], axis=1) * size / 5
            for tip in rim[:: rng.integers(3, 15)]:
                _tube(canvas, np.array([hub, tip]), 1, np.full(3, 200))
            _tube(canvas, rim, width * 1.3, np.full(3, 45))
        _tube(canvas, joints[np.concatenate([rng.permutation(7), rng.integers(7, size=3)])], width, colour)
    return of_drawing(rng, canvas)


def _with_tubes(rng: Generator, sprite: Sprite, tubes: list[tuple[Floats, float, Floats]]) -> Sprite:
    canvas = np.zeros((*sprite.coverage.shape, 4), np.uint8)
    for tube in tubes:
        _tube(canvas, *tube)
    return joined(*[of_drawing(rng, canvas), sprite][:: rng.choice([1, 1, -1])])


def with_wires(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """Aerials and stalks that start on the object, and straps and handles that come back to it round a gap."""
    (roots, outward), tubes, along = _roots(rng, sprite, size / 80), [], np.linspace(0, 1, 30)
    for x, y in roots[rng.integers(len(roots), size=rng.integers(1, 5))] if len(roots) else ():
        colour = sprite.colours[y, x] if rng.random() < 0.5 else np.full(3, rng.uniform(10, 110))
        if rng.random() < 0.5:
            angles, width = outward[y, x] + along * rng.choice([0, rng.normal(0, 1)]), rng.uniform(0, 0.008)
            points = _paths(np.array([x, y]), angles[None], size * _log_uniform(rng, 0.05, 0.4) / 30)[0]
        else:
            end = roots[np.abs(np.hypot(*(roots - (x, y)).T) - size * rng.uniform(0.08, 0.35)).argmin()]
            bulge = size * rng.uniform(0.04, 0.22) * np.array([np.cos(outward[y, x]), np.sin(outward[y, x])])
            points = np.linspace((x, y), end, 30) + bulge * np.sin(np.pi * along[:, None]).clip(0) ** 0.6
            width = _log_uniform(rng, 0.004, 0.04)
        tubes.append((points, size * width, colour))
    return _with_tubes(rng, sprite, tubes)


def with_cords(rng: Generator, sprite: Sprite, size: float) -> Sprite:
    """A fringe, tassels or bristles."""
    (roots, outward), width = _roots(rng, sprite, size / 40), size * _log_uniform(rng, 0.002, 0.016)
    if not len(roots):
        return sprite
    x, y = (starts := roots[rng.integers(len(roots), size=int(size / width * rng.uniform(0.5, 2.5)))]).T
    angles = outward[y, x, None] if rng.random() < 0.5 else rng.normal(1.57, 0.15, (len(x), 1))
    angles = angles + rng.normal(0, _log_uniform(rng, 0.02, 0.2), (len(x), 14)).cumsum(axis=1)
    cords = _paths(starts, angles, size * _log_uniform(rng, 0.06, 0.4) * rng.uniform(0.5, 1, len(x)) / 14)
    colours = (
        sprite.colours[y, x] if rng.random() < 0.5 else rng.choice([drawings.any_colour(rng) for _ in range(3)], len(x))
    )
    depths = np.linspace(0.6, 1.1, len(x))[:, None]
    return _with_tubes(
        rng, sprite, [(cord, width, colour) for cord, colour in zip(cords, colours * depths, strict=True)]
    )
