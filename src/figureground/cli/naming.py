"""The names that `figureground cut` gives its outputs.

Each such file carries a stamp, which says from what it was made. So a later run can tell what is done from what is in
the way, with no record beside the files that could be lost or go stale.
"""

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from figureground import images
from figureground.core.errors import InputError
from figureground.core.files import identity
from figureground.core.text import shortened

KINDS = {"output": "cutout", "mask": "mask", "overlay": "overlay", "hypotheses": "hypotheses", "explain": "explained"}
TAG_LENGTH = 6


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


class Stamp(NamedTuple):
    """Digests of the `photo` and of the `recipe` (the photo, the box and the options), and the cut's `facts`."""

    photo: str
    recipe: str
    facts: dict[str, Any]

    def comment(self) -> str:
        return json.dumps({"figureground": self._asdict()}, separators=(",", ":"))


def read_stamp(path: Path) -> Stamp | None:
    try:
        return Stamp(**json.loads(images.read_comment(path))["figureground"]) if path.is_file() else None
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


@dataclass
class Target:
    """A file to write. A name that the user gave has no `recipe`, and is always written.

    Attributes
    ----------
    done : the stamp of the file, if it is already as it should be
    """

    path: Path
    recipe: str | None = None
    done: Stamp | None = None


@dataclass
class Request:
    """One box of a photo, and the file for each kind of output.

    Attributes
    ----------
    recipes : for each kind, a digest of all that its picture depends on
    in_the_way : the file that has the usual name, if another name had to be taken
    """

    photo: Path
    photo_key: str
    stem: str
    recipes: dict[str, str]
    targets: dict[str, Target] = field(default_factory=dict)
    in_the_way: Path | None = None

    @property
    def done(self) -> bool:
        return all(target.done for target in self.targets.values())

    def stems(self) -> Iterator[str]:
        """The usual stem, then one for this photo, then one for these options. Other photos have no say in them."""
        tags = self.photo_key[:TAG_LENGTH], digest(*self.recipes.values())[:TAG_LENGTH]
        yield from (self.stem, *(f"{self.stem}-{tag}" for tag in tags))
        yield from (f"{self.stem}-{tags[1]}-{number}" for number in count(2))


def stem_of(photo: Path, number: int | None) -> str:
    return shortened(photo.stem) + ("" if number is None else f"-{number}")


def is_file_name(place: Path | None, kind: str, batch: bool) -> bool:
    """Whether an output option names a file, and not a folder."""
    if not (place and not place.is_dir() and place.suffix and (images.is_photo_name(place.name) or not batch)):
        return False
    if batch:
        raise InputError(f"there are several cuts, so --{kind} must name a folder, not {place}")
    images.format_of(place)
    return True


class Names:
    """Hands out the files of one command, no two alike even where case is ignored, and none of them an input."""

    def __init__(self, inputs: Iterable[Path], overwrite: bool) -> None:
        self.inputs, self.overwrite = {identity(path) for path in inputs} - {None}, overwrite
        self._claimed: set[str] = set()

    @staticmethod
    def _key(path: Path) -> str:
        return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()

    def claim(self, path: Path) -> Target:
        """Reserve a name that the user gave."""
        if identity(path) in self.inputs:
            raise InputError(f"{path} is an input; choose another name for the output")
        if self._key(path) in self._claimed:
            raise InputError(f"two outputs are both named {path}")
        self._claimed.add(self._key(path))
        return Target(path)

    def _usable(self, target: Target, request: Request, photos: set[str]) -> bool:
        """Whether a file may be written or is done. With `overwrite`, the outputs of other `photos` still stay."""
        if self._key(target.path) in self._claimed:
            return False
        if not os.path.lexists(target.path):
            return True
        stamp = read_stamp(target.path)
        if not self.overwrite:
            target.done = stamp if stamp and stamp.recipe == target.recipe else None
            return bool(target.done)
        anothers = stamp is not None and stamp.photo != request.photo_key and str(stamp.photo) in photos
        return not (anothers or target.path.is_dir() or identity(target.path) in self.inputs)

    def derive(self, request: Request, folders: dict[str, Path], suffix: str, photos: set[str]) -> None:
        """Name a request's outputs: as in an earlier run if there was one, or else by the first stem that is usable."""
        choices: list[tuple[bool, dict[str, Target]]] = []
        for tried, stem in enumerate(request.stems(), 1):
            targets = {
                kind: Target(
                    folder / f"{stem}-{KINDS[kind]}.{suffix if kind == 'output' else 'png'}", request.recipes[kind]
                )
                for kind, folder in folders.items()
            }
            if blocked := [each.path for each in targets.values() if not self._usable(each, request, photos)]:
                request.in_the_way = request.in_the_way or (blocked[0] if tried == 1 else None)
            else:
                stamps = (read_stamp(each.path) for each in targets.values())
                choices.append((any(stamp and stamp.photo == request.photo_key for stamp in stamps), targets))
            if choices and tried >= 3:
                break
        chosen = max(choices, key=lambda choice: choice[0])[1]
        self._claimed.update(self._key(target.path) for target in chosen.values())
        request.targets |= chosen
