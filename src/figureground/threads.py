"""How many threads one call may use, and running jobs side by side."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from threading import Thread
from typing import Any, TypeVar

from figureground.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
SIDE_BY_SIDE_FROM = 8  # Cuts. Fewer do not repay loading the network for single threads.
_alone = ContextVar("alone", default=False)


class unlocked_property(cached_property[T]):
    """A cached property for slow work. Python 3.11's own holds one lock for all instances while it computes."""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))


def available_cores() -> int:
    """$FIGUREGROUND_THREADS, or the cores that this process may run on."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    chosen = os.environ.get("FIGUREGROUND_THREADS") or str(allowed)
    if not chosen.isdecimal() or not int(chosen):
        raise InputError(f"FIGUREGROUND_THREADS must be a whole number from 1, not {chosen!r}")
    return int(chosen)


def thread_count() -> int:
    """The threads for one cut: up to 4, past which so small a job gains nothing."""
    return 1 if _alone.get() else min(4, available_cores())


@contextmanager
def single_threaded() -> Iterator[None]:
    """For a job that runs beside others, which use the other cores better than it could."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def side_by_side(job: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` over all cores, one thread to a job. The heavy steps release the GIL."""
    with ThreadPoolExecutor(1 if _alone.get() else available_cores()) as pool:
        yield from pool.map(single_threaded()(job), items)


def shared_out(job: Callable[[T], R], pieces: Sequence[T], threads: int | None = None) -> list[R]:
    """`map` by the caller and helpers: one cut's threads in all, or so many `threads`.

    Unlike an executor, this starts at once, and works in a thread that outlives the main one.
    """
    results: dict[int, R] = {}
    waiting = deque(range(len(pieces)))

    @single_threaded()
    def work() -> None:
        # This ends when nothing is waiting. A piece that fails is done again below, where its error can be raised.
        with suppress(Exception):
            while True:
                index = waiting.popleft()
                results[index] = job(pieces[index])

    helpers = [Thread(target=work) for _ in range(min(threads or thread_count(), len(pieces)) - 1)]
    try:
        for helper in helpers:
            helper.start()
        work()
    finally:
        waiting.clear()
    for helper in helpers:
        helper.join()
    return [results[index] if index in results else job(piece) for index, piece in enumerate(pieces)]


def many_at_once(job: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Whole cuts: on all cores, or one after another with a cut's threads each if there are few."""
    if len(items) < SIDE_BY_SIDE_FROM or _alone.get():
        return list(map(job, items))
    return shared_out(job, items, available_cores())
