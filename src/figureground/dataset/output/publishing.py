"""From a store to output files, once its counts are checked."""

import posixpath
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

from figureground import __version__, images
from figureground.core.choices import METHODS
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.dataset import formats, storage
from figureground.dataset.formats.common import OutputOptions
from figureground.dataset.output import overlaps, report
from figureground.dataset.output.files import OutputFiles, check_claim
from figureground.dataset.output.writing import Prepared, Source, Writing
from figureground.dataset.reading import PHOTOS, photo_bytes
from figureground.dataset.records import UNCUT, Header, LabelledPhoto
from figureground.dataset.store import search
from figureground.dataset.store.database import FOLDER_FILE, Database, damaged
from figureground.dataset.store.resolving import ResolvedPhoto, labelled, load_masks, resolve
from figureground.dataset.store.rows import SOURCE, AnnotationRecord, PhotoRecord, checksum, digest
from figureground.dataset.store.tables import Tables
from figureground.dataset.summary import Summary

EMBEDDED_FOLDER = "photos"  # For photos that have no file of their own, in formats that otherwise copy none.


def check_free(folder: str, options: OutputOptions, owner: str | None) -> None:
    check_claim(folder, options.to, formats.writers()[options.to].OWNS, owner)
    check_claim(folder, report.REPORT, report.REPORT_FILES, owner)


def uses_weights(method: str) -> bool:
    kind = resolve_name(METHODS[method])
    return bool(kind.takes_model or kind().specs)


def output_header(tables: Tables) -> Header:
    """The source's header, with the labels that people made and use."""
    header = Header(**tables.setting("header"))
    for label in search.labels_in_use(tables, tables.setting("labels", [])):
        header.category(label)
    return header


def _check_whole(tables: Tables, photos: list[PhotoRecord], discovers: bool) -> None:
    """Refuse a job that is unfinished, or whose store does not hold what its source did."""
    query = (
        "SELECT count(*) FROM annotation_index a JOIN photo_index p ON p.key = photo WHERE a.state = ? AND p.state != ?"
    )
    uncut = tables.sql(query, (UNCUT, search.FAILED)).fetchone()[0]
    unsearched = discovers and any(not (photo.error or (photo.picture and photo.picture.searched)) for photo in photos)
    if uncut or unsearched or tables.setting("counts") is None:
        left = f": {uncut:,} boxes have no mask" if uncut else ""
        raise InputError(f"the job in {tables.folder} is unfinished{left}; run figureground label again to finish it")
    counts = [len(photos), sum(row.present and row.origin == SOURCE for row in tables.rows(AnnotationRecord))]
    if counts != (wanted := tables.setting("counts")):
        raise damaged(
            tables.folder, f"it has {counts[0]} photos and {counts[1]} annotations, of {wanted[0]} and {wanted[1]}"
        )


def _photo_folder(tables: Tables, bases: set[str]) -> str | None:
    """The one folder from which every photo's name in the output leads."""
    if given := tables.setting("images"):
        return tables.locate(given)
    source = tables.locate(tables.setting("source", "."))
    own = source if storage.is_folder(source) else posixpath.dirname(source)
    common = storage.common_folder(bases)
    return own if len(bases) > 1 and storage.common_folder([own, *bases]) == own else common


class _Output:
    """One format of one state of the store."""

    def __init__(self, tables: Tables, photos: list[PhotoRecord], folder: str, options: OutputOptions) -> None:
        self.tables, self.folder, self.options, self.header = tables, folder, options, output_header(tables)
        self.writer, self.notes = formats.writers()[options.to], Counter[str]()
        # A job whose method uses no weights loads none for depth either.
        self.learned = uses_weights(tables.setting("cutting", {}).get("method", "network"))
        self.copies_photos = getattr(self.writer, "COPIES_PHOTOS", False)
        # A file that could not be read even once stands for no photo.
        self.unreadable = [photo for photo in photos if photo.item.error and not photo.path and not photo.pictures]
        skipped = {photo.key for photo in self.unreadable}
        self.photos = {
            photo.key: replace(photo, item=replace(photo.item)) for photo in photos if photo.key not in skipped
        }
        if choose_splits := getattr(self.writer, "choose_splits", None):
            choose_splits([photo.item for photo in self.photos.values() if photo.picture], self.notes)
        self.extracted = storage.join(folder, EMBEDDED_FOLDER)
        bases = {tables.locate(base) for base in {photo.base for photo in photos} if base}
        bases |= {self.extracted} if any(photo.item.embedded and not photo.path for photo in photos) else set()
        self.photo_folder = _photo_folder(tables, bases)

    def _suffix(self, photo: PhotoRecord) -> str:
        name = photo.path or photo.item.name
        return posixpath.splitext(name)[1].lower() if images.is_photo_name(name) else ".jpg"

    def _extracted_name(self, photo: PhotoRecord) -> str:
        item = photo.item
        return posixpath.join(item.split_folder if item.split else "", item.stem + self._suffix(photo))

    def _name(self, photo: PhotoRecord) -> str:
        """The recorded name if that leads to the photo, and otherwise one that does."""
        if not (photo.path or photo.item.embedded):
            return photo.item.name
        path = self.tables.locate(photo.path) if photo.path else f"{self.extracted}/{self._extracted_name(photo)}"
        if self.photo_folder is None:
            return path
        is_right = storage.join(self.photo_folder, photo.item.name) == path
        return photo.item.name if is_right else storage.relative(path, self.photo_folder)

    def _data(self, photo: PhotoRecord, file: str | None) -> bytes:
        """The file of the picture that the masks were made on."""
        data = photo_bytes(photo.item, file, self.header.format)
        if not photo.picture or photo.picture.file_checksum != checksum(data):
            raise InputError("the photo changed while the output was written")
        return data

    def _with_depth(
        self, record: PhotoRecord, photo: LabelledPhoto, data: bytes | None, notes: Counter[str]
    ) -> LabelledPhoto:
        assert photo.size
        instances = list(overlaps.stacked(photo.annotations).values())
        if record.order and record.order[0] == overlaps.masks_checksum(instances):
            order = record.order[1]
        else:
            order = overlaps.depth_order(
                images.open(data) if data and len(instances) > 1 else None, instances, self.learned
            )
        annotations = overlaps.with_depth(
            photo.annotations, order, Box(0, 0, *photo.size), self.options.exclusive, notes
        )
        return replace(photo, annotations=annotations)

    def _prepare(
        self,
        resolved: ResolvedPhoto,
        masks: dict[str, bytes],
        name: str,
        file: str | None,
        always_reads: bool,
        copy: str | None,
    ) -> Prepared:
        record, notes = resolved.record, Counter[str]()
        photo = replace(labelled(resolved, resolved.live, self.header.format, masks), name=name)
        notes["annotations left out, because their photo failed and their pixels are unknown"] += len(
            resolved.live
        ) - len(photo.annotations)
        notes["boxes not cut, because their photo failed"] += sum(each.state == UNCUT for each in resolved.live)
        notes["annotations deleted in the editor"] += len(resolved.annotations) - len(resolved.live)
        is_extracted = bool(record.item.embedded and not record.path and not self.copies_photos)
        data, suffix = None, self._suffix(record)
        if record.picture and photo.complete and photo.size == record.picture.size:
            if (placement := resolved.placement()) and placement.note:
                notes[placement.note] += 1
            if always_reads or self.copies_photos or is_extracted or self.options.needs_depth:
                try:
                    data = self._data(record, file)
                except InputError as error:  # Its copy in the earlier output will do.
                    photo = replace(photo, error=photo.error or str(error))
                    data, suffix = (
                        (storage.read_if_there(copy), posixpath.splitext(copy)[1]) if copy else (None, suffix)
                    )
        if self.options.needs_depth and photo.size:
            photo = self._with_depth(record, photo, data, notes)
        files = {f"{EMBEDDED_FOLDER}/{self._extracted_name(record)}": data} if is_extracted and data else {}
        return Prepared(replace(photo, data=data, suffix=suffix), notes, files)

    def source(self, key: int, always_reads: bool = False) -> Source:
        record = self.photos[key]
        resolved = resolve(self.tables, record)
        for each in resolved.annotations:
            shape, categories = each.record.shape, self.header.categories
            if (
                each.record.origin != SOURCE
                or shape.category >= len(categories)
                or self.header.name_of(shape) != each.label
            ):
                each.record.shape = (
                    replace(shape, category=self.header.category(each.label)) if not each.deleted else shape
                )
        classes = [self.header.categories[each.record.shape.category] for each in resolved.live]
        name, state = self._name(record), [(each.version, each.record.shape) for each in resolved.annotations]
        own = record.item, record.picture, record.error, record.path, name, state, classes
        value = digest(__version__, self.options, self.header.format, len(self.header.categories) > 255, own)
        masks, file = load_masks(self.tables, resolved.live), self.tables.file_of(record)
        return Source(key, value, partial(self._prepare, resolved, masks, name, file, always_reads), record.shown)

    def sources(self) -> Iterator[Source]:
        return map(self.source, self.photos)

    def summary(self, writing: Writing) -> Summary:
        tables, photos = self.tables, self.photos.values()
        summary = Summary(self.folder, self.header.format, len(self.unreadable), photo_folder=self.photo_folder)
        summary.notes, summary.dropped = (
            self.notes + Counter(tables.setting("notes")),
            Counter(tables.setting("unread")),
        )
        writing.add_to(summary)
        summary.failures += [(photo.item.name, str(photo.item.error)) for photo in self.unreadable]
        summary.guesses = [
            (photo.item.name, f"taken to be {self._name(photo)}, {photo.guess}") for photo in photos if photo.guess
        ]
        edited = (tables.get(PhotoRecord, key) for (key,) in tables.sql("SELECT DISTINCT photo FROM edits").fetchall())
        if set_aside := sum(resolve(tables, photo).set_aside for photo in edited if photo):
            summary.notes["edits set aside, since their photo or box has changed or gone"] = set_aside
        summary.cut = summary.masks
        return summary


def _write(
    database: Database, folder: str, outputs: list[OutputOptions], progress: Callable[[int, int], None] | None
) -> tuple[Summary, int]:
    """The summary is that of the last format, as is the report. The number is the revision that was written."""
    copies = []
    with database.read() as tables:
        photos = tables.photos()
        _check_whole(tables, photos, tables.setting("format") == PHOTOS and database.mark != FOLDER_FILE)
        for options in outputs:
            output, files = _Output(tables, photos, folder, options), OutputFiles(folder, options.to, database.id)
            with tempfile.TemporaryFile() as spool:
                writing = Writing(files, output.header, options, spool)
                writing.write(output.sources(), progress and (lambda done: progress(done, len(photos))))
                copies += files.copies
                if options is outputs[-1]:
                    summary = output.summary(writing)
                    files = OutputFiles(folder, report.REPORT, database.id)
                    report.write(files, summary, writing.lines, partial(output.source, always_reads=True))
        summary.copies, summary.cut = copies + files.copies, 0
        return summary, tables.setting("revision")


def publish(database: Database, progress: Callable[[int, int], None] | None = None) -> Summary:
    """Write every format that the job's folder holds."""
    with database.read() as tables:
        outputs = [OutputOptions(**each) for each in tables.setting("outputs")]
    summary, revision = _write(database, database.folder, outputs, progress)
    database.write(lambda tables: tables.set("published", revision))
    database.compact()
    return summary


def export(
    database: Database, folder: str, options: OutputOptions, progress: Callable[[int, int], None] | None
) -> Summary:
    summary, revision = _write(database, folder, [options], progress)
    if database.mark == FOLDER_FILE:  # Which has no other output.
        database.write(lambda tables: tables.set("published", revision))
    return summary
