"""Bounded memory of photos and cuts."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from fastapi import HTTPException

from figureground import images
from figureground.core.geometry import Box
from figureground.core.resampling import resize
from figureground.images import Photo
from figureground.images.photo import to_bytes
from figureground.server.settings import MAX_PIXELS, PHOTO_CACHE_BYTES

T = TypeVar("T")
SMALLEST_LEVEL = 400
_OVERHEAD = 2**16  # Counted for each entry, so that tiny ones cannot pile up.


class Cache(Generic[T]):
    """Forgets the least recently used entries past a budget of bytes. The newest always stays."""

    def __init__(self, budget: int, size_of: Callable[[T], int]) -> None:
        self._budget, self._size_of, self._used = budget, size_of, 0
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> T | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        return self.find(key) or self.put(key, make())

    def put(self, key: Hashable, value: T) -> T:
        with self._lock:
            size = self._size_of(value) + _OVERHEAD
            self._used += size - self._entries.pop(key, (value, 0))[1]
            self._entries[key] = value, size
            while self._used > self._budget and len(self._entries) > 1:
                self._used -= self._entries.popitem(last=False)[1][1]
        return value


def decode(data: bytes) -> Photo:
    return images.open(data, max_pixels=MAX_PIXELS)


@dataclass(frozen=True)
class Upload:
    """A photo, and copies of it at half the size, a quarter, and so on."""

    id: str
    levels: list[Photo]

    @classmethod
    def of(cls, id: str, data: bytes) -> "Upload":
        levels = [decode(data)]
        while max((last := levels[-1]).frame.shape) > 2 * SMALLEST_LEVEL:
            shape = max(1, last.height // 2), max(1, last.width // 2)
            opacity = None if last.opacity is None else resize(to_bytes(last.opacity), shape)
            levels.append(Photo(resize(last.rgb, shape), opacity, profile=last.profile))
        return cls(id, levels)

    @property
    def photo(self) -> Photo:
        return self.levels[0]

    def level_for(self, box: Box, side: int) -> Photo:
        """The largest copy on which a box of the photo is at most `side` pixels long."""
        return self.levels[min(((max(box.shape) - 1) // side).bit_length(), len(self.levels) - 1)]

    @property
    def size(self) -> int:
        return 2 * self.photo.pixels.nbytes + len(self.photo.source or b"")


class Uploads(Cache[Upload]):
    def __init__(self) -> None:
        super().__init__(PHOTO_CACHE_BYTES, lambda upload: upload.size)

    def add(self, data: bytes) -> Upload:
        id = hashlib.sha256(data).hexdigest()[:32]
        return self.get(id, lambda: Upload.of(id, data))

    def __getitem__(self, id: str) -> Upload:
        if (upload := self.find(id)) is None:
            raise HTTPException(404, "the photo is not in the cache; upload it again")
        return upload
