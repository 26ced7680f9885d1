"""Work that outlasts a request."""

import threading
from collections.abc import Callable

from figureground.core.errors import InputError
from figureground.core.text import one_line
from figureground.dataset import Conflict, Job
from figureground.server.dataset_schemas import TaskInfo

Progress = Callable[[int, int], None]
QUIET_SECONDS = 1.0  # Output files are written once edits have paused for this long.


class StoppedError(Exception):
    """Raised in a task, by its next report of progress, once the user has stopped it."""


class Tasks:
    """Runs one export or tracking run at a time."""

    def __init__(self) -> None:
        self.latest: TaskInfo | None = None
        self._lock, self._stop = threading.Lock(), threading.Event()

    def start(self, name: str, work: Callable[[Progress], list[str]]) -> None:
        with self._lock:
            if self.latest and self.latest.running:
                raise Conflict(f"wait for the present task, or stop it: {self.latest.name}")
            self._stop.clear()
            self.latest = TaskInfo(name=name)
            threading.Thread(target=self._run, args=[self.latest, work]).start()

    def stop(self) -> None:
        self._stop.set()

    def _run(self, info: TaskInfo, work: Callable[[Progress], list[str]]) -> None:
        def progress(done: int, total: int) -> None:
            info.done, info.total = done, total
            if self._stop.is_set():
                raise StoppedError

        try:
            info.lines = work(progress)
        except StoppedError:
            info.lines = ["Stopped. What was written so far is incomplete."]
        except Exception as error:
            info.lines, info.failed = [one_line(str(error))], True
            if not isinstance(error, InputError | OSError):
                raise
        finally:
            info.running = False


class Publisher:
    """Brings a job's output files up to date after edits, and once more when it is closed."""

    def __init__(self, job: Job) -> None:
        self.error: str | None = None
        self._job, self._writing = job, threading.Lock()
        self._timer: threading.Timer | None = None

    def _publish(self) -> None:
        with self._writing:
            try:
                if not self._job.is_folder and not self._job.published:
                    self._job.publish()
                self.error = None
            except (InputError, OSError) as error:
                self.error = one_line(str(error))

    def schedule(self) -> None:
        earlier, timer = self._timer, threading.Timer(QUIET_SECONDS, self._publish)
        self._timer, self.error = timer, None
        timer.start()
        if earlier:
            earlier.cancel()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._publish()
