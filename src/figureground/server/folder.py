"""What the service was started on. Requests choose among its entries by key, and never name a path."""

import threading
from dataclasses import replace
from pathlib import Path

from fastapi import HTTPException

from figureground import images
from figureground.core.errors import InputError, TooLargeError
from figureground.core.instance import Instance
from figureground.core.text import one_line
from figureground.cutting import Cut, Prompt, open_session
from figureground.dataset import review, storage
from figureground.dataset.assembly import save_correction
from figureground.dataset.state import Job, pack, unpack
from figureground.images import Photo
from figureground.server.schemas import Entry, Folder, Recipe
from figureground.server.settings import MAX_UPLOAD_BYTES

REVIEWED_AT_ONCE = 2000


def _unknown(key: str) -> HTTPException:
    return HTTPException(404, f"there is no entry {one_line(key)[:80]}")


class Photos:
    """One photo, the photos directly in a folder, or none."""

    def __init__(self, source: Path | None) -> None:
        self._source = source and source.resolve()

    def _files(self) -> dict[str, Path]:
        source = self._source
        if source is None or not source.is_dir():
            return {one_line(source.name): source} if source else {}
        inside = (path for path in sorted(source.iterdir()) if images.is_photo_name(path.name) and path.is_file())
        return {one_line(path.name): path for path in inside if path.resolve().is_relative_to(source)}

    def listing(self) -> Folder:
        return Folder(review=False, entries=[Entry(key=name, name=name) for name in self._files()])

    def read(self, key: str) -> bytes:
        if (path := self._files().get(key)) is None:
            raise _unknown(key)
        if path.stat().st_size > MAX_UPLOAD_BYTES:
            raise TooLargeError(f"{key} is larger than {MAX_UPLOAD_BYTES // 2**20} MB")
        return path.read_bytes()

    def recipe(self, key: str, photo: Photo) -> Recipe | None:
        return None

    def base(self, key: str, photo: Photo) -> Cut:
        raise _unknown(key)

    def save(self, key: str, result: Cut) -> None:
        raise _unknown(key)


class Review(Photos):
    """The masks of a labelled dataset. Its photos are read from where the job found them."""

    def __init__(self, source: Path) -> None:
        self._job, self._saving = Job.load(storage.location(source)), threading.Lock()
        self._entries = {f"{e.record['index']}-{e.number}": e for e in review.least_sure(self._job, REVIEWED_AT_ONCE)}
        self._saved: set[str] = set()

    def _entry(self, key: str) -> review.Entry:
        if key not in self._entries:
            raise _unknown(key)
        return self._entries[key]

    def listing(self) -> Folder:
        return Folder(
            review=True,
            entries=[
                Entry(
                    key=key,
                    name=one_line(e.record["item"]["name"]),
                    confidence=e.packed["confidence"],
                    reviewed=e.reviewed or key in self._saved,
                )
                for key, e in self._entries.items()
            ],
        )

    def read(self, key: str) -> bytes:
        return self._entry(key).photo_bytes()

    def recipe(self, key: str, photo: Photo) -> Recipe:
        entry = self._entry(key)
        return Recipe(name=one_line(entry.label)[:200], box=entry.box(photo), select="one", base=key)

    def base(self, key: str, photo: Photo) -> Cut:
        """The entry's mask as it was when the service started, on which the page's hints build."""
        entry = self._entry(key)
        region, box = unpack(entry.packed), entry.box(photo)
        box = box.union(region.extent).intersection(photo.frame) if region.extent.area else box
        session = open_session(photo, method=self._job.options.method)
        return Cut(
            session, session.adopt(Prompt(box, select="one"), replace(region, confidence=entry.packed["confidence"]))
        )

    def save(self, key: str, result: Cut) -> None:
        with self._saving:
            save_correction(self._job, self._entry(key), pack(Instance.trimmed(result.box_mask, result.box), 1.0))
            self._saved.add(key)


def open_source(source: Path | None) -> Photos:
    if source and not source.exists():
        raise InputError(f"cannot read {source}: no such file or folder")
    return Review(source) if source and Job.is_in(storage.location(source)) else Photos(source)
