"""Finding the photos that need work, dividing them into parts, and storing each part as it ends."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from figureground.core.parallel import parallel_map
from figureground.dataset import storage
from figureground.dataset.jobs.cluster import run_on_cluster
from figureground.dataset.jobs.worker import PhotoTask, Plan, work_on
from figureground.dataset.store.database import Database
from figureground.dataset.store.results import PhotoResult, store_result
from figureground.dataset.store.rows import SOURCE, AnnotationRecord, PhotoRecord, ResultRecord
from figureground.dataset.store.tables import Tables

Progress = Callable[[int, int], None]
PART_BOXES = 32  # What a kill can lose for each thread, and the grain of parallel work.
PARTS_LEFT = 16  # A part is at most this share of what is left, so that all cores are busy to the end.
DISCOVERY_BOXES = 16  # Finding a photo's objects costs about as much as cutting this many boxes.


def _task(tables: Tables, photo: PhotoRecord, file: str) -> PhotoTask:
    done: dict[int | None, set[int]] = defaultdict(set)
    for result in tables.rows(ResultRecord, photo=photo.key):
        done[result.picture].add(result.annotation)
    rows = (row for row in tables.rows(AnnotationRecord, photo=photo.key) if row.present and row.origin == SOURCE)
    return PhotoTask(photo, file, sorted(rows, key=lambda row: row.position), dict(done))


def tasks_for(tables: Tables, photos: Iterable[PhotoRecord], plan: Plan) -> list[PhotoTask]:
    """A task for each photo whose file has changed or was not read, or that the plan has something to cut on."""
    located = [(photo, file) for photo in photos if (file := tables.file_of(photo)) and not photo.item.error]
    tasks = []
    for (photo, file), signature in zip(located, storage.signatures([file for _, file in located]), strict=True):
        task = _task(tables, photo, file) if plan.cutting else PhotoTask(photo, file)
        unsearched = plan.discovers and not (photo.picture and photo.picture.searched)
        if signature is None or signature != photo.signature or unsearched or task.uncut(photo.shown):
            tasks.append(task)
    return tasks


def _boxes(task: PhotoTask) -> int:
    return max(1, len(task.uncut(task.photo.shown)))


def _parts(tasks: list[PhotoTask], plan: Plan) -> Iterator[list[PhotoTask]]:
    sizes = [DISCOVERY_BOXES if plan.discovers else _boxes(task) for task in tasks]
    left, first, size = sum(sizes), 0, 0
    for stop, each in enumerate(sizes, 1):
        size += each
        if size >= min(PART_BOXES, left / PARTS_LEFT):
            yield tasks[first:stop]
            left, first, size = left - size, stop, 0


def _store(results: list[PhotoResult], tables: Tables) -> Counter[str]:
    counts: Counter[str] = Counter()
    for result in results:
        store_result(tables, result, counts)
    return counts


def run(
    database: Database,
    plan: Plan,
    tasks: list[PhotoTask],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Counter[str]:
    """Do the tasks. Counts the masks that were "cut", and the photos found "replaced"."""
    parts, sizes = list(_parts(tasks, plan)), {task.photo.key: _boxes(task) for task in tasks}
    counts: Counter[str] = Counter()
    done, total = 0, sum(sizes.values())
    local = parallel_map(partial(work_on, plan), parts, workers)
    for results in run_on_cluster(scheduler, plan, parts) if scheduler and parts else local:
        counts += database.write(partial(_store, results))
        done += sum(sizes[result.photo] for result in results)
        if progress:
            progress(done, total)
    return counts
