"""What the service was started on: nothing, a photo, a folder of photos, the output of `label`, or a clip."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from figureground.core.errors import InputError, TooLargeError
from figureground.core.instance import Instance
from figureground.core.text import one_line
from figureground.dataset import FORMATS_WRITTEN, Job, storage
from figureground.server import dataset_schemas as schemas
from figureground.server.clips import CLIP_FORMATS, ServedClip
from figureground.server.recipes import CutCache
from figureground.server.review import Review
from figureground.server.settings import MAX_UPLOAD_BYTES, Settings
from figureground.server.tasks import Publisher, Tasks
from figureground.server.uploads import Uploads
from figureground.tracking import VIDEO_SUFFIXES


def _no_stored_masks(base: str) -> Instance:
    raise InputError("a recipe has a base only where the service runs on a dataset")


class Source:
    """It has a `review` unless it is nothing or a single photo."""

    def __init__(self, settings: Settings, uploads: Uploads) -> None:
        self.settings, self.tasks = settings, Tasks()
        self.location = storage.location(settings.source) if settings.source else ""
        self.clip: ServedClip | None = None
        self.kind: schemas.Kind = "none"
        job = self._open() if settings.source else None
        self.review = Review(job, settings, uploads) if job else None
        self.cuts = self.review.cuts if self.review else CutCache(settings, _no_stored_masks)
        self.publisher = Publisher(job) if job else None
        self.id = job.id if job else self.kind

    def _open(self) -> Job | None:
        path = Path(self.location)
        if storage.is_folder(self.location):
            job = Job.open(self.location)
            self.kind = "folder" if job.is_folder else "dataset"
            return job
        if not path.is_file():
            raise InputError(f"cannot read {os.fspath(self.settings.source or '')}: no such file or folder")
        if path.suffix.lower() in VIDEO_SUFFIXES:
            self.kind, self.clip = "clip", ServedClip(path, self.settings)
            return Job.open(self.clip.frames)
        self.kind = "photo"
        return None

    @property
    def formats(self) -> list[str]:
        of_photos = [format for format in FORMATS_WRITTEN if format not in CLIP_FORMATS]
        return [*(CLIP_FORMATS if self.clip else ()), *of_photos, "cutouts"] if self.review else []

    def info(self) -> schemas.Source:
        job = self.review.job if self.review else None
        return schemas.Source(
            kind=self.kind,
            id=self.id,
            name=one_line(Path(self.location).name),
            methods=list(dict.fromkeys([self.settings.method or "network", "network", "adaptive"])),
            labels=[one_line(label) for label in job.labels()] if job else [],
            formats=self.formats,
            published=not job or job.is_folder or job.published,
            publishing_error=self.publisher.error if self.publisher else None,
            task=self.tasks.latest,
        )

    def read_photo(self) -> bytes:
        if self.kind != "photo":
            raise InputError("the service was not started on one photo")
        if (path := Path(self.location)).stat().st_size > MAX_UPLOAD_BYTES:
            raise TooLargeError(f"{path.name} is larger than {MAX_UPLOAD_BYTES // 2**20} MB")
        return path.read_bytes()

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Round a change to the store, after which the output files are written again."""
        try:
            yield
        finally:
            if self.publisher:
                self.publisher.schedule()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Round the service's life. A service that was killed may have left the output files behind the edits."""
        if self.publisher:
            self.publisher.schedule()
        try:
            yield
        finally:
            self.tasks.stop()
            if self.publisher:
                self.publisher.close()
