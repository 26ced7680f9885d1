"""Following one object: a window moves with it, and SAM 2.1's memory finds it there."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from figureground.core.arrays import RGB, Floats
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from figureground.core.resampling import resize
from figureground.discovery.network import Encoding, box_prompts, decode, encode
from figureground.discovery.outlines import bounds_of, box_iou, probability_on
from figureground.tracking import memory
from figureground.tracking.memory import Memory, recall, remember
from figureground.tracking.search import Motion

# All were chosen on the training clips.
AGES = 1, 4  # Which recent memories are attended to, beside that of the given mask.
MOTION_WEIGHT = 0.25  # Of agreement with the expected box, against expected IoU, in choosing among the three masks.
MEMORABLE = 0.5  # A mask of lower expected IoU is not remembered.
RECOGNISED = 0.6  # A lost object counts as found only with this expected IoU.
SCANS_A_FRAME = 2


@dataclass(frozen=True, eq=False)
class Sighting:
    """An object in one window: its mask's logits there, and their bounds in the frame."""

    encoding: Encoding
    logits: Floats
    box: Box
    quality: float
    pointer: Floats

    def is_cut_off(self, frame: Box) -> bool:
        """Whether it reaches an edge of the window that is not the frame's."""
        return any(own == edge != end for own, edge, end in zip(self.box, self.encoding.window, frame, strict=True))


class Target:
    """One tracked object, from a frame in which its mask is given and not empty.

    Attributes
    ----------
    motion : where it is, or is thought to be
    hidden : whether it was out of sight in the last frame
    """

    def __init__(self, rgb: RGB, instance: Instance) -> None:
        self._recent: deque[Memory] = deque(maxlen=memory.MAX_POINTER_AGE)
        self._scan = iter(list[Box]())
        self._given = self._placed(rgb, instance)

    def _placed(self, rgb: RGB, instance: Instance) -> Memory:
        """Move to a known mask, and make its memory."""
        bounds = instance.bounds
        assert bounds
        self.motion, self.hidden, self._last_seen = Motion.at_rest(bounds), False, (rgb, bounds)
        encoding = encode(rgb, self.motion.window(Box.of(rgb.shape)), memory.SHAPE)
        masks = decode(encoding, box_prompts(encoding, [bounds]))
        coverage = resize(instance.on(encoding.window) * np.uint8(255), memory.SHAPE) / np.float32(255)
        wanted = resize(coverage, masks.logits.shape[2:]) > 0.5
        closest = int(np.argmax([iou(logits > 0, wanted) for logits in masks.logits[0]]))
        return remember(encoding, coverage, masks.pointers[0, closest])

    def replay(self, rgb: RGB, instance: Instance) -> None:
        """Take in a mask that an earlier run found."""
        self._recent.appendleft(self._placed(rgb, instance))

    def _look(self, rgb: RGB, window: Box) -> Sighting | None:
        encoding, sightings = encode(rgb, window, memory.SHAPE), []
        masks = recall(encoding, [self._given, *self._recent], AGES)
        for index in range(1, 4) if masks.presence.item() > 0 else ():
            logits = masks.logits[0, index]
            if box := bounds_of(logits, window):
                sightings.append(
                    Sighting(encoding, logits, box, float(masks.qualities[0, index]), masks.pointers[0, index])
                )
        expected = self.motion.expected
        return max(sightings, key=lambda each: each.quality + MOTION_WEIGHT * box_iou(each.box, expected), default=None)

    def _is_lookalike(self, sighting: Sighting) -> bool:
        """Whether something like it was already in that place while the object was still in sight elsewhere."""
        rgb, bounds = self._last_seen
        if sighting.box.intersection(bounds).area:
            return False
        rest = rgb.copy()
        rest[bounds.slices] = rgb[bounds.with_halo(max(bounds.shape), rgb.shape).slices].mean(axis=(0, 1))
        earlier = self._look(rest, sighting.encoding.window)
        if earlier is None or earlier.quality < RECOGNISED:
            return False
        return 2 * earlier.box.intersection(bounds).area < earlier.box.area

    def _sightings(self, rgb: RGB) -> Iterator[Sighting | None]:
        """Where it should be, and then elsewhere."""
        frame = Box.of(rgb.shape)
        near = self._look(rgb, self.motion.window(frame))
        if near and near.is_cut_off(frame):
            near = self._look(rgb, self.motion.window(frame, near.box.union(self.motion.expected))) or near
        yield near
        if not self.hidden:
            self._scan = self.motion.scan(frame)
        for window in dict.fromkeys(islice(self._scan, SCANS_A_FRAME)):
            if glimpse := self._look(rgb, window):
                closer = self._look(rgb, self.motion.window(frame, glimpse.box))
                yield closer if closer and closer.quality >= RECOGNISED else None

    def locate(self, rgb: RGB, taken: Sequence[Box] = ()) -> Sighting | None:
        """The object in the next frame, if it is in sight. `taken` are the boxes of other objects there."""
        for sighting in filter(None, self._sightings(rgb)):
            doubtful = self.hidden and sighting.quality < RECOGNISED
            if not (doubtful or any(box_iou(sighting.box, box) > 0.5 for box in taken) or self._is_lookalike(sighting)):
                return sighting
        return None

    def update(self, rgb: RGB, sighting: Sighting) -> None:
        """Take in that this is the object in the next frame."""
        self.motion.move(sighting.box, steadily=not self.hidden)
        self.hidden, self._last_seen = False, (rgb, sighting.box)
        if sighting.quality >= MEMORABLE:
            window = sighting.encoding.window
            probability = probability_on(sighting.logits, window, window, 4)
            self._recent.appendleft(remember(sighting.encoding, probability, sighting.pointer))

    def lose(self, frame: Box) -> None:
        """Take in that it is out of sight in the next frame."""
        self.motion.coast()
        if not self.hidden:
            self.hidden, self._scan = True, self.motion.scan(frame)
