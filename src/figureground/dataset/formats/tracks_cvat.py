"""CVAT's XML for video, version 1.1. Masks are written as polygons, since CVAT keeps one frame of a track of masks."""

import json
import posixpath
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring
from xml.sax.saxutils import quoteattr

import numpy as np
from defusedxml.ElementTree import fromstring

from figureground.core.errors import InputError
from figureground.core.mask_codecs import to_polygons
from figureground.dataset import storage
from figureground.dataset.formats import cvat
from figureground.dataset.formats.common import Entries, OutputOptions, Streams, error_context
from figureground.dataset.formats.tracks import checked_frames, frame_items, track_number, video_frame
from figureground.dataset.records import Dataset, Header, Item, LabelledPhoto, Rendered, Shape, recorded_size, without

PATTERNS = ("*.xml",)
NUMBERS_CLASSES = True
OWNS = ("annotations.xml",)
_TIMING = "frame", "keyframe", "outside"


def recognises(where: str, parsed: Any) -> bool:
    return cvat.recognises(where, parsed) and parsed.find("track") is not None


def _frames(parsed: Element) -> range:
    """The frames of the video that the task holds."""

    def meta(name: str) -> str:
        return parsed.findtext(f"meta/*/{name}") or ""

    numbers = [int(element.attrib["frame"]) for element in parsed.iterfind("track/*[@frame]")]
    start, step = int(meta("start_frame") or 0), re.fullmatch(r"step\s*=\s*([1-9]\d*)", meta("frame_filter").strip())
    stop = int(meta("stop_frame") or max([int(meta("size") or 0) - 1, *numbers]))
    frames = checked_frames(range(start, stop + 1, int(step[1]) if step else 1))
    if stray := [number for number in numbers if number not in frames]:
        raise InputError(f"a track is on frame {stray[0]}, but the task has frames {start} to {stop}")
    return frames


def _track(dataset: Dataset, track: Element, frames: range) -> Iterator[tuple[int, Shape]]:
    """Its shape on each frame. CVAT lists them all; between those of a file that does not, boxes move steadily."""
    keys: list[tuple[int, Shape | None]] = []
    for element in sorted(track.iterfind("*[@frame]"), key=lambda element: int(element.attrib["frame"])):
        element.set("label", track.attrib["label"])
        key = cvat.read_shape(dataset.header, element)
        key.fields = without(key.fields, *_TIMING)
        key.attributes["track_id"] = int(track.attrib["id"])
        keys.append((int(element.attrib["frame"]), None if element.get("outside") == "1" else key))
    for (start, shape), (stop, after) in pairwise([*keys, (frames.stop, None)]):
        for number in range(start, stop, frames.step) if shape else ():
            assert shape
            points = shape.points
            if after and shape.needs_cutting and after.kind == shape.kind:
                points = (points + np.subtract(after.points, points) * (number - start) / (stop - start)).tolist()
            dataset.notes["shapes filled in between key frames"] += number > start
            yield number, replace(shape, points=points, attributes=dict(shape.attributes))


def read(dataset: Dataset, where: str, parsed: Element) -> None:
    if len(parsed.findall("meta/project/tasks/task")) > 1:
        raise InputError("it holds the tracks of several tasks; export each task on its own")
    folder, frames = posixpath.dirname(where), _frames(parsed)
    for label in parsed.iterfind("meta/*/labels/label"):
        dataset.header.category(label.findtext("name", ""))
    if (meta := parsed.find("meta")) is not None:
        dataset.header.fields["cvat_meta"] = tostring(meta, encoding="unicode").strip()
    size = recorded_size(*(parsed.findtext(f"meta//original_size/{side}") for side in ("width", "height")))
    pictures, video = storage.join(folder, "images"), posixpath.basename(parsed.findtext("meta//source") or "")
    if not storage.exists(pictures) and video in storage.names_in(folder):
        pictures = storage.join(folder, video)
    items = frame_items(dataset, folder, {number: f"frame_{number:06d}" for number in frames}, size, pictures, first=0)
    for track in parsed.iterfind("track"):
        with error_context(f"track {track.get('id')}"):
            for number, shape in _track(dataset, track, frames):
                items[number].shapes.append(shape)


def embedded_photo(item: Item) -> bytes:
    return video_frame(str(item.embedded), int(item.id or 0))


def render(header: Header, photo: LabelledPhoto, options: OutputOptions) -> Rendered:
    """The entry is the frame's own number if it has one, its size, and a record of each polygon."""
    rendered, own, records = Rendered(), header.format == "cvat-video", []
    for annotation in photo.annotations:
        shape, track = annotation.shape, track_number(header, annotation)
        rings = to_polygons(annotation.instance, options.tolerance, single=True) if annotation.instance else []
        if track is None or not rings:
            rendered.dropped["masks without a track_id" if rings else f"{shape.kind} shapes without a mask"] += 1
            continue
        fields = {"occluded": "0", "z_order": "0"} | (without(shape.fields, "xml") if own else {})
        fields["points"] = ";".join(f"{x:.2f},{y:.2f}" for x, y in rings[0])
        attributes = {
            cvat.xml_text(key): cvat.xml_text(value) for key, value in without(shape.attributes, "track_id").items()
        }
        records.append([track - own, cvat.xml_text(annotation.label), fields, attributes])
    rendered.entry = [photo.item.id if own else None, photo.size, records]
    return rendered


def _polygon(frame: int, outside: bool, record: str) -> str:
    fields, attributes = json.loads(record)
    element = Element("polygon", {"frame": str(frame), "keyframe": "1", "outside": str(int(outside))} | fields)
    for name, value in attributes.items():
        SubElement(element, "attribute", name=name).text = value
    return f"    {tostring(element, encoding='unicode')}\n"


def _tracks(entries: Entries) -> Iterator[str]:
    """Frames come one by one and tracks go out one by one, so they are sorted on disk."""
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE polygons (track, label, place, record)")
        frames = []
        for place, (number, _, records) in enumerate(entries()):
            frames.append(place if number is None else number)
            rows = [(track, label, place, json.dumps(rest)) for track, label, *rest in records]
            database.executemany("INSERT INTO polygons VALUES (?, ?, ?, ?)", rows)
        ordered = database.execute("SELECT * FROM polygons ORDER BY track, label, place")
        for (track, label), polygons in groupby(ordered, itemgetter(0, 1)):
            yield f'  <track id="{track}" label={quoteattr(label)} source="auto">\n'
            shown = (row[2:] for row in polygons)
            for (place, record), (after, _) in pairwise(chain(shown, [(len(frames), "")])):
                yield _polygon(frames[place], False, record)
                if after > place + 1:  # CVAT shows a polygon until one says that it is outside.
                    yield _polygon(frames[place + 1], True, record)
            yield "  </track>\n"


def _meta(header: Header, entries: Entries) -> str:
    """That of the source, or a new one. Readers need the frames' size."""
    sizes = [size for _, size, _ in entries()]
    count, size = len(sizes), next(filter(None, sizes), None)
    task = f"<size>{count}</size><mode>interpolation</mode><start_frame>0</start_frame>"
    new = f"<meta><task>{task}<stop_frame>{count - 1}</stop_frame></task></meta>"
    meta = fromstring(header.fields.get("cvat_meta", new) if header.format == "cvat-video" else new)
    if size and len(meta) and meta.find(".//original_size") is None:
        meta[0].append(fromstring("<original_size><width>{}</width><height>{}</height></original_size>".format(*size)))
    return tostring(meta, encoding="unicode")


def assemble(header: Header, entries: Entries) -> Streams:
    def pieces() -> Iterator[str]:
        declared = {(label, name) for *_, records in entries() for _, label, _, names in records for name in names}
        # The head is that of the format for images, which declares every label and attribute.
        described = Header("cvat", header.categories, {"cvat_meta": _meta(header, entries)})
        *head, _, end = cvat.assemble(described, lambda: iter([["", declared]]))["annotations.xml"]
        yield from chain(head, _tracks(entries), [end])

    return {"annotations.xml": pieces()}
