"""All of a composite but its backdrop, so that one slow drawing serves before many backdrops."""

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import RGB, Array, Floats
from training.data.drawings import blur, over
from training.data.sprites import Sprite


def in_bytes(plane: Floats) -> Array:
    """From 0 to 1, as 0 to 255."""
    return cv2.convertScaleAbs(plane, alpha=255)


class Layer:
    """The picture will be `colours`, plus `sheen` of the backdrop's mean colour, plus `through` of the backdrop."""

    def __init__(self, side: int) -> None:
        self.colours = np.zeros((side, side, 3), np.float32)
        self.sheen, self.through = np.zeros((side, side), np.float32), np.ones((side, side), np.float32)

    def lay(self, sprite: Sprite) -> None:
        alpha = sprite.alpha
        colours = sprite.colours if sprite.sheen is None else sprite.colours * cv2.merge([1 - sprite.sheen] * 3)
        self.colours = over(self.colours, colours, alpha)
        self.sheen = self.sheen * (1 - alpha) + (0 if sprite.sheen is None else sprite.sheen * alpha)
        self.through *= 1 - alpha

    def darken(self, light: Floats) -> None:
        self.colours *= cv2.merge([light] * 3)
        self.sheen *= light
        self.through *= light

    def photographed(self, softness: float) -> tuple[Array, Array]:
        """In 8 bits and through a lens: the colours with the sheen as a fourth channel, and `through`."""
        colours = cv2.convertScaleAbs(blur(self.colours.clip(0, 255), softness))
        return np.dstack([colours, in_bytes(blur(self.sheen, softness))]), in_bytes(blur(self.through, softness))


def before(rng: Generator, front: Array, through: Array, backdrop: RGB) -> RGB:
    """A photographed layer before a backdrop, in a light of its own."""
    ambient = np.array(cv2.mean(backdrop[::8, ::8])[:3])
    tint = (
        rng.uniform(0.7, 1.1) * rng.normal(1, 0.03, 3) * ((ambient + 30) / (ambient.mean() + 30)) ** rng.uniform(0, 0.5)
    )
    lit = cv2.transform(front, np.column_stack([np.diag(tint), ambient * rng.uniform(0.88, 1.12) / 255]))
    return cv2.add(lit, cv2.multiply(backdrop, cv2.merge([through] * 3), scale=1 / 255))
