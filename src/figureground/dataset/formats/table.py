"""CSV with a row for each box. The header says how the boxes are measured."""

import posixpath
from typing import Any

from figureground.core.errors import InputError
from figureground.dataset.formats.cells import find_header, key_of, plain_number, rows_of
from figureground.dataset.formats.common import corners, split_of_folder, turned
from figureground.dataset.records import BOX, ROTATED, Dataset, Item, Shape, numbers, recorded_size

PATTERNS = ("*.csv", "*.tsv")
PHOTO = ("image", "filename", "file", "path", "imagepath", "imagename", "filepath", "photo", "img", "imageid")
LABEL = ("label", "class", "category", "classname", "labelname", "categoryname", "name", "categoryid", "classid")
CORNERS = (
    ("x0", "y0", "x1", "y1"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("x1", "y1", "x2", "y2"),
    ("left", "top", "right", "bottom"),
)
SIZED = (
    ("x", "y", "width", "height"),
    ("x", "y", "w", "h"),
    ("left", "top", "width", "height"),
    ("bboxx", "bboxy", "bboxwidth", "bboxheight"),
)
PHOTO_SIZE = (("imagewidth", "imageheight"), ("width", "height"))
MAX_SHARE = 2  # A detector's shares overshoot 1 a little, and no real boxes all lie in the first two pixels.


def _layout(keys: list[str]) -> tuple[str, ...] | None:
    return next((names for names in CORNERS + SIZED if set(names) <= set(keys)), None)


def _is_header(keys: list[str]) -> bool:
    return bool(_layout(keys) and set(PHOTO) & set(keys))


def recognises(where: str, parsed: Any) -> bool:
    return isinstance(parsed, str) and find_header(parsed, _is_header) is not None


def _mark_shares(items: list[Item]) -> int:
    """Mark the photos whose boxes are shares of their size, and count those boxes."""
    values = [[abs(value) for shape in item.shapes for value in shape.points] for item in items]
    has_pixels = any(value >= MAX_SHARE for own in values for value in own)
    for item, own in zip(items, values, strict=True):
        # Among boxes in pixels, 0,0,1,1 is one pixel, which some datasets use for "nothing here".
        item.relative = 0 < max(own, default=0) < MAX_SHARE and (not has_pixels or any(value % 1 for value in own))
    return sum(len(item.shapes) for item in items if item.relative)


def read(dataset: Dataset, where: str, parsed: str) -> None:
    if (header := find_header(parsed, _is_header)) is None:
        raise InputError("no header names a photo and a box, as in image,x0,y0,x1,y1 or image,x,y,width,height")
    above, separator = header
    rows = rows_of(parsed, separator, above)
    headings = next(rows)[1]
    keys = [key_of(heading) for heading in headings]
    if (layout := _layout(keys)) is None or any(keys.count(key) > 1 for key in layout):
        raise InputError("the header must name each of the box's four columns once")
    photo, label = (next((key for key in names if key in keys), "") for names in (PHOTO, LABEL))
    sizes = next((names for names in PHOTO_SIZE if set(names) <= set(keys) - set(layout)), ())
    understood = {photo, label, "split", "iscrowd", *layout, *sizes}
    folder = posixpath.dirname(where)
    items: dict[tuple[str, str | None], Item] = {}
    for line, row in rows:
        if row == headings:
            continue
        try:
            if any(row[len(keys) :]):
                raise InputError("it has more cells than the header")
            cells = dict.fromkeys(keys, "") | dict(zip(keys, row, strict=False))
            if not cells[photo]:
                raise InputError("it names no photo")
            size = recorded_size(*(plain_number(cells[key], separator) for key in sizes)) if sizes else None
            split = cells.get("split") or split_of_folder(folder)
            item = items.setdefault((cells[photo], split), Item(cells[photo], folder, size, split=split))
            if size and size != (item.size or size):
                raise InputError(f"an earlier row gives {item.name} another size")
            item.size = item.size or size
            if not any(cells[key] for key in layout):
                continue
            x0, y0, x1, y1 = numbers(plain_number(cells[key], separator) for key in layout)
            box = [x0, y0, x1, y1] if layout in CORNERS else [x0, y0, x0 + x1, y0 + y1]
            extra = {
                name: cell
                for name, key, cell in zip(headings, keys, row, strict=False)
                if key not in understood and cell
            }
            shape = Shape(dataset.header.category(cells.get(label) or "object"), BOX, box, attributes=extra)
            shape.crowd = cells.get("iscrowd", "").lower() in ("1", "1.0", "true", "yes")
            if (
                degrees := numbers([plain_number(cells.get("rotation") or cells.get("angle") or "0", separator), 0])[0]
                % 360
            ):
                shape.kind, shape.points = (
                    ROTATED,
                    turned(corners(*box), degrees, ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2)),
                )
            item.shapes.append(shape)
        except ValueError as error:
            raise InputError(f"line {line}: {error}") from error
    dataset.notes["boxes read as shares of the photo's size"] += _mark_shares(list(items.values()))
    dataset.items += items.values()
