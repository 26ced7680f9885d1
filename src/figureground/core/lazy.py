"""A sequence that is computed as far as it is asked for."""

import threading
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Generic, TypeVar, overload

T = TypeVar("T")


class Lazy(Sequence[T], Generic[T]):
    """A sequence that draws its items from an iterator on demand. Safe to share between threads."""

    def __init__(self, items: Iterator[T]) -> None:
        self._pending, self._lock = items, threading.Lock()
        self._known: list[T] = []

    def _first(self, wanted: int | None) -> list[T]:
        with self._lock:
            while (wanted is None or len(self._known) < wanted) and (item := next(self._pending, None)) is not None:
                self._known.append(item)
        return self._known

    def __len__(self) -> int:
        return len(self._first(None))

    def __iter__(self) -> Iterator[T]:
        for index in count():
            if len(self._first(index + 1)) <= index:
                return
            yield self._known[index]

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if not isinstance(index, slice):
            return self._first(index + 1 if index >= 0 else None)[index]
        forward = all((part or 0) >= 0 for part in (index.start, index.stop, index.step))
        return self._first(index.stop if forward else None)[index]

    def __repr__(self) -> str:
        return f"<{len(self._known)} computed so far>"
