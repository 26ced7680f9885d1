"""Writing files so that nothing is lost."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from figureground.errors import InputError

PathLike = str | os.PathLike[str]


def check_not_input(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output path that names one of the input files, by whatever link or spelling."""
    target = Path(path)
    if target.exists() and any(each and Path(each).exists() and target.samefile(each) for each in inputs):
        raise InputError(f"{target} is an input; choose another name for the output")


def write_atomically(path: PathLike, data: bytes, *, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Write a file whole or not at all, and never over one of `inputs`. Missing folders are made."""
    target = Path(path)
    check_not_input(target, inputs)
    if target.is_dir():
        raise InputError(f"{target} is a folder; name a file for the output")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return target
