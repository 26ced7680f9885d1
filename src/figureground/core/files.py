"""Writing files so that nothing is lost."""

import errno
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


def _move_if_free(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # The name is taken, or the file system has no links.
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from None
        source.replace(target)


def write_atomically(
    path: PathLike,
    data: bytes | Iterable[bytes],
    *,
    inputs: Iterable[PathLike | None] = (),
    scratch: PathLike | None = None,
    overwrite: bool = True,
) -> Path:
    """Write a file whole or not at all, and never over one of `inputs`. Missing folders are made.

    It is built beside its place, or in the folder `scratch` on the same disk. Without `overwrite`, a file
    that is there by then raises FileExistsError.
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
        (Path.replace if overwrite else _move_if_free)(partial, target)
    finally:
        partial.unlink(missing_ok=True)
    return target
