"""Which boxes `figureground cut` takes from which photos, and the names of their outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from figureground import images
from figureground.core.errors import InputError
from figureground.core.files import identity
from figureground.core.geometry import BoxLike
from figureground.core.text import unique_name

KINDS = {"output": "cutout", "mask": "mask", "overlay": "overlay", "hypotheses": "hypotheses", "explain": "explained"}


@dataclass(frozen=True)
class Order:
    """One box of a photo, and the file to write for each kind of output. `relative` boxes are shares of its size."""

    box: BoxLike | None
    targets: dict[str, Path]
    relative: bool = False


def find_photos(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the photos in the folders named, apart from this command's own outputs."""
    found: list[Path] = []
    for path in paths:
        inside = sorted(path.iterdir()) if path.is_dir() else []
        own = tuple(f"-{word}" for word in KINDS.values())
        photos = [p for p in inside if images.is_photo_name(p.name) and p.is_file() and not p.stem.endswith(own)]
        if path.is_dir() and not photos:
            raise InputError(f"{path} holds no photos")
        found += photos or [path]
    return list(dict.fromkeys(found))


def boxes_from(table: Path, photos: list[Path]) -> tuple[dict[Path, list[BoxLike | None]], bool]:
    """Each photo's rows. A row names a photo by the end of its path."""
    from figureground.dataset.reading import read_dataset
    from figureground.dataset.storage import location

    dataset = read_dataset(location(table))
    if dataset.head.format != "csv":
        raise InputError(f"--boxes takes a CSV file; for {dataset.head.format} annotations use figureground label")
    endings: dict[str, list[Path]] = {}
    for photo in photos:
        parts = photo.absolute().as_posix().split("/")
        for start in range(len(parts)):
            endings.setdefault("/".join(parts[start:]), []).append(photo)
    boxes: dict[Path, list[BoxLike | None]] = {photo: [] for photo in photos}
    for item in dataset.items:
        matches = next((endings[name] for name in item.lookups if name in endings), [])
        if len(matches) > 1:
            raise InputError(f"{table}: {item.name} could be {matches[0]} or {matches[1]}; give more of its path")
        for photo in matches:
            boxes[photo] += [
                [*(f(shape.points[axis::2]) for f in (min, max) for axis in (0, 1))] for shape in item.shapes
            ]
    return boxes, dataset.items[0].relative


def plan(
    boxes: dict[Path, list[BoxLike | None]], places: dict[str, Path | None], *, suffix: str, batch: bool, relative: bool
) -> dict[Path, list[Order]]:
    """Name every output. A place is a file for a single cut, a folder otherwise, or None for beside the photo."""
    taken: set[str] = set()

    def target(kind: str, place: Path | None, photo: Path, stem: str) -> Path:
        if place and not place.is_dir() and place.suffix and (images.is_photo_name(place.name) or not batch):
            if batch:
                raise InputError(f"there are several cuts, so --{kind} must name a folder, not {place}")
            images.format_of(place)
            return place
        return (place or photo.parent) / f"{stem}-{KINDS[kind]}.{suffix if kind == 'output' else 'png'}"

    orders: dict[Path, list[Order]] = {}
    for photo, own in boxes.items():
        stems = [unique_name(photo.stem + f"-{number}" * (len(own) > 1), taken) for number in range(1, len(own) + 1)]
        orders[photo] = [
            Order(box, {kind: target(kind, place, photo, stem) for kind, place in places.items()}, relative)
            for box, stem in zip(own, stems, strict=True)
        ]
    return orders


def check_targets(orders: dict[Path, list[Order]], inputs: list[Path]) -> None:
    """Refuse, before anything is written, outputs that are inputs or that share a name."""
    protected, seen = {identity(path) for path in inputs} - {None}, set()
    for target in (path for own in orders.values() for order in own for path in order.targets.values()):
        if identity(target) in protected:
            raise InputError(f"{target} is an input; choose another name for the output")
        if (resolved := target.resolve()) in seen:
            raise InputError(f"two outputs are both named {target}")
        seen.add(resolved)
