"""Running the embedded networks with ONNX Runtime."""

import ctypes
import os
import threading
from contextvars import copy_context
from typing import Any

from figureground.core.arrays import Array
from figureground.core.parallel import thread_count
from figureground.models.spec import ModelSpec

_sessions: dict[tuple[str, bool, int], Any] = {}
_loading = threading.Lock()
# ONNX Runtime's official builds report usage to Microsoft unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def _abandon_sessions() -> None:
    """A forked child has no session's threads. Freeing a session would wait for them, so it never is freed."""
    global _loading
    for session in _sessions.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))
    _sessions.clear()
    _loading = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_sessions)


def _new_session(spec: ModelSpec, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # A memory plan is made and kept for each shape of input, and tiles have ever new shapes.
    options.enable_mem_pattern = not spec.tiled
    # Threads that spin on after one network has finished would hold up the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(spec.path, options, providers=["CPUExecutionProvider"])


def _session(spec: ModelSpec) -> Any:
    threads = 1 if spec.tiled else thread_count()
    key = spec.file, spec.tiled, threads
    if key not in _sessions:
        with _loading:
            if key not in _sessions:
                _sessions[key] = _new_session(spec, threads)
    return _sessions[key]


def preload(*specs: ModelSpec) -> None:
    """Start loading networks in the background, for use by this thread."""
    if networks := [spec for spec in specs if spec.file.endswith(".onnx")]:
        import onnxruntime  # noqa: F401  # Importing holds the GIL and loading does not, so only loading can overlap.

        threading.Thread(target=copy_context().run, args=[lambda: list(map(_session, networks))]).start()


def run(spec: ModelSpec, *inputs: Array) -> list[Array]:
    """Run one network. Safe to call from several threads."""
    session = _session(spec)
    return session.run(None, {entry.name: value for entry, value in zip(session.get_inputs(), inputs, strict=True)})
