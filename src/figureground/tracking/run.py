"""Tracking a whole clip: backwards from the first boxes, then forwards, resuming from a checkpoint."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from figureground.core.files import PathLike
from figureground.core.instance import Instance
from figureground.cutting import Cut, Prompt, Session
from figureground.cutting.detections import Detection
from figureground.cutting.many import cut_boxes
from figureground.cutting.segmenter import Segmenter
from figureground.cutting.session import Result
from figureground.images import Photo
from figureground.tracking.checkpoint import Checkpoint, open_checkpoint, serialised
from figureground.tracking.clip import Clip
from figureground.tracking.tracker import SPECS, Tracker


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Run:
    """A clip and what is asked of it. `prompts` holds the boxes and masks by frame, and then by object."""

    clip: Clip
    segmenter: Segmenter
    objects: Sequence[Detection]
    first: int
    prompts: Mapping[int, Mapping[int, Detection | Instance]]

    def labelled(self, labels: Sequence[str]) -> "Run":
        """The same run with a class for each object."""
        return replace(
            self, objects=[replace(each, label=label) for each, label in zip(self.objects, labels, strict=True)]
        )

    def _digests(self, numbers: range) -> Iterator[str]:
        """For each frame, a digest of the clip, the networks and the prompts up to it."""
        files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in self.clip.files]
        method = type(self.segmenter).__name__, self.segmenter.quality, self.segmenter.model
        digest = _digest(
            files, self.first, self.objects, method, [spec.checksum for spec in (*SPECS, *self.segmenter.specs)]
        )
        for number in numbers:
            for index, prompt in sorted(self.prompts.get(number, {}).items()):
                digest = _digest(
                    digest, number, index, serialised([prompt]) if isinstance(prompt, Instance) else prompt
                )
            yield digest

    def _named(self, index: int, instance: Instance) -> Instance:
        known = self.objects[index]
        return replace(instance, label=known.label, id=index + 1 if known.id is None else known.id)

    def _given(self, number: int, photo: Photo) -> dict[int, Instance]:
        prompts = self.prompts.get(number, {})
        boxes = {
            n: replace(self.objects[n], box=each.box) for n, each in prompts.items() if isinstance(each, Detection)
        }
        # Every later mask follows from these few, so they are cut with care whatever the quality.
        session = Session(photo, type(self.segmenter)("fine", self.segmenter.model))
        cut = dict(zip(boxes, cut_boxes(session, list(boxes.values())), strict=True))
        return {
            n: self._named(n, each if isinstance(each, Instance) else cut[n].instance) for n, each in prompts.items()
        }

    def _resumed(self, done: range, checkpoint: Checkpoint) -> Tracker[int]:
        """A tracker that knows each object's last given mask, its last visible one, and whether it is now hidden."""
        tracker = Tracker[int](self.segmenter)
        for index in range(len(self.objects)) if done else ():
            given = (n for n in done[::-1] if index in self.prompts.get(n, {}) and checkpoint.load(n)[index].area)
            visible = (n for n in done[::-1] if checkpoint.load(n)[index].area)
            for number in dict.fromkeys([next(given, done[-1]), next(visible, done[-1]), done[-1]]):
                tracker.replay(self.clip[number], index, self._named(index, checkpoint.load(number)[index]))
        return tracker

    def _tracked(self, numbers: range, checkpoint: Checkpoint) -> Iterator[list[Cut] | None]:
        """Fill the checkpoint for these frames. Yields each one's cuts, or None if it was there already."""
        digests, done = self._digests(numbers), 0
        for number, digest in zip(numbers, self._digests(numbers), strict=True):
            if not checkpoint.holds(number, digest):
                break
            done += 1
            next(digests)
            yield None
        if rest := numbers[done:]:
            tracker = self._resumed(numbers[:done], checkpoint)
            for number, digest, photo in zip(rest, digests, self.clip.read(rest), strict=True):
                found = tracker.step(photo, self._given(number, photo))
                cuts = [found[index] for index in range(len(self.objects))]
                checkpoint.save(number, digest, [cut.instance for cut in cuts])
                yield cuts

    def instances(self, number: int, checkpoint: Checkpoint) -> list[Instance]:
        """A tracked frame's objects."""
        return [self._named(index, instance) for index, instance in enumerate(checkpoint.load(number))]

    def steps(self, checkpoint: Checkpoint, progress: Callable[[int, int], None] | None) -> Iterator[list[Cut] | None]:
        """Fill the checkpoint. Yields for each frame from the first, with its cuts if they are at hand."""
        done, report = count(1), progress or (lambda done, total: None)
        for step, _ in enumerate(self._tracked(range(self.first, -1, -1), checkpoint) if self.first else ()):
            if step:
                report(next(done), len(self.clip))
        yield from (None for _ in range(self.first))
        for cuts in self._tracked(range(self.first, len(self.clip)), checkpoint):
            report(next(done), len(self.clip))
            yield cuts

    def cuts(self, path: PathLike | None, progress: Callable[[int, int], None] | None) -> Iterator[list[Cut]]:
        """Each frame's cuts. Frames that are in the checkpoint come before any that must still be tracked."""
        photos = iter(self.clip)
        with open_checkpoint(path) as checkpoint:
            for number, cuts in enumerate(self.steps(checkpoint, progress)):
                if cuts is None:
                    session = Session(next(photos), self.segmenter)
                    stored = self.instances(number, checkpoint)
                    cuts = [Cut(session, Result(Prompt(each.extent), each, "tracked")) for each in stored]
                yield cuts
