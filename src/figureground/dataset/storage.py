"""Local paths and fsspec URLs alike. A location is an absolute POSIX-style path or a URL."""

import os
import posixpath
import re
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from figureground.core.errors import InputError, TooLargeError, needs_extra
from figureground.core.files import PathLike, identity, write_atomically
from figureground.core.parallel import parallel_map

STATE_FOLDER = ".figureground"
OUTPUT_MARKS = (f"{STATE_FOLDER}/job.json", f"{STATE_FOLDER}/output/")  # By which a folder is known as our output.
MAX_ANNOTATION_BYTES = 2 * 1024**3
REMOTE_THREADS = 16  # Requests in flight; they wait on the network, not on the processor.

Signature = list[Any]
"""A file's size in bytes, and its time of change or its ETag."""


def is_remote(where: str) -> bool:
    return "://" in where


def location(path: PathLike) -> str:
    text = os.fspath(path).removeprefix("file://")
    if is_remote(text) and "::" in text:
        raise InputError(f"{text} is a chained URL, which is not supported; unpack or copy it first")
    return text.rstrip("/") if is_remote(text) else Path(text).absolute().resolve().as_posix()


def _split(where: str) -> tuple[str, str]:
    """The scheme with its host or bucket, and the absolute path there."""
    origin = re.match(r"[\w+.-]+://[^/]*|[A-Za-z]:(?=/)|", where)
    assert origin
    return origin[0], where[origin.end() :] or "/"


def join(folder: str, *names: str) -> str:
    """The location of a relative path. A name that is a location itself replaces all before it."""
    for name in names:
        origin, path = _split(folder)
        is_location = name.startswith("/") or _split(name)[0]
        folder = name if is_location else origin + posixpath.normpath(posixpath.join(path, name))
    return folder.rstrip("/") or "/"


def relative(where: str, start: str) -> str:
    """The path from `start`, which `join` undoes; the location itself if the two share no disk or bucket."""
    if where.startswith(f"{start}/"):
        return where[len(start) + 1 :]
    (origin, path), (start_origin, start_path) = _split(where), _split(start)
    return posixpath.relpath(path, start_path) if origin == start_origin else where


def common_folder(folders: Iterable[str]) -> str | None:
    """The deepest folder that holds all of these, if they share a disk or bucket."""
    parts = {_split(folder) for folder in folders}
    origins = {origin for origin, _ in parts}
    return join(origins.pop() + posixpath.commonpath([path for _, path in parts])) if len(origins) == 1 else None


@contextmanager
def _remote(where: str) -> Iterator[tuple[Any, str]]:
    """A URL's file system and its path there. Whatever a driver raises, but for a file's absence, names the URL."""
    from fsspec.core import url_to_fs

    with needs_extra("cluster"):
        try:
            yield url_to_fs(where, use_listings_cache=False)
        except ImportError as error:
            raise ModuleNotFoundError(f"no driver for {where}") from error
        except (FileNotFoundError, FileExistsError, NotADirectoryError, MemoryError):
            raise
        except Exception as error:
            hidden = re.sub(r"://[^/@]*@", "://", where)  # A password.
            raise RemoteError(f"cannot reach {hidden}: {' '.join(str(error).split()) or repr(error)}") from error


class RemoteError(InputError):
    """A server that does not answer, or refuses."""


def _details(where: str) -> tuple[bool, Signature] | None:
    """Whether it is a folder, and its signature; None if nothing is there."""
    if is_remote(where):
        with suppress(FileNotFoundError, NotADirectoryError), _remote(where) as (system, path):
            info = system.info(path)
            version = next((info[key] for key in ("ETag", "etag", "mtime", "modify", "created") if key in info), None)
            return info["type"] == "directory", [info["size"], str(version)]
        return None
    try:
        status = Path(where).stat()
    except (OSError, ValueError):
        return None
    return stat.S_ISDIR(status.st_mode), [status.st_size, status.st_mtime_ns]


def exists(where: str) -> bool:
    return _details(where) is not None


def is_folder(where: str) -> bool:
    return bool((details := _details(where)) and details[0])


def signature(where: str) -> Signature | None:
    """None if there is no such file."""
    return details[1] if (details := _details(where)) and not details[0] else None


def signatures(files: list[str | None]) -> list[Signature | None]:
    threads = REMOTE_THREADS if any(file and is_remote(file) for file in files) else 1
    return list(parallel_map(lambda file: signature(file) if file else None, files, threads))


def names_in(folder: str) -> list[str]:
    """The names of the files directly in a folder; none if there is no such folder."""
    if is_remote(folder):
        with suppress(FileNotFoundError, NotADirectoryError), _remote(folder) as (system, path):
            entries = (each for each in system.ls(path, detail=True) if each["name"].strip("/") != path.strip("/"))
            return [posixpath.basename(each["name"]) for each in entries if each["type"] != "directory"]
        return []
    try:
        with os.scandir(folder) as listing:
            return [entry.name for entry in listing if not entry.is_dir()]
    except (OSError, ValueError):
        return []


def _walk(folder: str) -> Iterator[str]:
    """Relative paths of local files. Links are followed last, and no folder is entered twice."""
    seen, starts = set(), [folder]
    for start in starts:
        for root, folders, files in os.walk(start):
            if identity(root) in seen:
                folders.clear()
                continue
            seen.add(identity(root))
            prefix = relative(Path(root).as_posix() + "/.", folder).removesuffix(".")
            if STATE_FOLDER in folders:
                yield from (prefix + mark for mark in OUTPUT_MARKS if Path(root, mark).exists())
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            starts += [str(path) for name in folders if (path := Path(root, name)).is_symlink()]
            yield from (prefix + name for name in files)


def files_under(folder: str) -> list[str]:
    """All files below a folder, sorted, apart from hidden ones and our own output in its sub-folders."""
    if is_remote(folder):
        with _remote(folder) as (system, path):
            names = [each.removeprefix(path).lstrip("/") for each in system.find(path)]
    else:
        names = list(_walk(folder))
    marked = (name for name in names if f"/{STATE_FOLDER}/" in name)
    outputs = tuple({name.partition(mark)[0] for name in marked for mark in OUTPUT_MARKS if mark in name})
    visible = (name for name in sorted(names) if name and "/." not in f"/{name}" and "__MACOSX" not in name)
    return [f"{folder.rstrip('/')}/{name}" for name in visible if not name.startswith(outputs)]


def read(where: str) -> bytes:
    if not is_remote(where):
        return Path(where).read_bytes()
    with _remote(where) as (system, path):
        return system.cat_file(path)


def read_if_there(where: str) -> bytes | None:
    try:
        return read(where)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_annotations(where: str) -> bytes:
    if (signature(where) or [0])[0] > MAX_ANNOTATION_BYTES:
        raise TooLargeError("it is larger than 2 GB; split the dataset")
    return read(where)


def write(where: str, pieces: Iterable[bytes], scratch: str | None = None) -> None:
    """Write whole or not at all. A local file is built in `scratch`, so that a killed run leaves no litter."""
    if not is_remote(where):
        write_atomically(where, pieces, scratch=scratch)
        return
    with tempfile.TemporaryDirectory() as folder:
        upload = write_atomically(Path(folder, "upload"), pieces)
        with _remote(where) as (system, path):
            system.put_file(str(upload), path)


def create(url: str, data: bytes) -> None:
    """Write a remote file that must be new. Of several writers one wins, and the others get FileExistsError."""
    try:
        with _remote(url) as (system, path):
            system.pipe_file(path, data, mode="create")
    except (RemoteError, FileExistsError) as error:
        # Servers differ in how they refuse, and a request that was sent again may have succeeded the first time.
        if (there := read_if_there(url)) is None:
            raise
        if there != data:
            raise FileExistsError(url) from error


def rename(where: str, new: str) -> None:
    if not is_remote(where):
        Path(where).rename(new)
    else:  # fsspec's own `mv` takes a name with brackets for a pattern.
        write(new, [read(where)])
        remove(where)


def remove(where: str) -> None:
    """Delete a file, if it is there."""
    if not is_remote(where):
        Path(where).unlink(missing_ok=True)
        return
    with suppress(FileNotFoundError), _remote(where) as (system, path):
        system.rm_file(path)
