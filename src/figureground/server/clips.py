"""A clip in the editor. Its frames are a folder of photos, in which one object's masks share a track id."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from figureground import images
from figureground.core.errors import InputError, TooLargeError, needs_extra
from figureground.core.instance import Instance
from figureground.cutting.segmenter import make_segmenter
from figureground.dataset import Annotation, Edit, Job, LabelledPhoto
from figureground.dataset.output.tracks import write_tracks
from figureground.server.review import NO_MASK, trimmed
from figureground.server.settings import MAX_FRAMES, Settings
from figureground.server.tasks import Progress, StoppedError
from figureground.tracking import Tracker, open_clip

CLIP_FORMATS = ("davis", "mots", "cvat-video", "webm", "mp4")
FRAMES_AT_ONCE = 100  # Are stored together, and taken back together.


def _track_id(annotation: Annotation) -> int:
    """A track has the key of the mask that it began with."""
    return annotation.shape.attributes.get("track_id", annotation.key)


def _is_persons(annotation: Annotation) -> bool:
    """Whether someone drew, corrected, approved or deleted it, so that tracking must leave it."""
    if annotation.state == "deleted":
        return "lost" not in annotation.shape.attributes
    return annotation.state == "approved" or annotation.extra is not None


def _edit(frame: LabelledPhoto, track: int, old: Annotation | None, instance: Instance) -> Edit | None:
    if not instance.area:
        return Edit(annotation=old.key, version=old.version, deleted=True, attributes={"lost": True}) if old else None
    target: dict[str, Any] = (
        {"annotation": old.key, "version": old.version} if old else {"photo": frame.key, "version": frame.version}
    )
    return Edit(
        **target, instance=trimmed(instance), box=instance.bounds, label=instance.label, attributes={"track_id": track}
    )


class ServedClip:
    """Opening it writes its frames into a folder beside it, once. The work on them lives there."""

    def __init__(self, path: Path, settings: Settings) -> None:
        with needs_extra("video"):
            self._clip, self._settings = open_clip(path), settings
        if len(self._clip) > MAX_FRAMES:
            raise TooLargeError(f"{path.name} has {len(self._clip):,} frames; the editor takes {MAX_FRAMES:,}")
        with path.open("rb") as file:
            self.frames = path.with_name(f"{path.stem}-frames-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}")
        if not self.frames.exists():
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
                for number, photo in enumerate(self._clip):
                    images.save(photo.rgb, Path(scratch, "frames", f"{number:06}.jpg"))
                Path(scratch, "frames").rename(self.frames)

    def _keys(self, job: Job) -> dict[int, int]:
        """Each frame's photo in the store, by its number."""
        keys = {row.name: row.key for row in job.photos(limit=job.counts()["photos"]).rows}
        return {number: keys[name] for number in range(len(self._clip)) if (name := f"{number:06}.jpg") in keys}

    def track(self, job: Job, key: int, backwards: bool, progress: Progress) -> list[str]:
        """Follow a frame's objects to one end of the clip. Gives the lines of a report."""
        keys = self._keys(job)
        objects = [each for each in job.photo(key).annotations if each.instance]
        if not objects or (start := next((number for number, each in keys.items() if each == key), None)) is None:
            raise InputError("tracking starts from a frame that has objects")
        numbers = range(start, -1, -1) if backwards else range(start, len(self._clip))
        labels = {_track_id(each): each.label for each in objects}
        tracker = Tracker[int](make_segmenter(quality=self._settings.quality))
        edits: list[Edit | None] = [
            Edit(annotation=each.key, version=each.version, attributes={"track_id": each.key})
            for each in objects
            if "track_id" not in each.shape.attributes
        ]
        done = 0
        with suppress(StoppedError):
            for done, (number, photo) in enumerate(zip(numbers, self._clip.read(numbers), strict=True)):
                frame = job.photo(keys[number], deleted=True)
                known = (each for each in frame.annotations if each.state != "deleted" or _is_persons(each))
                stored = {_track_id(each): each for each in sorted(known, key=lambda each: each.state != "deleted")}
                given = {
                    track: (each.state != "deleted" and each.instance) or NO_MASK
                    for track, each in stored.items()
                    if track in labels and (not done or _is_persons(each))
                }
                for track, cut in tracker.step(photo, given).items():
                    if track not in given:
                        edits.append(_edit(frame, track, stored.get(track), replace(cut.instance, label=labels[track])))
                if done % FRAMES_AT_ONCE == 0:
                    self._store(job, edits)
                progress(done, len(numbers) - 1)
        self._store(job, edits)
        return [f"Tracked through {done} frames."]

    @staticmethod
    def _store(job: Job, edits: list[Edit | None]) -> None:
        if any(edits):
            job.apply([edit for edit in edits if edit])
        edits.clear()

    def export(self, job: Job, out: str, format: str, progress: Progress) -> list[str]:
        """Write the tracks, or a video, into a folder."""
        from figureground.tracking.videos import write_cutout, write_overlay  # This needs the video extra.

        keys, labels = self._keys(job), dict[int, str]()
        for key in keys.values():
            labels |= {_track_id(each): each.label for each in job.photo(key).annotations}

        def masks() -> Iterator[list[Instance]]:
            for number in range(len(self._clip)):
                progress(number, len(self._clip))
                stored = {_track_id(each): each.instance for each in job.photo(keys[number]).annotations}
                yield [
                    replace(stored.get(track) or NO_MASK, label=label, id=id)
                    for id, (track, label) in enumerate(labels.items(), 1)
                ]

        if format in ("webm", "mp4"):
            write = write_cutout if format == "webm" else write_overlay
            write(self._clip, masks(), Path(out, f"{self._clip.path.stem}.{format}"))
        else:
            write_tracks(self._clip, masks(), out, to=format)
        return [f"{len(labels)} tracks."]
