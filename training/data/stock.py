"""Scenes of every kind, drawn at random. A slow drawing is kept, and used again in other combinations."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from training.data import backdrops, scenes
from training.data.composites import Foreground
from training.data.layers import before
from training.data.scenes import Scene

Kind = Callable[[Generator, int], Scene | Foreground]
Mix = dict[Kind, float]
"""How often each kind of scene is drawn."""

KEPT = 30  # Drawings of each kind and size.
CLOSE_SHARE = 0.15  # Of the composites: the frame cuts the object.
MIN_PIXELS = 40


class Stock:
    """Each drawing is used about `uses` times."""

    def __init__(self, rng: Generator, uses: int = 1) -> None:
        self.rng, self.uses = rng, uses
        self._kept: dict[tuple[Callable[..., Any], int], deque[Any]] = defaultdict(lambda: deque(maxlen=KEPT))

    def _take(self, kind: Callable[[Generator, int], Any], side: int) -> Any:
        kept = self._kept[kind, side]
        if self.rng.random() * min(self.uses, len(kept)) >= 1:
            return kept[self.rng.integers(len(kept))]
        drawing = kind(self.rng, side)
        kept.append(cv2.convertScaleAbs(drawing.clip(0, 255)) if isinstance(drawing, np.ndarray) else drawing)
        return kept[-1]

    def _composite(self, kind: Kind, side: int) -> Scene:
        front = self._take(kind, side)
        backdrop = self._take(behind := self.rng.choice(front.backdrops), side)
        backdrop = cv2.flip(backdrop, 1) if self.rng.random() < 0.5 else backdrop
        scene = replace(front.scene, rgb=before(self.rng, front.scene.rgb, front.through, backdrop))
        if behind is backdrops.scenery and self.rng.random() < 0.75:  # It may have a main object of its own.
            scene = replace(scene, crowded=True)
        if self.rng.random() < CLOSE_SHARE:
            x0, y0, x1, y1 = (side * self.rng.uniform(0, (0.3, 0.2, 0.3, 0.4))).astype(int)
            return scene.changed(lambda plane: plane[y0 : side - y1, x0 : side - x1])
        return scene

    def scene(self, mix: Mix, side: int) -> Scene:
        """A scene whose object is visible. A composite's canvas is `side` pixels square."""
        while True:
            kind = self.rng.choice(list(mix), p=np.array(list(mix.values())) / sum(mix.values()))
            scene = kind(self.rng, side) if kind in scenes.KINDS else self._composite(kind, side)
            if np.count_nonzero(scene.auto > 127) > MIN_PIXELS:
                return scene
