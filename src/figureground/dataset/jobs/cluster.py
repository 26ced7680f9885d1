"""Running parts on the workers of a Dask scheduler."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from itertools import islice

from figureground.core.errors import InputError, needs_extra
from figureground.dataset.jobs.worker import PhotoTask, Plan, work_on
from figureground.dataset.store.results import PhotoResult

LOG = logging.getLogger("figureground")
QUEUED = 4096  # Parts.
CONNECT_SECONDS = 15
CHECK_SECONDS = 2  # After so long without a result, ask whether the scheduler and its workers are there.
NO_WORKERS_SECONDS = 600  # An adaptive cluster starts its workers only once there is work.


def run_on_cluster(address: str, plan: Plan, parts: list[list[PhotoTask]]) -> Iterator[list[PhotoResult]]:
    """Each part's results, as they come."""
    with needs_extra("cluster"):
        from distributed import Client
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from error

    def lost(cause: str) -> InputError:
        return InputError(f"the Dask scheduler at {address} {cause}; the finished masks are kept, so run this again")

    with client:
        executor, waiting, idle_since = client.get_executor(pure=False), iter(parts), None
        pending: dict[Future[list[PhotoResult]], list[PhotoTask]] = {}
        while True:
            if client.status != "running":
                raise lost("has gone")
            pending |= {executor.submit(work_on, plan, part): part for part in islice(waiting, QUEUED - len(pending))}
            if not pending:
                return
            done = wait(pending, CHECK_SECONDS, FIRST_COMPLETED).done
            try:
                has_workers = bool(done or client.nthreads())
            except Exception as error:  # Which error a broken connection gives depends on when it breaks.
                raise lost("has gone") from error
            if not has_workers and idle_since is None:
                LOG.warning("The Dask scheduler at %s has no workers; waiting.", address)
            idle_since = None if has_workers else idle_since or time.monotonic()
            if idle_since and time.monotonic() > idle_since + NO_WORKERS_SECONDS:
                raise lost("has no workers")
            for future in sorted(done, key=Future.cancelled):
                part = pending.pop(future)
                try:
                    results = future.result()
                except CancelledError as error:
                    raise lost("has gone") from error
                except Exception as error:
                    cause = f"a worker could not cut it ({' '.join(repr(error).split())[:200]})"
                    results = [PhotoResult(task.photo.key, error=cause) for task in part]
                yield results
