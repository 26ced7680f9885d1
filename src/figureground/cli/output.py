"""What the commands print."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from figureground.core.text import one_line


def describe(error: BaseException) -> str:
    if isinstance(error, click.ClickException):
        return error.format_message()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename2 or error.filename or 'cannot go on'}: {error.strerror}"
    return "there is not enough memory" if isinstance(error, MemoryError) else str(error)


def tell(message: str) -> None:
    """One line on standard error, which leaves standard output to results."""
    click.echo(one_line(message), err=True)


def complain(error: BaseException) -> None:
    tell(f"error: {describe(error)}")


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """A function that takes the work done and its total. The bar shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = [
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn(f"{unit}, {{task.fields[rate]:.1f}} a second,"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
    ]
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None, rate=0)
        yield lambda done, total: bar.update(task, completed=done, total=total, rate=bar.tasks[0].speed or 0)
