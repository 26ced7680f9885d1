"""Long work on recipes, spread over several requests."""

import pickle
import threading
import time
from collections.abc import Hashable

from isal import isal_zlib

from figureground.cutting.session import Result
from figureground.server.settings import CHECKPOINT_BYTES, WORK_SECONDS
from figureground.server.uploads import byte_cache

WORTH_A_CHECKPOINT = 5.0  # Seconds. Less work than this is simply done again.


class UnfinishedError(Exception):
    """A request has used up its time. Sent again, it goes on from where it stopped."""


class Budget:
    """The time that one request may spend on new steps. It runs from the first, so every request makes one."""

    def __init__(self, seconds: float | None = None) -> None:
        self._seconds = WORK_SECONDS if seconds is None else seconds
        self._start: float | None = None

    def has_spent(self, seconds: float) -> bool:
        return self._start is not None and time.monotonic() - self._start >= seconds

    @property
    def is_worth_saving(self) -> bool:
        return self.has_spent(min(self._seconds, WORTH_A_CHECKPOINT))

    def begin_step(self) -> None:
        if self.has_spent(self._seconds):
            raise UnfinishedError(
                f"the recipes need more than {self._seconds:g} s; send the request again, and it goes on from here"
            )
        self._start = self._start or time.monotonic()


class Checkpoints:
    """Results of long work, compressed so that all of a request's objects outlast the cache of steps."""

    def __init__(self) -> None:
        self._packed, self._lock = byte_cache(CHECKPOINT_BYTES, len), threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        with self._lock:
            return key in self._packed

    def get(self, key: Hashable) -> Result | None:
        with self._lock:
            packed = self._packed.get(key)
        return packed and pickle.loads(isal_zlib.decompress(packed))

    def add(self, key: Hashable, result: Result) -> None:
        if key not in self:
            packed = isal_zlib.compress(pickle.dumps(result, pickle.HIGHEST_PROTOCOL), 1)
            with self._lock:
                self._packed[key] = packed
