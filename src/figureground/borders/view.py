"""The photo at working scale."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from figureground import models
from figureground.borders.contours import WORKING_SIDE
from figureground.core.arrays import RGB, Array
from figureground.core.parallel import unlocked_cached_property
from figureground.core.resampling import resize, sample_at
from figureground.images.pixels import fitted

SCENE = models.ModelSpec("scene.onnx", ("red", "green", "blue"), 16)
NETWORK_SHAPE = 224, 320


@dataclass(frozen=True)
class View:
    """`rgb` is the photo with its longer side at working size; `shape` is the photo's own."""

    rgb: RGB
    shape: tuple[int, ...]

    @classmethod
    def of(cls, rgb: RGB, side: int = WORKING_SIDE) -> "View":
        return cls(resize(rgb, fitted(rgb.shape, side)), rgb.shape[:2])

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def network_input(self) -> RGB:
        """The photo stretched to the landscape or portrait size that the scene network was trained on."""
        return resize(self.rgb, NETWORK_SHAPE if self.shape[0] <= self.shape[1] else NETWORK_SHAPE[::-1])

    @unlocked_cached_property
    def learned(self) -> list[Array]:
        """The scene network's maps, channels last: features, and a vector that points into the figure at outlines."""
        planes = self.network_input.transpose(2, 0, 1)[None].astype(np.float32)
        return [output[0].transpose(1, 2, 0) for output in models.run(SCENE, planes)]

    def locate(self, points: Array, on: Array | None = None) -> Array:
        """Where (x, y) points of the photo lie in the working picture, or `on` another map of the whole photo."""
        rows, columns = (self.rgb if on is None else on).shape[:2]
        return ((points + 0.5) * (columns / self.shape[1], rows / self.shape[0]) - 0.5).astype(np.float32)

    def sample(self, values: Array, points: Array) -> Array:
        """Interpolate a map of the whole photo, of any size, at N x M x 2 points of the photo."""
        located = self.locate(points, values)
        return sample_at(values, located[..., 0], located[..., 1])
