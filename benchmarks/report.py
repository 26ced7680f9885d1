"""The command line, timing and tables for the benchmarks."""

import argparse
import inspect
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeVar

from figureground import evaluation

T = TypeVar("T")


def timed(job: Callable[[], T]) -> tuple[T, float]:
    """The job's result and its wall time in milliseconds."""
    start = time.perf_counter()
    result = job()
    return result, 1000 * (time.perf_counter() - start)


def half_interval(values: Sequence[float]) -> float:
    """Half the width of the mean's 95% normal interval."""
    mean, _, high = evaluation.mean_interval(values)
    return 0.0 if high is None else high - mean


def mean_interval(values: Sequence[float]) -> str:
    return str(evaluation.mean_interval(values))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print(flush=True)


def share_interval(photos: Sequence[Sequence[bool]]) -> str:
    return str(evaluation.share_interval(photos))


def run(description: str | None, *parts: Callable[..., object]) -> None:
    """Be a benchmark's command: answer --help, run the parts that are named or else all, and name missing data.

    Parts that have a `limit` parameter get the value of --limit, for a quick check on a few items.
    """
    named = {part.__name__: part for part in parts}
    listing = "\n".join(f"  {name}: {(part.__doc__ or '').partition(chr(10))[0]}" for name, part in named.items())
    parser = argparse.ArgumentParser(
        description=description, epilog=f"parts:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="*", help="the parts to run; all by default")
    limited = [name for name, part in named.items() if "limit" in inspect.signature(part).parameters]
    if limited:
        parser.add_argument("--limit", type=int, metavar="N", help="use only N items of each set")
    arguments = parser.parse_args()
    if unknown := set(arguments.part) - set(named):
        parser.error(f"no part is called {unknown.pop()}; there are {', '.join(named)}")
    try:
        for name in arguments.part or named:
            named[name](**{"limit": arguments.limit} if name in limited and arguments.limit else {})
    except FileNotFoundError as error:
        parser.exit(2, f"{error.filename or error} is missing; FIGUREGROUND_DATA names the folder of the data\n")
