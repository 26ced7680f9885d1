"""Which mask picture belongs to which photo."""

import re
from collections import defaultdict
from pathlib import Path

from figureground.dataset import storage
from figureground.images import is_photo_name

MASK_FOLDER = re.compile(r"masks?|gt|ground.?truth|annotations|alphas?|mattes?|instances|segmentationobject", re.I)
PHOTO_FOLDER = re.compile(r"images?|photos?|imgs?|jpegimages", re.I)
MASK_ENDING = re.compile(r"[._-](mask|gt|alpha|matte)$", re.I)


def _pictures(folder: Path) -> list[Path]:
    """Relative paths."""
    files = storage.files_under(root := storage.location(folder))
    return [Path(file).relative_to(root) for file in files if is_photo_name(file)]


def _key(path: Path) -> tuple[str, ...]:
    """A path without the parts that say whether it is a photo or a mask."""
    folders = (part for part in path.parent.parts if not (MASK_FOLDER.fullmatch(part) or PHOTO_FOLDER.fullmatch(part)))
    return *folders, MASK_ENDING.sub("", path.stem)


def _masks_among(files: list[Path]) -> set[Path]:
    """Those in a folder for masks or with a mask's ending; or else each PNG that has a JPEG of its name beside it."""
    named = {
        file for file in files if MASK_ENDING.search(file.stem) or any(map(MASK_FOLDER.fullmatch, file.parts[:-1]))
    }
    jpegs = {file.with_suffix("") for file in files if file.suffix.lower() in (".jpg", ".jpeg")}
    return named or {file for file in files if file.suffix.lower() == ".png" and file.with_suffix("") in jpegs}


def pair_masks(folder: Path, images: Path | None) -> tuple[list[tuple[str, list[Path], list[Path]]], int]:
    """For each name that a mask has, its photos and masks; and the number of photos without a mask.

    With `images`, the photos are there. There are no pairs unless some mask in `folder` has a photo.
    """
    files = _pictures(folder) if folder.is_dir() else []
    masks = _masks_among(files)
    photos = {folder / file: file for file in files if file not in masks}
    if images is not None and files and images.resolve() != folder.resolve():
        photos = {images / file: file for file in _pictures(images)} if images.is_dir() else {}
        known = {path.resolve() for path in photos}
        masks = masks or {file for file in files if (folder / file).resolve() not in known}
        known = {(folder / file).resolve() for file in masks}
        photos = {path: file for path, file in photos.items() if path.resolve() not in known}
    photos_of, masks_of = defaultdict(list), defaultdict(list)
    for path, file in photos.items():
        photos_of[_key(file)].append(path)
    for file in sorted(masks):
        masks_of[_key(file)].append(file)
    unmasked = len(photos_of.keys() - masks_of.keys())
    if unmasked == len(photos_of):
        return [], unmasked
    pairs = [(own[0].as_posix(), photos_of[key], [folder / file for file in own]) for key, own in masks_of.items()]
    return pairs, unmasked
