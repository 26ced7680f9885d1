"""Scenes as network inputs and targets, with varied boxes, colours and simulated corrections."""

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import RGB, Floats
from figureground.core.geometry import Box, bounding_box
from figureground.core.resampling import resize
from figureground.cutting.network.planes import SIDE, box_planes, coverage, window_round, with_hints
from training.data import drawings
from training.data.clicks import error_depths
from training.data.scenes import random_scene

Sample = tuple[Floats, Floats]
"""The input planes, and the targets: one plane for each reading, then the weight of each pixel."""

NO_BOX_SHARE = 0.1  # Of the scenes that have a main object.
POINTED_SHARE = 0.03
GROSS_ERROR_SHARE = 0.3  # Of the corrections; the network itself makes too few such errors to learn from.


def _drawn_box(rng: Generator, tight: Box, frame: Box, crowded: bool) -> Box:
    """A box as a person or a detector might draw it."""
    kind = rng.random()
    if kind < 0.45:
        slack = rng.uniform(0, 0.09) + rng.normal(0, 0.01, 4)
    elif kind < 0.55:
        slack = np.zeros(4)
    elif kind < 0.85 or crowded:
        slack = rng.uniform(-0.03, 0.16, 4)
    else:
        slack = rng.uniform(0.1, 0.3) + rng.normal(0, 0.04, 4)
    moved = np.array(tight) + slack * (-tight.width, -tight.height, tight.width, tight.height)
    return Box(*np.round(moved).astype(int).tolist()).intersection(frame)


def recolour(rng: Generator, rgb: RGB) -> RGB:
    """Vary exposure, white balance, saturation, focus and noise."""
    image = rgb.astype(np.float32)
    grey = image @ np.float32([[0.3], [0.59], [0.11]])
    image = grey + (image - grey) * (0 if rng.random() < 0.06 else rng.uniform(0.6, 1.35))
    if rng.random() < 0.08:
        image = image[..., rng.permutation(3)]
    gain = (rng.uniform(0.75, 1.2) * rng.normal(1, 0.04, 3)).astype(np.float32)
    image = (image - 115) * gain + rng.normal(115, 12)
    if rng.random() < 0.08:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.2))
    if rng.random() < 0.15:
        image += rng.standard_normal(image.shape, np.float32) * rng.uniform(1, 7)
    return np.clip(image, 0, 255).astype(np.uint8)


def random_sample(rng: Generator) -> Sample:
    scene, has_main_object = random_scene(rng)
    rgb = scene.rgb
    ignored = np.zeros_like(scene.auto) if scene.ignored is None else scene.ignored
    masks = np.dstack([scene.auto, scene.one, scene.everything, ~ignored]).view(np.uint8) * np.uint8(255)
    frame = Box.of(rgb.shape)
    if rng.random() < 0.4:
        matrix = cv2.getRotationMatrix2D((frame.x1 / 2, frame.y1 / 2), rng.normal(0, 9), 1)
        turned = cv2.warpAffine(masks, matrix, frame[2:], borderMode=cv2.BORDER_REPLICATE)
        if np.count_nonzero(turned[..., 0] > 127) > 40:
            rgb, masks = cv2.warpAffine(rgb, matrix, frame[2:], borderMode=cv2.BORDER_REPLICATE), turned
    pointed = rng.random() < POINTED_SHARE
    if pointed or (has_main_object and rng.random() < NO_BOX_SHARE):
        tight = bounding_box(masks[..., 0] > 127)
        window = tight.grown(*rng.integers(1, 4, 2) * max(tight.shape)).intersection(frame) if pointed else frame
        box = np.zeros((SIDE, SIDE), np.float32)
    else:
        drawn = _drawn_box(rng, bounding_box(masks[..., 0] > 127), frame, scene.crowded)
        window = window_round(drawn, frame)
        box = coverage(drawn, window)
    planes = box_planes(recolour(rng, resize(rgb[window.slices], (SIDE, SIDE))), box)
    targets = resize(masks[window.slices], (SIDE, SIDE)).transpose(2, 0, 1) / np.float32(255)
    if box.any():
        targets[1:3] *= box
    if rng.random() < 0.1:
        planes[4] = 0  # So that the network stands without colour evidence, as when the box is the whole photo.
    sample = (planes[..., ::-1], targets[..., ::-1]) if rng.random() < 0.5 else (planes, targets)
    return pointed_at(rng, sample) if pointed else sample


def _mistaken(rng: Generator, targets: Floats) -> tuple[Floats, Floats]:
    """A truth and a grossly wrong answer: another reading of the box, or the object less a part."""
    auto, one, everything = targets[:3]
    readings = [(auto, everything), (everything, auto), (auto, one), (one, auto), (auto - one, auto)]
    options = [(a, b) for a, b in readings if a.sum() > 100 and np.abs(a - b).sum() > 0.08 * a.sum()]
    if options:
        return options[rng.integers(len(options))]
    return auto, auto * (drawings.noise(rng, SIDE, 3)[..., 0] < 0.5)


def corrected(rng: Generator, sample: Sample, probability: Floats) -> Sample:
    """The sample again, with a click or a short scribble in the largest error of the network's answer."""
    planes, targets = sample
    target = targets[0]
    if rng.random() < GROSS_ERROR_SHARE and not planes[5:7].any():
        target, probability = _mistaken(rng, targets)
    truth = target > 0.5
    depths = error_depths(probability > 0.5, truth, targets[3] > 0.5)
    side, y, x = np.unravel_index((depths * rng.uniform(0.7, 1, depths.shape)).argmax(), depths.shape)
    hints = np.zeros(depths.shape, np.uint8)
    dx, dy = rng.normal(0, 20, 2) if rng.random() < 0.15 else (0, 0)
    cv2.line(hints[side], (int(x - dx), int(y - dy)), (int(x + dx), int(y + dy)), 1)
    hinted = with_hints(planes, (hints[0] > 0) & truth, (hints[1] > 0) & ~truth, probability)
    hinted[5:7] = np.maximum(hinted[5:7], planes[5:7])
    return hinted, np.stack([target, target, target, targets[3]]).clip(0, 1)


def pointed_at(rng: Generator, sample: Sample) -> Sample:
    """The sample with a click on its single instance, in place of a box."""
    planes, targets = sample
    depths = error_depths(np.zeros((SIDE, SIDE), bool), targets[1] > 0.5, targets[3] > 0.5)[0]
    depths *= rng.uniform(0.3, 1, depths.shape)
    click = (depths == depths.max()) & (depths > 0)
    return with_hints(planes, click, np.zeros_like(click), np.zeros_like(depths)), targets[[1, 1, 1, 3]]
