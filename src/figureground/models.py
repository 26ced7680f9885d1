"""The embedded networks, run by ONNX Runtime."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import Any

from figureground.arrays import Array
from figureground.threads import thread_count

WEIGHTS = Path(__file__).with_name("weights")
TILED = ("edge", "matte")  # These run on many tiles at once, each with one thread.
_loading = threading.Lock()
# ONNX Runtime's official builds report usage to Microsoft unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


@cache
def _session(name: str, threads: int, process: int) -> Any:
    """One for each `process`, because a forked child does not inherit the session's threads."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # A memory plan is made and kept for each shape of input, and tiles have ever new shapes.
    options.enable_mem_pattern = name not in TILED
    # Threads that spin on after one network has finished would hold up the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(WEIGHTS / f"{name}.onnx", options, providers=["CPUExecutionProvider"])


def _loaded(name: str) -> Any:
    with _loading:
        return _session(name, 1 if name in TILED else thread_count(), os.getpid())


def preload(*names: str) -> None:
    """Start loading networks in the background."""
    threading.Thread(target=lambda: list(map(_loaded, names))).start()


def run(name: str, *inputs: Array) -> list[Array]:
    """Run one network. Safe to call from several threads."""
    session = _loaded(name)
    return session.run(None, {spec.name: value for spec, value in zip(session.get_inputs(), inputs, strict=True)})
