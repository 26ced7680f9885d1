"""How many threads a call may use, and the one parallel map."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from figureground.core.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
MAX_THREADS_PER_CUT = 4  # So small a job gains nothing from more.
CPU_QUOTA_FILES = ("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")  # Of cgroup versions 2 and 1.
_in_worker = ContextVar("in_worker", default=False)


class unlocked_cached_property(cached_property[T]):
    """A cached property for slow work. Python 3.11's own holds one lock for all instances while it computes."""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))


@cache
def cpu_quota(cgroup: Path = Path("/sys/fs/cgroup")) -> int | None:
    """The cores' worth of time that a container is given, if it is limited."""
    for names in CPU_QUOTA_FILES:
        with suppress(OSError, ValueError):  # An unlimited quota is "max" in version 2, and -1 in version 1.
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            return math.ceil(quota / period) if quota > 0 else None
    return None


def available_cores() -> int:
    """$FIGUREGROUND_THREADS, or the cores that this process may use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    chosen = os.environ.get("FIGUREGROUND_THREADS") or str(min(allowed, cpu_quota() or allowed))
    if not chosen.isdecimal() or not int(chosen):
        raise InputError(f"FIGUREGROUND_THREADS must be a whole number from 1, not {chosen!r}")
    return int(chosen)


def thread_count() -> int:
    """The threads for one cut."""
    return 1 if _in_worker.get() else min(MAX_THREADS_PER_CUT, available_cores())


@contextmanager
def single_threaded() -> Iterator[None]:
    """For a job that runs beside others, which use the other cores better than it could."""
    token = _in_worker.set(True)
    try:
        yield
    finally:
        _in_worker.reset(token)


def parallel_map(job: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> Iterator[R]:
    """`map` on all cores, or on `threads` of them. Results come in order, and a job's exception is raised here.

    Jobs run with one thread each, so a nested map is serial. The heavy steps release the GIL.
    """
    items = list(items)
    threads = min(len(items), 1 if _in_worker.get() else threads or available_cores())
    if threads < 2:
        yield from map(job, items)
        return
    pool, alone = ThreadPoolExecutor(threads), single_threaded()(job)

    def submit(item: T) -> Callable[[], R]:
        try:
            return pool.submit(alone, item).result
        except RuntimeError:  # Executors take no work once the main thread has ended.
            return partial(job, item)

    try:
        pending = [submit(item) for item in items][::-1]
        while pending:
            yield pending.pop()()
    finally:
        pool.shutdown(cancel_futures=True)
