"""Following several objects from frame to frame."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.parallel import parallel_map
from figureground.cutting import Cut, Prompt, Session
from figureground.cutting.many import empty_result
from figureground.cutting.overlaps import resolve_overlaps
from figureground.cutting.segmenter import Segmenter, make_segmenter
from figureground.cutting.session import Result
from figureground.discovery.embeddings import EMBEDDINGS
from figureground.discovery.network import DECODER, ENCODER
from figureground.discovery.outlines import box_iou, outlined
from figureground.images import Photo
from figureground.tracking.memory import MEMORY_ATTENTION, MEMORY_ENCODER
from figureground.tracking.target import Sighting, Target

SPECS = ENCODER, DECODER, EMBEDDINGS, MEMORY_ENCODER, MEMORY_ATTENTION
Key = TypeVar("Key", bound=Hashable)
SAME_OBJECT = 0.6  # Two sightings with this IoU of boxes and of masks are of one object.


def _same_object(a: Instance, b: Instance) -> bool:
    if box_iou(a.extent, b.extent) < SAME_OBJECT:
        return False
    common = np.count_nonzero(a.mask & b.on(a.extent))
    return common > SAME_OBJECT * (a.area + b.area - common)


class Tracker(Generic[Key]):
    """Follows objects through frames of one size, in either direction of time. Use it from one thread at a time.

    Parameters
    ----------
    segmenter : Segmenter, optional
        Draws each frame's outlines. By default, the embedded network at "fast" quality.
    """

    def __init__(self, segmenter: Segmenter | None = None) -> None:
        self.segmenter = segmenter or make_segmenter(quality="fast")
        self._targets: dict[Key, Target] = {}
        self._latest: dict[Key, Instance] = {}

    def remove(self, key: Key) -> None:
        """Stop following an object."""
        self._targets.pop(key, None)
        self._latest.pop(key, None)

    def replay(self, photo: Photo, key: Key, instance: Instance) -> None:
        """Take in an object's mask from an earlier run, to go on from there. The first counts as given."""
        if instance.area and key in self._targets:
            self._targets[key].replay(photo.rgb, instance)
        else:
            self._given(photo, key, instance)
        self._latest[key] = instance

    def _given(self, photo: Photo, key: Key, instance: Instance) -> Result:
        if instance.area:
            self._targets[key] = Target(photo.rgb, instance)
            return Result(Prompt(instance.extent), instance, "given")
        if key in self._targets:
            self._targets[key].lose(photo.frame)
        return empty_result("given")

    def _follow(self, session: Session, keys: list[Key], results: dict[Key, Result]) -> dict[Key, Sighting]:
        """Add these objects to `results`. Where two find the same thing, the one that expected it there keeps it."""

        def find(key: Key, taken: list[Box] | None = None) -> tuple[Sighting, Result] | None:
            sighting = self._targets[key].locate(session.photo.rgb, taken or ())
            if sighting is None:
                return None
            return sighting, outlined(session, sighting.logits, sighting.encoding.window, sighting.quality, "tracked")

        def claim(key: Key) -> tuple[bool, float]:
            target, pair = self._targets[key], found[key]
            return not target.hidden, box_iou(pair[0].box, target.motion.expected) + pair[0].quality if pair else 0

        def is_taken(key: Key, instance: Instance) -> bool:
            rivals = (other for other, result in results.items() if _same_object(instance, result.instance))
            return any(
                other not in self._latest or not _same_object(self._latest[key], self._latest[other])
                for other in rivals
            )

        found, sightings = dict(zip(keys, parallel_map(find, keys), strict=True)), {}
        for key in sorted(keys, key=claim, reverse=True):
            pair = found[key]
            if pair and is_taken(key, pair[1].instance):
                pair = find(key, [box for result in results.values() if (box := result.instance.bounds)])
            if pair and pair[1].instance.area:
                sightings[key], results[key] = pair
            else:
                results[key] = empty_result("out of sight")
        return sightings

    def step(self, photo: Photo, given: Mapping[Key, Instance] | None = None) -> dict[Key, Cut]:
        """Go on to the next frame.

        Parameters
        ----------
        photo : Photo
            The frame.
        given : dict, optional
            Masks for objects that start here or are corrected here. An empty one says that its object is hidden.

        Returns
        -------
        dict
            A cut for every object so far. One that is out of sight has an empty mask and confidence 0.
        """
        session, given = Session(photo, self.segmenter), given or {}
        results = {key: self._given(photo, key, instance) for key, instance in given.items()}
        followed = [key for key in self._targets if key not in given]
        sightings = self._follow(session, followed, results)
        for key in self._latest.keys() - given.keys():
            result, latest = results.get(key) or empty_result("out of sight"), self._latest[key]
            results[key] = replace(result, instance=replace(result.instance, label=latest.label, id=latest.id))
        for key, instance in given.items():
            results[key] = replace(
                results[key], instance=replace(results[key].instance, label=instance.label, id=instance.id)
            )
        resolved = dict(zip(results, resolve_overlaps(list(results.values())), strict=True))
        results |= {key: resolved[key] for key in followed}

        def update(key: Key) -> None:
            if key in sightings:
                self._targets[key].update(photo.rgb, sightings[key])
            else:
                self._targets[key].lose(photo.frame)

        list(parallel_map(update, followed))
        self._latest |= {key: result.instance for key, result in results.items()}
        return {key: Cut(session, results[key]) for key in self._latest}
