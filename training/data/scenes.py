"""Labelled photos as scenes to train on, each with the three meanings of its box."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import RGB, Array, Mask
from figureground.core.geometry import bounding_box
from figureground.core.resampling import resize
from training.data import sprites
from training.data.photos import Labelled, decoded, draw, draw_taught, portraits
from training.data.sets import IGNORED

TURNED_SHARE = 0.35


@dataclass(frozen=True)
class Scene:
    """A picture, and from 0 to 255: what a box round `auto` means, its single instance, and all figure in that box.

    Attributes
    ----------
    counted : the weight of each pixel in the loss, if it is not full
    slack : by how many pixels the outline may be off; 0 where `auto` is true alpha
    crowded : a loose box would be ambiguous
    """

    rgb: RGB
    auto: Array
    one: Array
    everything: Array
    counted: Array | None = None
    slack: float = 0
    crowded: bool = False

    def changed(self, change: Callable[[Array], Array]) -> "Scene":
        """The scene with the same change of geometry to its picture and all its truths."""
        return replace(
            self, **{name: change(each) for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        )


def of_masks(photo: Labelled, *masks: Mask, **facts: object) -> Scene:
    return Scene(photo.rgb, *(mask * np.uint8(255) for mask in (*masks, photo.labels != IGNORED)), **facts)


def _size(photo: Labelled) -> float:
    return bounding_box(photo.mask).area ** 0.5


def _turned(rng: Generator, scene: Scene) -> Scene:
    """Now and then, the part round the object, turned and sheared a little."""
    if rng.random() > TURNED_SHARE:
        return scene
    box = bounding_box(scene.auto > 127)
    part = box.with_halo(max(box.shape), scene.auto.shape)
    middle = np.add(box[:2], box[2:]) / 2
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 9), 1)[:, :2] + rng.normal(0, 0.05, (2, 2))
    matrix, size = np.column_stack([turn, middle - part[:2] - turn @ middle]), part.shape[::-1]
    return scene.changed(lambda plane: cv2.warpAffine(plane, matrix, size, borderMode=cv2.BORDER_REPLICATE))


def salient(rng: Generator, side: int) -> Scene:
    """What stands out in a photo. The set with coarse masks is left out of large scenes."""
    name = rng.choice(["ecssd", "davis", "pascal_s"], p=[0.58, 0.1, 0.32] if side < 400 else [0.85, 0.15, 0])
    mask = (photo := draw(rng, name)).mask
    return _turned(rng, of_masks(photo, mask, sprites.main_body(mask), mask, slack=3 if name == "pascal_s" else 0.7))


def _instance(rng: Generator, photo: Labelled, slack: float) -> Scene:
    """One object of a cluttered photo; now and then two, where neither would explain the box alone."""
    labels = photo.labels
    one = auto = photo.mask
    box = bounding_box(one)
    areas = cv2.calcHist([labels], [0], None, [256], [0, 256]).ravel()
    areas[[0, IGNORED]] = 0
    if rng.random() < 0.04:
        other = labels == rng.choice(np.flatnonzero(areas))
        both = box.union(bounding_box(other))
        if 1.8 * max(box.area, bounding_box(other).area) < both.area < 8 * box.area:
            auto, box, one = one | other, both, max(one, other, key=np.count_nonzero)
    boxed = cv2.calcHist([labels[box.with_halo(4, labels.shape).slices]], [0], None, [256], [0, 256]).ravel()
    everything = auto | cv2.LUT(labels, ((areas > 0) & (boxed > 0.6 * areas)).view(np.uint8)).view(bool)
    return _turned(rng, of_masks(photo, auto, one, everything, slack=slack, crowded=True))


def polygon(rng: Generator, side: int) -> Scene:
    """A COCO object as people outlined it."""
    return _instance(rng, draw(rng, "coco"), 3)


def taught(rng: Generator, side: int) -> Scene:
    """A labelled object with the teacher's outline, not far smaller than a composite's would be."""
    while _size(photo := draw_taught(rng)) < min(side / 5, 130):
        pass
    return _instance(rng, photo, 1)


def found(rng: Generator, side: int) -> Scene:
    """An object that the teacher found."""
    while _size(photo := draw_taught(rng, found=True)) < min(side / 11, 80):
        pass
    return _turned(rng, of_masks(photo, *[photo.mask] * 3, slack=1, crowded=True))


def portrait(rng: Generator, side: int) -> Scene:
    row = portraits()[rng.integers(len(portraits()))]
    rgb, alpha = decoded(row.image, "RGB"), decoded(row.matte, "L")
    if rng.random() < 0.4:  # Closer, for more hair.
        rows = slice(0, int(row.box.y0 + row.box.height * rng.uniform(0.35, 0.8)))
        rgb, alpha = rgb[rows], alpha[rows]
    scale = min(1, rng.uniform(1, 1.6) * side / max(alpha.shape))
    rgb, alpha = (resize(each, np.multiply(alpha.shape, scale).astype(int).tolist()) for each in (rgb, alpha))
    return _turned(rng, Scene(rgb, *[alpha] * 3))


KINDS = salient, polygon, taught, found, portrait
