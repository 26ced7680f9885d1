"""Filling a hole with texture from its surroundings.

Patches are matched and averaged in turn, from coarse to fine (Wexler, Shechtman and Irani, 2007). They are compared by
colour and by local contrast, without which smooth sources win (Newson and others, 2014).
"""

import math

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Floats, Mask
from figureground.core.geometry import Box, bounding_box
from figureground.core.morphology import dilate
from figureground.finishing.interpolation import fill_along_lines, fill_smoothly
from figureground.finishing.patch_match import PATCH, Matches, touching, windows
from figureground.images.pixels import full_scale, strips

COARSEST_RADIUS = 9  # The hole is halved until its middle is this near to its rim.
CONTEXT = 3  # Sources lie within this many of the hole's radii.
MAX_SEARCHED = 300_000  # Pixels of hole. A larger one is matched at a reduced size, and copied at full size.
MAX_SURROUNDINGS = 4_000_000  # The same for the pixels round it.
MAX_COARSEST = 250_000  # Pixels of the level with the most iterations.
DENSE_UP_TO = 8000  # Pixels of hole up to which patches lie every 2 pixels, and not every 4.
MIN_SOURCES = 32
# Chosen on holes in training photos:
CONTRAST_WEIGHT = 3.0
RIM_WEIGHT = 100.0  # A patch that is all known has this much more say than one that is all made up.
MAX_BIAS = 20.0  # Of 255: a source may be made this much lighter or darker, so that it follows a gradient.
ITERATIONS = 10, 8, 6, 4, 2  # From the coarsest level on; 1 after these.
FINAL_SHARPNESS = 3  # The power of the window that joins patches in the result. Averaging would blur them.


def _halved(image: Array) -> Array:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)


def _halved_mask(mask: Mask) -> Mask:
    return _halved(mask * np.uint8(255)) > 0


def _with_contrast(rgb: RGB, hole: Mask) -> Array:
    """The colours, and the mean size of the gradient as a fourth channel."""
    grey, known = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (~dilate(hole, 1)).astype(np.float32)
    gradient = sum(np.abs(cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, ksize=1)) for dx in (0, 1))
    features = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    contrast = cv2.blur(gradient * known, (5, 5)) / (cv2.blur(known, (5, 5)) + np.float32(1e-3))
    features[..., 3] = cv2.convertScaleAbs(contrast, alpha=CONTRAST_WEIGHT)
    return features


def _biases(image: Array, matches: Matches) -> Floats:
    """N x 4: what each source lacks of its target's mean colour."""
    means = cv2.boxFilter(image, cv2.CV_32F, (PATCH, PATCH), anchor=(0, 0))
    biases = (means[tuple(matches.targets.T)] - means[tuple(matches.sources.T)]).clip(-MAX_BIAS, MAX_BIAS)
    biases[:, 3] = 0
    return biases


def _vote(image: Array, matches: Matches, biases: Floats, zoom: int = 1, sharpness: int = 1) -> tuple[Box, Floats]:
    """The weighted mean of the sources over the box of their targets. The image is `zoom` times the matched size."""
    side, corners, sources = PATCH * zoom, matches.targets * zoom, matches.sources * zoom
    (top, left), (bottom, right) = corners.min(axis=0).tolist(), (corners.max(axis=0) + side).tolist()
    total, weights = (np.zeros((bottom - top, right - left, depth), np.float32) for depth in (image.shape[2], 1))
    profile = np.sin((np.arange(side, dtype=np.float32) + 0.5) * (np.pi / side)) ** (2 * sharpness)
    window = np.outer(profile, profile)[..., None]
    trust = RIM_WEIGHT**matches.known / (1 + matches.costs / (np.median(matches.costs) + 1))
    # Patches of one phase do not overlap, so they can be added at once.
    phases = matches.targets % PATCH @ (PATCH, 1)
    patches, sums, shares = (windows(each, side) for each in (image, total, weights))
    for phase in np.unique(phases):
        members = np.flatnonzero(phases == phase)
        for which in (members[part] for part in strips((len(members), side * side))):
            at, weight = tuple((corners[which] - (top, left)).T), trust[which, None, None, None] * window
            sums[at] += (patches[tuple(sources[which].T)] + biases[which, None, None]) * weight
            shares[at] += weight
    total /= np.maximum(weights, 1e-20, out=weights)
    return Box(left, top, right, bottom), total


def _paint(image: Array, hole: Mask, box: Box, values: Floats) -> None:
    values += 0.5
    cv2.copyTo(
        values.clip(0, full_scale(image), out=values).astype(image.dtype),
        hole[box.slices].view(np.uint8),
        image[box.slices],
    )


def _match(levels: list[tuple[Array, Mask]]) -> tuple[Matches, Floats]:
    """The matches at the finest level, and their biases. Each level is its features and its hole."""
    rng, coarser = np.random.default_rng(0), None
    biases: Floats = np.zeros(0, np.float32)
    for depth, (image, hole) in enumerate(reversed(levels)):
        matches = Matches(hole, 2 if np.count_nonzero(hole) <= DENSE_UP_TO else 4, rng)
        if coarser is None:
            _paint(image, hole, Box.of(hole.shape), fill_along_lines(image, hole))
            matches.improve(image, 4, max(image.shape))
        else:
            matches.inherit(coarser)
            _paint(image, hole, *_vote(image, matches, biases[coarser.nearest((matches.targets - PATCH // 2) // 2)]))
        for left in range(ITERATIONS[depth] if depth < len(ITERATIONS) else 1, 0, -1):
            matches.improve(image, 2 if depth < 3 else 1, max(image.shape) if depth < 2 else PATCH)
            biases = _biases(image, matches)
            if left > 1:
                _paint(image, hole, *_vote(image, matches, biases))
        coarser = matches
    return matches, biases


def _seamless(samples: Array, hole: Mask, box: Box, voted: Floats, zoom: int) -> Floats:
    """Spread the difference just outside the hole across it, so that no step shows at its rim."""
    step = 2 * zoom
    reached: Array = np.asarray(voted.any(axis=2))
    size = box.width // step, box.height // step
    inside = cv2.resize(hole[box.slices] * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 0
    real, made = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (samples[box.slices], voted))
    covered = cv2.resize(reached * np.uint8(255), size, interpolation=cv2.INTER_AREA) == 255
    difference = fill_smoothly(real - made, dilate(inside, 1) & ~inside & covered)
    voted += cv2.resize(difference, box.shape[::-1], interpolation=cv2.INTER_LINEAR)
    return voted


def _synthesise(samples: Array, rgb: RGB, hole: Mask, halvings: int) -> None:
    """Fill the hole in place. Each side is a multiple of 4 at every level."""
    small, zoom = hole, 1
    while halvings and (np.count_nonzero(small) > MAX_SEARCHED or small.size > MAX_SURROUNDINGS):
        rgb, small, zoom, halvings = _halved(rgb), _halved_mask(small), 2 * zoom, halvings - 1
    levels = [(_with_contrast(rgb, small), small)]
    for _ in range(halvings):
        levels.append((_halved(levels[-1][0]), _halved_mask(levels[-1][1])))
    while levels and np.count_nonzero(~touching(levels[-1][1])) < MIN_SOURCES:
        levels.pop()
    if not levels:
        return _paint(samples, hole, Box.of(hole.shape), fill_smoothly(samples, ~hole))
    matches, biases = _match(levels)
    biases = biases[:, : samples.shape[2]] * np.float32(full_scale(samples) / 255)
    box, voted = _vote(samples, matches, biases, zoom, FINAL_SHARPNESS)
    return _paint(samples, hole, box, _seamless(samples, hole, box, voted, zoom))


def fill_hole(samples: Array, rgb: RGB, hole: Mask) -> None:
    """Replace the pixels of a hole in RGB or RGBA `samples`, in place. `rgb` is how they look in 8 bits."""
    if not (bounds := bounding_box(hole)):
        return
    around = (hole[bounds.with_halo(1, hole.shape).slices]).view(np.uint8)
    radius = min(float(cv2.distanceTransform(around, cv2.DIST_L2, 3).max()), max(hole.shape))
    region = bounds.with_halo(round(CONTEXT * radius) + 8 * PATCH, hole.shape)
    reduction = max(radius / COARSEST_RADIUS, math.sqrt(region.area / MAX_COARSEST))
    halvings = max(0, math.ceil(math.log2(min(reduction, min(region.shape) / (4 * PATCH)))))
    padding = [(0, max(PATCH - side, -side % (4 << halvings))) for side in region.shape]
    padded = [
        np.pad(each[region.slices], [*padding, (0, 0)][: each.ndim], "symmetric") for each in (samples, rgb, hole)
    ]
    _synthesise(padded[0], padded[1], padded[2], halvings)
    samples[region.slices] = padded[0][: region.height, : region.width]
