"""`Job`: a labelled dataset, for review and for writing out."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Unpack

from figureground.core.errors import InputError
from figureground.core.files import PathLike
from figureground.dataset import storage
from figureground.dataset.formats.common import OutputOptions
from figureground.dataset.jobs import running
from figureground.dataset.jobs.migration import migrate
from figureground.dataset.jobs.running import Progress
from figureground.dataset.jobs.worker import CutOptions, Plan
from figureground.dataset.output import publishing
from figureground.dataset.reading import PHOTOS, photo_bytes, read_photos
from figureground.dataset.records import Dataset, LabelledPhoto
from figureground.dataset.store import editing, search, syncing
from figureground.dataset.store.database import FOLDER_FILE, JOB_FILE, Database, locked, read_mark, state_path
from figureground.dataset.store.editing import Action, Edit, Saved
from figureground.dataset.store.resolving import labelled, load_masks, resolve
from figureground.dataset.store.search import AnnotationRow, Filters, Page, PhotoRow
from figureground.dataset.store.tables import Tables
from figureground.dataset.summary import Summary


def open_database(folder: str, new_mark: str) -> Database:
    """The store in a folder; one of format 1 is migrated, and a missing one is made. The caller holds the lock."""
    if (mark := read_mark(folder)) is None:
        return Database.create(folder, new_mark)
    return migrate(folder, mark) if mark["version"] == 1 else Database.open(folder, mark)


def sync(database: Database, dataset: Dataset, source: str) -> Counter[str]:
    listed = syncing.list_photos(dataset, database.folder)
    return database.write(lambda tables: syncing.sync(tables, dataset, source, listed))


class Job:
    """A dataset's photos, masks and edits, as stored in its folder. Make one with `Job.open`.

    It keeps nothing in memory that could go stale, and threads and processes may use one job at once. An edit is
    stored apart from the output files, which `publish` and `export` write.

    Attributes
    ----------
    folder : str
        Its absolute path or URL.
    id : str
        Random, and made with its store.
    is_folder : bool
        Whether it is a plain folder of photos, and not the output of `label`.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self.folder, self.id, self.is_folder = database.folder, database.id, database.mark == FOLDER_FILE

    @staticmethod
    def is_in(folder: PathLike) -> bool:
        """Whether a folder is the output of `label`, or has been opened as a job before."""
        return any(storage.exists(state_path(storage.location(folder), name)) for name in (JOB_FILE, FOLDER_FILE))

    @classmethod
    def open(cls, folder: PathLike) -> "Job":
        """Open the output of `label`, or a folder of photos.

        Work on a folder of photos is kept in its sub-folder `.figureground`, and new photos are taken in each time.
        """
        where = storage.location(folder)
        if not storage.is_folder(where):
            raise InputError(f"cannot open {os.fspath(folder)}: no such folder")
        mark = read_mark(where)
        if mark and mark["file"] == JOB_FILE and mark["version"] > 1:
            database = Database.open(where, mark)
        else:
            photos = None if mark and mark["file"] == JOB_FILE else read_photos(where)
            if photos and not photos.items and not mark:
                raise InputError(f"{os.fspath(folder)} holds no photos")
            with locked(where):
                database = open_database(where, FOLDER_FILE)
                if photos:
                    sync(database, photos, where)
        with database.read() as tables:
            if tables.setting("format") is None:
                raise InputError(f"the job in {os.fspath(folder)} has not begun; run figureground label again")
        return cls(database)

    @property
    def cutting(self) -> CutOptions:
        """The `method`, `quality` and `model` that its boxes are cut with."""
        with self._database.read() as tables:
            return CutOptions(**tables.setting("cutting", {}))

    @property
    def methods(self) -> list[dict]:
        """The method, quality, model and weights' checksums of each run that made masks."""
        with self._database.read() as tables:
            return list(tables.setting("methods", {}).values())

    @property
    def published(self) -> bool:
        """Whether the output files hold every mask and edit."""
        with self._database.read() as tables:
            return tables.setting("published") == tables.setting("revision")

    def labels(self) -> list[str]:
        """The dataset's classes, and then those that people made and use."""
        with self._database.read() as tables:
            return list(dict.fromkeys(category["name"] for category in publishing.output_header(tables).categories))

    def counts(self) -> dict[str, int]:
        """How many "photos" there are and have "failed", and how many annotations are in each state or "doubtful"."""
        with self._database.read() as tables:
            return search.counts(tables)

    def photos(
        self, offset: int = 0, limit: int = 100, order: str = "dataset", **filters: Unpack[Filters]
    ) -> Page[PhotoRow]:
        """A page of the photos that pass the `Filters`, in "dataset" order or by their lowest "confidence"."""
        with self._database.read() as tables:
            return search.photos(tables, offset, limit, order, filters)

    def annotations(
        self, offset: int = 0, limit: int = 100, order: str = "confidence", **filters: Unpack[Filters]
    ) -> Page[AnnotationRow]:
        """A page of annotations. The options are those of `photos`."""
        with self._database.read() as tables:
            return search.annotations(tables, offset, limit, order, filters)

    def offset_of(self, key: int, order: str = "dataset", **filters: Unpack[Filters]) -> int | None:
        """A photo's place in the listing of `photos`, or None if it is not in it."""
        with self._database.read() as tables:
            return search.offset_of(tables, key, order, filters) if 0 <= key < 2**63 else None

    def _refresh(self, keys: Iterable[int] | None, cuts: bool = False, progress: Progress | None = None) -> None:
        """Notice which of these photos, or of all, are missing, back or replaced."""
        with self._database.read() as tables:
            plan = Plan(tables.setting("format"))
            if cuts and not self.is_folder:
                plan = Plan(plan.format, CutOptions(**tables.setting("cutting")), discovers=plan.format == PHOTOS)
            photos = tables.photos() if keys is None else [editing.present_photo(tables, key) for key in keys]
            tasks = running.tasks_for(tables, photos, plan)
        running.run(self._database, plan, tasks, progress=progress)

    def photo(self, key: int, *, deleted: bool = False) -> LabelledPhoto:
        """A photo with all its annotations, and with `deleted` also those that were deleted."""
        self._refresh([key])
        with self._database.read() as tables:
            photo = resolve(tables, editing.present_photo(tables, key))
            chosen = photo.annotations if deleted else photo.live
            return labelled(photo, chosen, tables.setting("format"), load_masks(tables, chosen))

    def read_photo(self, key: int) -> bytes:
        """A photo's encoded file."""
        with self._database.read() as tables:
            photo = editing.present_photo(tables, key)
            file, format = tables.file_of(photo), tables.setting("format")
        try:
            if file is None:
                raise InputError(photo.error)
            return photo_bytes(photo.item, file, format)
        except InputError as error:
            raise InputError(f"{photo.item.name}: {error}") from error

    def apply(self, edits: Sequence[Edit], action: str | None = None) -> Saved:
        """Store edits, all or none. They are on the disk or the server when this returns.

        Parameters
        ----------
        edits : list of Edit
        action : str, optional
            An id of your own. A request that is repeated with the same id changes nothing further.

        Raises
        ------
        Conflict
            If an annotation or its photo is no longer at the version that its edit names.
        """
        with self._database.read() as tables:
            keys = {editing.photo_key(tables, edit) for edit in edits}
        self._refresh(keys)
        name = _action_name(action or os.urandom(8).hex())
        return self._database.write(lambda tables: editing.apply(tables, edits, name))

    def undo(self, action: str) -> Saved:
        """Take back any earlier action. Later ones stay."""
        return self._database.write(lambda tables: editing.set_undone(tables, _action_name(action), True))

    def redo(self, action: str) -> Saved:
        """Restore an action that was taken back."""
        return self._database.write(lambda tables: editing.set_undone(tables, _action_name(action), False))

    def history(self, key: int) -> list[Action]:
        """The actions on a photo, the latest first."""
        with self._database.read() as tables:
            return editing.history(tables, editing.present_photo(tables, key))

    def run(self, progress: Progress | None = None) -> None:
        """Cut the boxes that have no mask, as after a killed run or on a replaced photo."""
        with locked(self.folder, wait=False):
            self._refresh(None, cuts=True, progress=progress)

    def publish(self, progress: Progress | None = None) -> Summary:
        """Bring the job's own output files and report up to date.

        Raises
        ------
        InputError
            If boxes are still uncut; or, as `Conflict`, if a run is at work in the folder.
        """
        if self.is_folder:
            raise InputError("a folder of photos has no output of its own; export it")
        with locked(self.folder, wait=False):
            self._refresh(None)
            return publishing.publish(self._database, progress)

    def export(
        self,
        out: PathLike,
        to: str = "coco",
        *,
        polygons: bool = False,
        exclusive: bool = False,
        tolerance: float | None = None,
        progress: Progress | None = None,
    ) -> Summary:
        """Write the dataset to any folder or URL. The options are those of `label`."""
        options, folder = OutputOptions(to, polygons and to == "coco", exclusive, tolerance), storage.location(out)
        if folder == self.folder and self.is_folder:
            raise InputError("the output folder must not be the photos' own; a folder inside it will do")
        publishing.check_free(folder, options, self.id)
        if folder == self.folder:
            self._database.write(lambda tables: add_output(tables, options))
            return self.publish(progress)
        with locked(folder, wait=False):
            self._refresh(None)
            return publishing.export(self._database, folder, options, progress)


def add_output(tables: Tables, options: OutputOptions) -> None:
    """Make this the last of the formats that are kept up to date in the job's folder."""
    others = [each for each in tables.setting("outputs", []) if each["to"] != options.to]
    if tables.set("outputs", [*others, vars(options)]):
        tables.mark_unpublished()


def _action_name(action: str) -> str:
    if not (isinstance(action, str) and action.isascii() and action.isprintable() and len(action) <= 200):
        raise InputError("an action's id is up to 200 ASCII characters")
    return action
