"""Writing photos in one format: each photo's own files in parallel, and then the shared files as streams."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, Any

from figureground.core.parallel import available_cores, parallel_map
from figureground.dataset import formats, storage
from figureground.dataset.formats.common import OutputOptions, category_fields
from figureground.dataset.output.files import OutputFiles
from figureground.dataset.records import APPROVED, BOX, EDITED, ROTATED, Annotation, Header, Json, LabelledPhoto
from figureground.dataset.summary import Summary

PART_PHOTOS = 8  # Rendered together, and held in memory with their copies.


@dataclass
class Prepared:
    """A photo that is ready for its writer, with what the summary says of it and any files besides the writer's."""

    photo: LabelledPhoto
    notes: Counter[str] = field(default_factory=Counter)
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass
class Source:
    """A photo to write.

    Attributes
    ----------
    digest : of all that its output depends on; None if it must be rendered in any case
    prepare : does the costly work, in any thread. It is given the photo's copy in the earlier output, if any.
    picture : which of the photo's pictures it shows; a copy of another is of no use
    """

    key: int
    digest: str | None
    prepare: Callable[[str | None], Prepared]
    picture: int | None = None


def _count_kinds(annotations: list[Annotation], notes: Counter[str]) -> None:
    for each in annotations:
        notes["masks reviewed in the editor"] += each.state in (EDITED, APPROVED)
        if each.confidence is not None:
            notes["rotated boxes cut along their own axes"] += each.shape.kind == ROTATED
            notes["boxes left with an empty mask"] += not (each.instance and each.instance.area)
        elif each.shape.crowd and each.shape.kind in (BOX, ROTATED):
            notes["crowd boxes left uncut"] += 1
        elif each.instance:
            notes["existing masks kept"] += 1


class Writing:
    """One format's output. After `write`, `lines` gives a JSON record of each photo.

    A record has the photo's `key`, `name`, `error`, `notes` and `dropped`, its `entry`, its `files` and `copy`, and
    `masks`: the key, id, label, confidence, state, doubt and doubt of the outline of each that was cut.
    """

    def __init__(self, files: OutputFiles, header: Header, options: OutputOptions, spool: IO[bytes]) -> None:
        self.files, self.header, self.options, self._spool = files, header, options, spool
        self.writer = formats.writers()[options.to]

    def _spooled(self) -> Iterator[bytes]:
        self._spool.seek(0)
        yield from iter(self._spool.readline, b"")  # Not from the file itself, which a reader that stops would close.

    def lines(self) -> Iterator[Json]:
        return map(json.loads, self._spooled())

    def _render(self, part: list[tuple[Source, Json]]) -> list[Json]:
        lines, files = [], dict[str, bytes]()
        for source, before in part:
            if source.digest and source.digest == before.get("digest") and self.files.keep(before["files"]):
                lines.append(before)
                continue
            has_copy = before.get("copy") and before.get("picture") == source.picture
            prepared = source.prepare(self.files.path(before["copy"]) if has_copy else None)
            photo, rendered = prepared.photo, self.writer.render(self.header, prepared.photo, self.options)
            _count_kinds(photo.annotations, prepared.notes)
            masks = [
                [each.key, each.shape.id, each.label, each.confidence, each.state, each.doubtful, each.outline_doubtful]
                for each in photo.annotations
                if each.confidence is not None
            ]
            files |= (own := rendered.files | prepared.files)
            line: Json = {"key": source.key, "picture": source.picture, "name": photo.name, "error": photo.error}
            line |= {"digest": None if photo.error else source.digest}
            line |= {"notes": +prepared.notes, "dropped": +rendered.dropped, "masks": masks, "entry": rendered.entry}
            lines.append(line | {"files": list(own), "copy": rendered.copy or next(iter(prepared.files), None)})
        self.files.write(files)
        return lines

    def write(self, sources: Iterable[Source], advance: Callable[[int], Any] | None = None) -> None:
        with tempfile.TemporaryFile() as earlier:
            places = _index_cache(self.files.cache, earlier)

            def before(source: Source) -> Json:
                if source.key not in places:
                    return {}
                earlier.seek(places[source.key])
                return json.loads(earlier.readline())

            pairs, done = ((source, before(source)) for source in sources), 0
            parts = iter(lambda: list(islice(pairs, PART_PHOTOS)), [])
            threads = storage.REMOTE_THREADS if storage.is_remote(self.files.folder) else available_cores()
            for group in iter(lambda: list(islice(parts, 4 * threads)), []):
                for lines in parallel_map(self._render, group, threads):
                    self._spool.writelines(json.dumps(line).encode() + b"\n" for line in lines)
                    done += len(lines)
                if advance:
                    advance(done)
        self.files.remove_stale(spared=(shared := self.writer.assemble(self.header, self._entries)))
        for name, pieces in shared.items():
            self.files.write_text(name, pieces)
        self.files.finish(self._spooled())

    def _entries(self) -> Iterator[Any]:
        return (line["entry"] for line in self.lines())

    def add_to(self, summary: Summary) -> None:
        if self.options.to not in ("coco", self.header.format):
            summary.dropped["dataset fields"] += len(self.header.fields)
            summary.dropped["category fields"] += category_fields(self.header) * (self.options.to != "png")
        for line in self.lines():
            summary.photos += 1
            summary.masks += len(line["masks"])
            summary.doubtful += sum(doubtful for *_, doubtful, _ in line["masks"])
            summary.doubtful_outlines += sum(doubtful and outline for *_, doubtful, outline in line["masks"])
            summary.notes.update(line["notes"])
            summary.dropped.update(line["dropped"])
            summary.failures += [(line["name"], line["error"])] if line["error"] else []
        summary.notes, summary.dropped = +summary.notes, +summary.dropped


def _index_cache(cache: str, copy: IO[bytes]) -> dict[int, int]:
    """Copy the earlier writing's records to a file, and give the place of each. A damaged one is passed over."""
    places = {}
    for line in (storage.read_if_there(cache) or b"").splitlines(keepends=True):
        with suppress(ValueError, KeyError, TypeError):
            places[json.loads(line)["key"]] = copy.tell()
            copy.write(line)
    return places
