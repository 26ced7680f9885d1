"""Local paths and fsspec URLs alike. A location is an absolute POSIX-style path or a URL."""

import os
import posixpath
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from figureground.core.errors import InputError, TooLargeError, needs_extra
from figureground.core.files import PathLike, write_atomically

STATE_FOLDER = ".figureground"
JOB_FILE = f"{STATE_FOLDER}/job.json"
MAX_ANNOTATION_BYTES = 2 * 1024**3


def location(path: PathLike) -> str:
    text = os.fspath(path).removeprefix("file://")
    return text.rstrip("/") if "://" in text else Path(text).absolute().resolve().as_posix()


def join(folder: str, *names: str) -> str:
    scheme, separator, path = folder.rpartition("://")
    return scheme + separator + posixpath.normpath(posixpath.join(path, *names))


def _remote(where: str) -> Any:
    """The file system of a URL, or None for a local path."""
    if "://" not in where:
        return None
    import fsspec

    with needs_extra("cluster"):
        try:
            return fsspec.filesystem(where.partition("://")[0], use_listings_cache=False)
        except ImportError as error:
            raise ModuleNotFoundError(f"no driver for {where}") from error
        except ValueError as error:
            raise InputError(f"cannot open {where}: {error}") from error


def is_folder(where: str) -> bool:
    return remote.isdir(where) if (remote := _remote(where)) else Path(where).is_dir()


def exists(where: str) -> bool:
    return remote.exists(where) if (remote := _remote(where)) else os.path.lexists(where)


def signature(where: str) -> list[Any] | None:
    """A file's size and version, or None if there is no such file."""
    try:
        if remote := _remote(where):
            info = remote.info(where)
            return [info["size"], str(info.get("ETag") or info.get("mtime"))] if info["type"] == "file" else None
        status = Path(where).stat()
        return [status.st_size, status.st_mtime_ns] if Path(where).is_file() else None
    except (OSError, ValueError):
        return None


def files_under(folder: str) -> list[str]:
    """All files below a folder, sorted, apart from hidden ones and the output of jobs in its sub-folders."""
    if remote := _remote(folder):
        names = [posixpath.relpath(path, remote._strip_protocol(folder)) for path in remote.find(folder)]
    else:
        walked = os.walk(folder, followlinks=True)
        names = [Path(root, name).relative_to(folder).as_posix() for root, _, files in walked for name in files]
    outputs = tuple(name.removesuffix(JOB_FILE) for name in names if name.endswith(f"/{JOB_FILE}"))
    visible = (name for name in sorted(names) if "/." not in f"/{name}" and "__MACOSX" not in name)
    return [join(folder, name) for name in visible if not name.startswith(outputs)]


def read(where: str) -> bytes:
    return remote.cat_file(where) if (remote := _remote(where)) else Path(where).read_bytes()


def read_annotations(where: str) -> bytes:
    if (signature(where) or [0])[0] > MAX_ANNOTATION_BYTES:
        raise TooLargeError("it is larger than 2 GB; split the dataset")
    return read(where)


def write(where: str, pieces: Iterable[bytes], scratch: str) -> None:
    """Write whole or not at all. A local file is built in `scratch`, so a killed run leaves no litter."""
    if remote := _remote(where):
        with tempfile.TemporaryDirectory() as folder:
            remote.put_file(str(write_atomically(Path(folder, "upload"), pieces)), where)
    else:
        write_atomically(where, pieces, scratch=scratch)
