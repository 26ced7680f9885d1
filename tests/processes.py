"""Servers and jobs that tests start on loopback."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


@contextmanager
def background(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(*arguments):
    """`figureground serve`, as its address and its process."""
    port = free_port()
    with background(
        sys.executable, "-m", "figureground", "serve", *arguments, "--port", port, "--no-browser"
    ) as process:
        wait_until(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}", process
