"""The errors that users see."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause."""


class TooLargeError(InputError):
    """Input past a stated limit."""


class MissingExtraError(ImportError):
    """A feature whose optional dependencies are not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into the line that installs `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs the {extra} extra: pip install "figureground[{extra}]" ({error})'
        ) from error


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse an option value that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
