"""The photos that the service holds in memory."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache, cached
from fastapi import HTTPException
from pydantic import BaseModel, Field

from figureground import images
from figureground.core.geometry import Box
from figureground.cutting import Session, open_session
from figureground.images import Photo
from figureground.server.settings import MAX_PIXELS, PHOTO_CACHE_BYTES, MethodOptions
from figureground.server.tiles import level_for, pyramid

ENTRY_BYTES = 2**16  # Counted for each entry, so that tiny ones cannot pile up.


def byte_cache(budget: int, size_of: Callable[[Any], int]) -> LRUCache:
    """A cache that forgets the least recently used entries past a budget of bytes. The newest always stays."""
    return LRUCache(budget, lambda value: min(budget, size_of(value) + ENTRY_BYTES))


def decode(data: bytes) -> Photo:
    return images.open(data, max_pixels=MAX_PIXELS)


class PhotoInfo(BaseModel):
    id: str
    width: int
    height: int
    levels: int = Field(description="Of its tiles. A pixel of level n covers 2 ** n pixels each way.")
    notes: list[str] = Field(description="What was left out in reading it.")


@dataclass(frozen=True, eq=False)
class Upload:
    """A photo, its copies at half the size, a quarter and so on, and the sessions on them."""

    id: str
    levels: list[Photo]
    _sessions: dict[tuple, Session] = field(default_factory=dict)

    @property
    def photo(self) -> Photo:
        return self.levels[0]

    @property
    def size(self) -> int:
        return 2 * self.photo.pixels.nbytes

    @property
    def info(self) -> PhotoInfo:
        photo = self.photo
        return PhotoInfo(
            id=self.id, width=photo.width, height=photo.height, levels=len(self.levels), notes=list(photo.notes)
        )

    def level_for(self, box: Box, side: int) -> int:
        """The first level on which a box of the photo is at most `side` pixels long."""
        return min(level_for(box, side), len(self.levels) - 1)

    def session(self, level: int, options: MethodOptions) -> Session:
        key = level, *options.values()
        return self._sessions.get(key) or self._sessions.setdefault(key, open_session(self.levels[level], **options))


class Uploads:
    """Photos by a digest of their file."""

    def __init__(self) -> None:
        self._cache, self._lock = byte_cache(PHOTO_CACHE_BYTES, lambda upload: upload.size), threading.Condition()
        self._add = cached(self._cache, lambda id, _: id, condition=self._lock)(self._load)

    @staticmethod
    def _load(id: str, data: bytes) -> Upload:
        return Upload(id, pyramid(decode(data)))

    def add(self, data: bytes) -> Upload:
        return self._add(hashlib.sha256(data).hexdigest()[:32], data)

    def __getitem__(self, id: str) -> Upload:
        with self._lock:
            if id not in self._cache:
                raise HTTPException(404, "the photo is not in the cache; upload it again")
            return self._cache[id]
