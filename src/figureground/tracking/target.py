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
from figureground.discovery.outlines import bounds_of, box_iou, probability_on, without_strays
from figureground.tracking.memory import MAX_POINTER_AGE, Memory, recall, remember
from figureground.tracking.search import Motion, camera_shift, centre_of, window_at

# Of the window as the network sees it. On the training clips, J&F is 0.81 at 224, 0.82 at 256 and 0.85 at 320.
SIDES = {"fast": 256, "fine": 320}
AGES = 1, 4  # The recent memories to attend to, beside that of the given mask. More gain nothing on the training clips.
MOTION_WEIGHT = 0.25  # Of agreement with the expected box, against expected IoU, in choosing among the three masks.
MEMORABLE = 0.5  # A mask of lower expected IoU is not remembered.
RECOGNISED = 0.6  # A lost object counts as found only with this expected IoU.
FAR_PRESENCE = 2.5  # The logit that it takes away from the expected place. Tracked objects mostly score over 4.
TAKEN = 0.6  # A sighting whose box has this IoU with that of another object is of that object.
SCANS_A_FRAME = 2


@dataclass(frozen=True, eq=False)
class Sighting:
    """An object in one window: its mask's logits there, and their bounds in the frame.

    It is `crowded` if another track found the same thing, so that it may hold some of that object.
    """

    encoding: Encoding
    logits: Floats
    box: Box
    quality: float
    presence: float
    pointer: Floats
    crowded: bool = False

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

    def __init__(self, rgb: RGB, instance: Instance, quality: str) -> None:
        self._shape = SIDES[quality], SIDES[quality]
        self._recent: deque[Memory] = deque(maxlen=MAX_POINTER_AGE)
        self._scan = iter(list[Box]())
        self._given = self._placed(rgb, instance)

    def _placed(self, rgb: RGB, instance: Instance) -> Memory:
        """Move to a known mask, and make its memory."""
        bounds = instance.bounds
        assert bounds
        self.motion, self.hidden, self._last_seen = Motion.at_rest(bounds), False, (rgb, bounds)
        encoding = encode(rgb, self.motion.window(Box.of(rgb.shape)), self._shape)
        masks = decode(encoding, box_prompts(encoding, [bounds]))
        coverage = resize(instance.on(encoding.window) * np.uint8(255), self._shape) / np.float32(255)
        wanted = resize(coverage, masks.logits.shape[2:]) > 0.5
        closest = int(np.argmax([iou(logits > 0, wanted) for logits in masks.logits[0]]))
        return remember(encoding, coverage, masks.pointers[0, closest])

    def replay(self, rgb: RGB, instance: Instance) -> None:
        """Take in a mask that an earlier run found."""
        self._recent.appendleft(self._placed(rgb, instance))

    def _look(self, rgb: RGB, window: Box) -> Sighting | None:
        encoding, sightings = encode(rgb, window, self._shape), []
        masks = recall(encoding, [self._given, *self._recent], AGES)
        if (presence := masks.presence.item()) <= 0:
            return None
        for rough, quality, pointer in zip(
            masks.logits[0, 1:], masks.qualities[0, 1:], masks.pointers[0, 1:], strict=True
        ):
            if box := bounds_of(logits := without_strays(rough), window):
                sightings.append(Sighting(encoding, logits, box, float(quality), presence, pointer))
        expected = self.motion.expected
        return max(sightings, key=lambda each: each.quality + MOTION_WEIGHT * box_iou(each.box, expected), default=None)

    def _is_lookalike(self, rgb: RGB, sighting: Sighting) -> bool:
        """Whether something like it was already in that place while the object was still in sight elsewhere."""
        before, bounds = self._last_seen
        if sighting.box.intersection(bounds).area:
            return False
        rest = before.copy()
        rest[bounds.slices] = before[bounds.with_halo(max(bounds.shape), rgb.shape).slices].mean(axis=(0, 1))
        centre = centre_of(sighting.box) - camera_shift(before, rgb)
        earlier = self._look(rest, window_at(centre, np.array(sighting.box.shape[::-1]), Box.of(rgb.shape)))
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
                yield closer if closer and closer.quality >= RECOGNISED and closer.presence >= FAR_PRESENCE else None

    def locate(self, rgb: RGB, taken: Sequence[Box] = ()) -> Sighting | None:
        """The object in the next frame, if it is in sight. `taken` are the boxes of other objects there."""
        for sighting in filter(None, self._sightings(rgb)):
            doubtful = self.hidden and sighting.quality < RECOGNISED
            if not (
                doubtful
                or any(box_iou(sighting.box, box) > TAKEN for box in taken)
                or self._is_lookalike(rgb, sighting)
            ):
                return sighting
        return None

    def update(self, rgb: RGB, sighting: Sighting) -> None:
        """Take in that this is the object in the next frame."""
        self.motion.move(sighting.box, steadily=not self.hidden, crowded=sighting.crowded)
        self.hidden, self._last_seen = False, (rgb, sighting.box)
        if sighting.quality >= MEMORABLE and not sighting.crowded:
            window = sighting.encoding.window
            probability = probability_on(sighting.logits, window, window, 4)
            self._recent.appendleft(remember(sighting.encoding, probability, sighting.pointer))

    def lose(self, frame: Box) -> None:
        """Take in that it is out of sight in the next frame."""
        self.motion.coast()
        if not self.hidden:
            self.hidden, self._scan = True, self.motion.scan(frame)
