"""Following several objects from frame to frame."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, Generic, TypeVar

from figureground.core.arrays import RGB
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
from figureground.discovery.outlines import outlined
from figureground.images import Photo
from figureground.tracking.memory import MEMORY_ATTENTION, MEMORY_ENCODER
from figureground.tracking.rivals import settle_claims
from figureground.tracking.target import Sighting, Target

SPECS = ENCODER, DECODER, EMBEDDINGS, MEMORY_ENCODER, MEMORY_ATTENTION
Key = TypeVar("Key", bound=Hashable)


class Tracker(Generic[Key]):
    """Follows objects through frames of one size, in either direction of time. Use it from one thread at a time.

    Parameters
    ----------
    segmenter : Segmenter, optional
        Draws each frame's outlines, and sets the quality. By default, the embedded network at "fast" quality.
    """

    def __init__(self, segmenter: Segmenter | None = None) -> None:
        self.segmenter = segmenter or make_segmenter(quality="fast")
        self._targets: dict[Key, Target] = {}
        self._names: dict[Key, dict[str, Any]] = {}

    def remove(self, key: Key) -> None:
        """Stop following an object."""
        self._targets.pop(key, None)
        self._names.pop(key, None)

    def replay(self, photo: Photo, key: Key, instance: Instance) -> None:
        """Take in an object's mask from an earlier run, to go on from there. The first counts as given."""
        if instance.area and key in self._targets:
            self._targets[key].replay(photo.rgb, instance)
        else:
            self._given(photo, key, instance)

    def _given(self, photo: Photo, key: Key, instance: Instance) -> Result:
        self._names[key] = {"label": instance.label, "id": instance.id}
        if instance.area:
            self._targets[key] = Target(photo.rgb, instance, self.segmenter.quality)
            return Result(Prompt(instance.extent), instance, "given")
        if key in self._targets:
            self._targets[key].lose(photo.frame)
        return empty_result("given")

    def _locate(self, rgb: RGB, keys: list[Key], taken: list[Box]) -> dict[Key, Sighting]:
        sightings = parallel_map(lambda key: self._targets[key].locate(rgb, taken), keys)
        found = {key: sighting for key, sighting in zip(keys, sightings, strict=True) if sighting}
        settled = settle_claims(self._targets, found)
        taken = taken + [sighting.box for sighting in settled.values()]
        # A track that lost its claim may still find its own object elsewhere.
        for key in (key for key in found if key not in settled):
            if sighting := self._targets[key].locate(rgb, taken):
                settled[key] = sighting
                taken.append(sighting.box)
        return settled

    def _follow(self, session: Session, key: Key, sighting: Sighting | None) -> Result:
        if sighting is None:
            self._targets[key].lose(session.photo.frame)
            return empty_result("out of sight")
        self._targets[key].update(session.photo.rgb, sighting)
        return outlined(session, sighting.logits, sighting.encoding.window, sighting.quality, "tracked")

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
        results = {key: empty_result("out of sight") for key in self._names}
        results |= {key: self._given(photo, key, instance) for key, instance in given.items()}
        followed = [key for key in self._targets if key not in given]
        sightings = self._locate(photo.rgb, followed, [box for each in given.values() if (box := each.bounds)])
        found = parallel_map(lambda key: self._follow(session, key, sightings.get(key)), followed)
        results.update(zip(followed, found, strict=True))
        results = {
            key: replace(each, instance=replace(each.instance, **self._names[key])) for key, each in results.items()
        }
        resolved = zip(results, resolve_overlaps(list(results.values())), strict=True)
        return {key: Cut(session, results[key] if key in given else result) for key, result in resolved}
