"""How many threads one call may use."""

import os


def available_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """$FIGUREGROUND_THREADS, or the available cores up to 4, past which these small jobs gain nothing."""
    return max(1, int(os.environ.get("FIGUREGROUND_THREADS") or min(4, available_cores())))
