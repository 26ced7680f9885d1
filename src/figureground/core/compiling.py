"""Numba kernels that compile once for each install, and say so."""

import logging
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _announce() -> None:
    logging.getLogger("figureground").warning("Compiling the adaptive method. This happens once, in a few seconds.")


@cache
def _private_cache() -> str:
    """A cache folder for users whose install and home are both read-only. Nobody else can write to it."""
    if hasattr(os, "getuid"):
        folder = Path(tempfile.gettempdir(), f"figureground-kernels-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            return str(folder)
    return tempfile.mkdtemp(prefix="figureground-kernels-")


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL. Numba caches beside the source, or else in the user's home."""
    compiled: Any = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        numba.config.CACHE_DIR = _private_cache()  # type: ignore[attr-defined]
        compiled.enable_caching()
    load = compiled._cache.load_overload

    def load_or_announce(*arguments: Any) -> Any:
        loaded = load(*arguments)
        if loaded is None:
            _announce()
        return loaded

    compiled._cache.load_overload = load_or_announce
    return cast(Function, compiled)
