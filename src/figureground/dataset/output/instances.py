"""Writing masks that belong to no job."""

import posixpath
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from figureground import images
from figureground.core.errors import check_choice
from figureground.core.files import PathLike
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.text import safe_name, unique_name
from figureground.dataset import formats, storage
from figureground.dataset.formats.common import OutputOptions
from figureground.dataset.output import overlaps
from figureground.dataset.output.files import OutputFiles, check_claim
from figureground.dataset.output.writing import Prepared, Source, Writing
from figureground.dataset.records import BOX, Annotation, Header, Item, LabelledPhoto, Shape
from figureground.dataset.store.database import locked
from figureground.dataset.summary import Summary

OWNER = "instances"


def _annotation(header: Header, instance: Instance, number: int) -> Annotation:
    label, confidence = instance.label or "object", instance.confidence
    shape = Shape(header.category(label), BOX, list(instance.bounds or instance.extent), id=number)
    shape.attributes = {} if instance.id is None else {"track_id": instance.id}
    return Annotation(shape, label, replace(instance, confidence=confidence and round(confidence, 4)))


def annotation_file(instances: Sequence[Instance], frame: Box, photo_name: str, to: str) -> bytes:
    """The labelled instances of one photo of size `frame`, as a "coco" or "labelme" file that names that photo."""
    check_choice("to", to, ("coco", "labelme"))
    header, size, writer = Header(OWNER), [frame.width, frame.height], formats.writers()[to]
    annotations = [_annotation(header, replace(each, id=None), n) for n, each in enumerate(instances, 1)]
    photo = LabelledPhoto(Item(photo_name, "", size, id=1, stem=photo_name), photo_name, size, annotations, suffix="")
    rendered = writer.render(header, photo, OutputOptions(to))
    if rendered.files:
        return next(iter(rendered.files.values()))
    return "".join(writer.assemble(header, lambda: iter([rendered.entry]))["annotations.json"]).encode()


def _prepare(photo: LabelledPhoto, options: OutputOptions, copy: str | None) -> Prepared:
    if options.needs_depth and photo.size:
        instances = list(overlaps.stacked(photo.annotations).values())
        order = overlaps.depth_order(images.open(photo.data) if photo.data and len(instances) > 1 else None, instances)
        annotations = overlaps.with_depth(photo.annotations, order, Box(0, 0, *photo.size), False, Counter())
        photo = replace(photo, annotations=annotations)
    has_no_copy = photo.data and not getattr(formats.writers()[options.to], "COPIES_PHOTOS", False)
    return Prepared(photo, files={f"images/{photo.name}": photo.data} if photo.data and has_no_copy else {})


def write_dataset(
    out: PathLike,
    names: Sequence[str],
    photos: Iterable[tuple[Sequence[int], bytes | None, Sequence[Instance]]],
    *,
    to: str = "coco",
    polygons: bool = False,
    tolerance: float | None = None,
) -> Summary:
    """Write masks as a dataset, in any format of `label`.

    Parameters
    ----------
    out : str or path
        The output folder or URL.
    names : list of str
        Each photo's file name.
    photos : iterable of ((width, height), bytes or None, list of Instance)
        For each name, the photo's size, its encoded file, and its objects. YOLO, labelme and CVAT need the file;
        in other formats, a file that is given is written to the folder `images`.
        An instance's `label` is its class, and its `id` is written as the attribute `track_id`.
    to, polygons, tolerance
        As for `label`.
    """
    folder, options, header = storage.location(out), OutputOptions(to, polygons, tolerance=tolerance), Header(OWNER)
    writer, summary, taken = formats.writers()[to], Summary(folder, "masks"), set[str]()
    stems = (unique_name(safe_name(posixpath.splitext(posixpath.basename(name))[0]), taken) for name in names)
    items = [Item(name, "", id=n, stem=stem) for n, (name, stem) in enumerate(zip(names, stems, strict=True), 1)]
    if choose_splits := getattr(writer, "choose_splits", None):
        choose_splits(items, summary.notes)

    def sources() -> Iterable[Source]:
        last = 0
        for key, (item, (size, data, instances)) in enumerate(zip(items, photos, strict=True)):
            annotations = [_annotation(header, each, n) for n, each in enumerate(instances, last + 1)]
            last, suffix = last + len(annotations), posixpath.splitext(item.name)[1].lower() or ".jpg"
            name = item.stem + suffix if data else item.name
            photo = LabelledPhoto(item, name, list(size), annotations, data=data, suffix=suffix)
            yield Source(key, None, partial(_prepare, photo, options))

    check_claim(folder, to, writer.OWNS, OWNER)
    with locked(folder), tempfile.TemporaryFile() as spool:
        writing = Writing(files := OutputFiles(folder, to, OWNER), header, options, spool)
        writing.write(sources())
        writing.add_to(summary)
    summary.cut, summary.copies = summary.masks, files.copies
    return summary
