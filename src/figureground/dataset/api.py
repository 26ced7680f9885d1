"""`label`: the user's arguments are checked here, and trusted below."""

from collections import Counter
from dataclasses import replace

from figureground.core.errors import InputError
from figureground.core.files import PathLike
from figureground.dataset import formats, storage
from figureground.dataset.formats.common import OutputOptions
from figureground.dataset.jobs import running
from figureground.dataset.jobs.job import Job, add_output, open_database, sync
from figureground.dataset.jobs.migration import place_corrections
from figureground.dataset.jobs.running import Progress
from figureground.dataset.jobs.worker import CutOptions, Plan
from figureground.dataset.output import publishing
from figureground.dataset.reading import PHOTOS, read_dataset
from figureground.dataset.records import Json
from figureground.dataset.store.database import FOLDER_FILE, JOB_FILE, Database, locked, read_mark, state_path
from figureground.dataset.store.tables import Tables
from figureground.dataset.summary import Summary


def _check_folders(source: str, folder: str, options: OutputOptions) -> None:
    """Refuse, before anything is written, an output folder that holds the input or someone's files."""
    if source == folder:
        raise InputError("the output folder must not be the dataset's own; a folder inside it will do")
    if storage.exists(folder) and not storage.is_folder(folder):
        raise InputError(f"{folder} is a file; name a folder for the output")
    if (mark := read_mark(folder)) is None:
        publishing.check_free(folder, options, None)
    elif mark["file"] == FOLDER_FILE:
        raise InputError(f"{folder} holds the editor's work on its photos; choose another output folder")
    elif any(storage.relative(source, folder).split("/")[0] in writer.OWNS for writer in formats.writers().values()):
        raise InputError(f"{source} is this job's own output; choose another output folder")


def _edited_folder(source: str) -> Job | None:
    """A folder of photos in which someone has made masks."""
    job = Job.open(source) if storage.exists(state_path(source, FOLDER_FILE)) else None
    return job if job and job.annotations(limit=0).total else None


def _set_options(tables: Tables, cutting: CutOptions, options: OutputOptions) -> None:
    """Finished masks stay, so a run that asks for other ones is refused."""
    for name, before in tables.setting("cutting", {}).items() if tables.setting("methods") else ():
        if before != getattr(cutting, name):
            raise InputError(
                f"{tables.folder} holds masks cut with other options ({name} {before}); "
                "give the same again, or choose another output folder"
            )
    tables.set("cutting", vars(cutting))
    earlier: Json = next((each for each in tables.setting("outputs", []) if each["to"] == options.to), {})
    add_output(tables, replace(options, tolerance=earlier.get("tolerance")) if options.tolerance is None else options)


def _other_weights(database: Database, cutting: CutOptions, discovers: bool) -> int:
    """How many of the job's runs used weights that differ from those here."""
    present = cutting.described(cutting.segmenter(), discovers)
    with database.read() as tables:
        return sum(method != present for method in tables.setting("methods", {}).values())


def label(
    annotations: PathLike,
    out: PathLike,
    *,
    images: PathLike | None = None,
    to: str = "coco",
    method: str | None = None,
    quality: str = "fine",
    model: PathLike | None = None,
    polygons: bool = False,
    tolerance: float | None = None,
    exclusive: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Turn a dataset of boxes into one of masks.

    Called again on the same output folder, it cuts only what is new, and keeps every edit that still applies.

    Parameters
    ----------
    annotations : str or path
        A COCO, YOLO, Pascal VOC, labelme, CVAT, Label Studio, Create ML, MOT or CSV file, or a folder of them.
        In a folder of photos without annotations, every object is cut; if the editor has been used on the folder, its
        masks are written instead.
    out : str or path
        The output folder. It, `annotations` and `images` may be fsspec URLs.
    images : str or path, optional
        The photos' folder, if they are not in a usual place near the annotations.
    to : {"coco", "yolo", "labelme", "cvat", "png"}
        The output format; "png" is instance and class pictures. For tracks, also "cvat-video", "mots" or "davis".
    method, quality, model
        As for `cut`.
    polygons : bool
        Write COCO polygons in place of run lengths.
    tolerance : float, optional
        How many pixels a polygon may stray from its mask; 0 is exact. By default, that of the job's last run, or
        else the largest up to 1 that keeps each object's IoU above 0.98.
    exclusive : bool
        Give each pixel to one object, the one in front.
    workers : int, optional
        How many local threads to use; all cores by default.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the cutting.
    progress : callable, optional
        Called with the boxes done in this run and their total.

    Returns
    -------
    Summary
        A missing or broken photo does not stop the job; it is among the `failures`.
    """
    options, cutting = (
        OutputOptions(to, polygons and to == "coco", exclusive, tolerance),
        CutOptions.of(method, quality, model),
    )
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    source, folder = storage.location(annotations), storage.location(out)
    dataset = read_dataset(source, None if images is None else storage.location(images))
    if dataset.header.format == PHOTOS and (job := _edited_folder(source)) and not Job.is_in(folder):
        summary = job.export(folder, to, polygons=polygons, exclusive=exclusive, tolerance=tolerance)
        summary.notes["masks taken from the editor's work in this folder, with no search for more"] = summary.masks
        return summary
    _check_folders(source, folder, options)
    plan = Plan(dataset.header.format, cutting, dataset.header.format == PHOTOS, options.needs_depth)
    with locked(folder):
        database = open_database(folder, JOB_FILE)
        publishing.check_free(folder, options, database.id)
        database.write(lambda tables: _set_options(tables, cutting, options))
        notes = sync(database, dataset, source)
        del dataset
        with database.read() as tables:
            tasks = running.tasks_for(tables, (photo for photo in tables.photos() if not photo.error), plan)
        counts = running.run(database, plan, tasks, workers=workers, scheduler=scheduler, progress=progress)
        database.write(place_corrections)
        summary = publishing.publish(database)
    notes["photos replaced since the last run"] = counts["replaced"]
    notes["earlier runs with other weights, whose masks are kept"] = _other_weights(database, cutting, plan.discovers)
    summary.cut, summary.notes = min(counts["cut"], summary.masks), summary.notes + Counter(+notes)
    return summary
