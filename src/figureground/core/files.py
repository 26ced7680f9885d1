"""Writing files so that nothing is lost."""

import os
from collections.abc import Iterable
from pathlib import Path

from figureground.core.errors import InputError

PathLike = str | os.PathLike[str]


def identity(path: PathLike) -> tuple[int, int] | None:
    """What is the same for every name of one file, by whatever link or spelling. None if there is no such file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def check_not_input(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output path that names one of the input files."""
    if (target := identity(path)) and any(each and identity(each) == target for each in inputs):
        raise InputError(f"{path} is an input; choose another name for the output")


def write_atomically(
    path: PathLike,
    data: bytes | Iterable[bytes],
    *,
    inputs: Iterable[PathLike | None] = (),
    scratch: PathLike | None = None,
) -> Path:
    """Write a file whole or not at all, and never over one of `inputs`. Missing folders are made.

    It is built beside its place, or in the folder `scratch` on the same disk.
    """
    target = Path(path)
    check_not_input(target, inputs)
    if target.is_dir():
        raise InputError(f"{target} is a folder; name a file for the output")
    partial = Path(scratch or target.parent, f".{os.urandom(8).hex()}.partial")
    for folder in {target.parent, partial.parent}:
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return target
