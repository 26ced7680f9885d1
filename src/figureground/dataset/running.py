"""Running a job's parts on local threads or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from figureground.core.errors import InputError, needs_extra
from figureground.core.parallel import available_cores
from figureground.dataset.model import Item
from figureground.dataset.state import Job
from figureground.dataset.worker import run_part

PART_BOXES = 32  # About a second and a half of one core: what a kill can lose, and the grain of parallel work.
SMALL_JOB_PARTS = 16  # A small job is still divided this often, to use all cores.
QUEUED_ON_CLUSTER = 4096
CONNECT_SECONDS = 15


def divide(items: list[Item]) -> list[range]:
    """Consecutive items in parts of similar work. The division depends on the items alone."""
    sizes = [max(1, len(item.shapes)) for item in items]
    wanted, parts, first, size = min(PART_BOXES, sum(sizes) / SMALL_JOB_PARTS), [], 0, 0
    for stop, each in enumerate(sizes, 1):
        size += each
        if size >= wanted or stop == len(items):
            parts.append(range(first, stop))
            first, size = stop, 0
    return parts


@contextmanager
def _executor(scheduler: str | None, workers: int | None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many parts to keep in its queue."""
    if scheduler is None:
        with ThreadPoolExecutor(threads := workers or available_cores()) as pool:
            yield pool, 2 * threads
        return
    with needs_extra("cluster"):
        from distributed import Client
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield client.get_executor(pure=False), QUEUED_ON_CLUSTER


def run_parts(
    job: Job, items: list[Item], parts: list[range], scheduler: str | None, workers: int | None
) -> Iterator[int]:
    """Run every part, and give the number of boxes in each as it finishes."""
    pending: set[Future[int]] = set()
    with _executor(scheduler, workers) as (executor, queued):
        try:
            for number, part in enumerate(parts, 1):
                pending.add(executor.submit(run_part, job, number - 1, part.start, items[part.start : part.stop]))
                while len(pending) >= queued or (pending and number == len(parts)):
                    done, pending = wait(pending, return_when=FIRST_COMPLETED)
                    yield from (future.result() for future in done)
        finally:
            for future in pending:
                future.cancel()
