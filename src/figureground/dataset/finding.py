"""Which photo a record means. No other module decides that.

A record is matched exactly where its name, taken from a usual folder, is a file. Otherwise a looser match is
accepted if it is the only one and nothing speaks against it, and is reported.
"""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from urllib.parse import unquote

from figureground.dataset import storage
from figureground.dataset.records import Item
from figureground.images import is_photo_name

PHOTO_FOLDERS = ("images", "JPEGImages", "../images", "../JPEGImages")  # From the annotation file's own.
CANDIDATES_NAMED = 4
_SPLIT = re.compile(r"(?:^|[_-])((train|val|test)(?:ing|id|idation)?\d*)(?:_data)?$", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Label Studio puts this before the name of an uploaded file.


@dataclass(frozen=True)
class Match:
    """The file that a record means, or why there is none.

    Attributes
    ----------
    base : the folder from which its name leads to it
    guess : how it was matched, unless that was exact
    """

    path: str | None = None
    base: str | None = None
    guess: str | None = None
    error: str | None = None


def split_named(name: str) -> str | None:
    """The split that a file or folder is named after, as in `instances_val2017` or `obj_train_data`."""
    return found[1] if (found := _SPLIT.search(name)) else None


def split_role(split: str | None) -> str | None:
    """Which of train, val and test a split is, however it is spelt; None for any other."""
    return found[2].lower() if (found := _SPLIT.search(split or "")) else None


def folded(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def _as_uploaded(name: str) -> str:
    """A file name as Label Studio stores it, which is by Django's `get_valid_filename`."""
    return re.sub(r"[^-\w.]", "", folded(name).strip().replace(" ", "_"))


def _stem(name: str) -> str:
    return posixpath.splitext(re.split(r"[\\/]", name)[-1])[0]


def _parts(name: str) -> list[str]:
    return [folded(part) for part in re.split(r"[\\/]+", name) if part not in ("", ".", "..")]


def _is_foreign(item: Item) -> bool:
    return item.foreign or bool(re.match(r"[\\/]|[A-Za-z]:[\\/]|\w+://|\.\.", item.name))


def _one_of(matches: Iterable[Match]) -> Match | None:
    """The only file among the matches, an error that names several, or None."""
    files = {match.path: match for match in reversed(list(matches))}
    if len(files) < 2:
        return next(iter(files.values()), None)
    named = " or ".join(sorted(map(str, files))[:CANDIDATES_NAMED])
    more = f" or {len(files) - CANDIDATES_NAMED:,} more" * (len(files) > CANDIDATES_NAMED)
    return Match(error=f"it could be {named}{more}; give more of its path")


class _Search:
    """One search for the photos of a dataset. Each folder is listed once."""

    def __init__(self, items: Sequence[Item], images: str | None, photos: Sequence[str] | None) -> None:
        self.items, self.images, self.photos = items, images, photos
        self.names_in = cache(lambda folder: frozenset(storage.names_in(folder)))
        self.stems_in, self.tiers, self.index = cache(self._stems_in), cache(self._tiers), cache(self._index)
        self.sidecars = {(item.folder, item.sidecar) for item in items}

    def _stems_in(self, folder: str) -> dict[str, list[str]]:
        stems = defaultdict(list)
        for name in filter(is_photo_name, self.names_in(folder)):
            stems[_stem(name)].append(name)
        return stems

    def _tiers(self, folder: str, split: str | None) -> list[list[str]]:
        """The folders to look in. A file in an earlier group is preferred; two in one group are ambiguous."""
        usual = [[self.images]] if self.images else [[folder], [storage.join(folder, each) for each in PHOTO_FOLDERS]]
        groups = [usual] if self.images else [usual, [[storage.join(folder, "..")]]]
        inner = [split, "."] if split else ["."]
        return [[storage.join(base, name) for base in tier] for group in groups for name in inner for tier in group]

    def _index(self, folder: str) -> dict[str, list[Match]]:
        """The photos that a looser match may choose from, by each loose form of their name."""
        if self.photos is not None:
            found = {photo: posixpath.dirname(photo) for photo in self.photos}
        else:
            bases = [self.images] if self.images else [storage.join(folder, each) for each in (".", *PHOTO_FOLDERS)]
            found = {file: base for base in bases for file in storage.files_under(base)}
            for base in [] if self.images else [storage.join(folder, "..")]:
                found |= {storage.join(base, name): base for name in self.names_in(base)}
        index = defaultdict(list)
        for path, base in found.items():
            if is_photo_name(name := posixpath.basename(path)):
                for key in (folded(name), f"{folded(_stem(name))}.*", f"upload/{_as_uploaded(name)}"):
                    index[key].append(Match(path, base))
        return index

    def _files_named(self, base: str, name: str) -> list[Match]:
        folder, last = posixpath.split(storage.join(base, name))
        if folder.startswith(("http://", "https://")):  # A web server need not list its folders.
            names = [last] if storage.signature(f"{folder}/{last}") else []
        elif last in self.names_in(folder):
            names = [last]
        else:
            names = [] if is_photo_name(last) else self.stems_in(folder).get(last.removesuffix(".*"), [])
        return [Match(storage.join(folder, each), base) for each in names]

    def _exactly(self, item: Item, name: str) -> Match | None:
        # An absolute name is a local path, and `images` overrules it. A URL in a file is never followed.
        if storage.is_remote(name) or (name.startswith("/") and (self.images or storage.is_remote(item.folder))):
            return None
        for tier in self.tiers(item.folder, item.split_folder if item.split else None):
            for spelling in dict.fromkeys([name, name.replace("\\", "/")]):
                if match := _one_of(each for base in tier for each in self._files_named(base, spelling)):
                    return match
        return None

    def has_sidecar(self, item: Item) -> bool:
        """Whether an annotation file is named like the photo that a record names."""
        return (item.folder, _stem(item.name)) in self.sidecars

    def exact(self, item: Item) -> Match | None:
        """By the recorded name; or by the annotation file's own, since the two are often renamed together."""
        recorded = self._exactly(item, item.name)
        stem = _stem(item.name)
        if item.sidecar is None or (recorded and stem == item.sidecar):
            return recorded
        own = self._exactly(item, f"{item.sidecar}.*")
        if recorded and stem != item.sidecar and self.has_sidecar(item):
            return _as_guess(own, "named like its annotation file") or Match(
                error=f"no photo is named like its annotation file, {item.sidecar}, and this one has its own"
            )
        if recorded and own:
            return _one_of([recorded, own]) if recorded.path and own.path else Match(error=recorded.error or own.error)
        return recorded or _as_guess(own, "named like its annotation file")

    def loose(self, item: Item) -> tuple[Match, bool]:
        """By the end of its path, in any case and Unicode form; and whether some of its folders went unmatched."""
        index = self.index("" if self.images or self.photos is not None else item.folder)
        parts = _parts(item.name) or [""]
        name, uploaded = parts[-1], _UPLOAD_PREFIX.sub("", parts[-1])
        keys = [name, folded(unquote(name)), *[f"upload/{_as_uploaded(uploaded)}"] * (uploaded != name)]
        keys += [f"{name}.*"] * (not is_photo_name(name)) + [f"{folded(item.sidecar or '')}.*"] * bool(item.sidecar)
        if item.sidecar and _stem(item.name) != item.sidecar and self.has_sidecar(item):
            keys = keys[-1:]
        role = split_role(item.split) or next(filter(None, map(split_role, parts[-2:-4:-1])), None)
        scored = []
        for match in next((index[key] for key in keys if key in index), []):
            folders, inner = _parts(str(match.path))[-2::-1], storage.relative(str(match.path), str(match.base))
            common = sum(takewhile(bool, map(str.__eq__, parts[-2::-1], folders)))
            found_role = next(filter(None, map(split_role, folders[: inner.count("/") + 1])), None)
            # The shorter of the two paths must be the end of the longer, and they must not be of different splits.
            is_end = common >= min(len(parts) - 1, inner.count("/")) or (item.foreign or uploaded != name)
            if is_end and not (role and found_role and role != found_role):
                scored.append(((common, bool(role and found_role)), match))
        best = max((score for score, _ in scored), default=(0, False))
        match = _one_of(match for score, match in scored if score == best) or self.not_found(item)
        how = "by the end of its path" if _parts(match.path or "")[-1:] == [name] else "by a similar name"
        return _as_guess(match, how) or match, best[0] < len(parts) - 1

    def not_found(self, item: Item) -> Match:
        if self.photos is not None:
            return Match(error="it is not among the photos given")
        where = f" in {self.images}" if self.images else "; name its folder with --images"
        return Match(error=f"the photo was not found{where}")

    def among_photos(self, matches: list[Match | None]) -> list[Match | None]:
        """Exact matches as they apply to a list of photos, of which each folder stands for `images`."""
        given, by_name = set(self.photos or []), self.index("")
        by_identity = {storage.location(photo): photo for photo in given}

        def among(item: Item, match: Match | None) -> Match | None:
            if match and match.path and (photo := by_identity.get(storage.location(match.path))):
                return Match(photo, match.base, match.guess)
            if match and match.path and len(_parts(item.name)) > 1:
                return self.not_found(item)  # Its folders say that it means the other file.
            same = [each for each in by_name.get(folded(item.name), []) if str(each.path).endswith(f"/{item.name}")]
            return same[0] if len(same) == 1 and not (item.split or item.sidecar) else None

        return [among(item, match) for item, match in zip(self.items, matches, strict=True)]

    def all(self) -> list[Match]:
        exact = [Match(error=item.error) if item.error else self.exact(item) for item in self.items]
        exact = _marking_strays(self.items, exact) if self.photos is None else self.among_photos(exact)
        outcomes = [
            (match, False) if match else self.loose(item) for item, match in zip(self.items, exact, strict=True)
        ]
        # Where some records' folders are found as written, a namesake in another folder is another photo.
        folders_hold = any(
            match.path and not partial and len(_parts(item.name)) > 1 and not _is_foreign(item)
            for item, (match, partial) in zip(self.items, outcomes, strict=True)
        )
        matches = []
        for item, (match, partial) in zip(self.items, outcomes, strict=True):
            if match.path and partial and not _is_foreign(item) and (folders_hold or self.has_own_folder(item)):
                match = Match(error=f"the photo was not found; {match.path} has its name, but not its folder")
            matches.append(match)
        return _without_contested_guesses(self.items, matches, [bool(match) for match in exact])

    def has_own_folder(self, item: Item) -> bool:
        """Whether the folder that a record names is there, so that only its photo is gone."""
        folder = posixpath.dirname(item.name.replace("\\", "/"))
        return any(
            storage.is_folder(storage.join(base, folder)) for tier in self.tiers(item.folder, None) for base in tier
        )


def _as_guess(match: Match | None, how: str) -> Match | None:
    return Match(match.path, match.base, how) if match and match.path else match


def _marking_strays(items: Sequence[Item], matches: list[Match | None]) -> list[Match | None]:
    """A photo that lies in another of the usual folders than most of its split may only be a namesake."""
    bases: dict[tuple[str, str | None], Counter[str | None]] = defaultdict(Counter)
    for item, match in zip(items, matches, strict=True):
        if match and match.path:
            bases[item.folder, item.split][match.base] += 1
    usual = {group: counts.most_common(1)[0][0] for group, counts in bases.items()}
    return [
        _as_guess(match, "though other photos lie elsewhere")
        if match and match.path and match.base != usual[item.folder, item.split]
        else match
        for item, match in zip(items, matches, strict=True)
    ]


def _without_contested_guesses(items: Sequence[Item], matches: list[Match], sure: list[bool]) -> list[Match]:
    """A file that records of different names or splits lead to is no guess for any of them."""
    claims: dict[str | None, dict[tuple[str, ...], str]] = defaultdict(dict)
    guessed = {match.path for match, is_sure in zip(matches, sure, strict=True) if not is_sure} - {None}
    for item, match in zip(items, matches, strict=True):
        if match.path in guessed:
            claims[match.path][_claim(item, match)] = item.name
    results = []
    for item, match, is_sure in zip(items, matches, sure, strict=True):
        if not is_sure and len(rivals := claims[match.path]) > 1:
            rival = next(name for claim, name in rivals.items() if claim != _claim(item, match))
            match = Match(error=f"the photo was not found; {match.path} has its name, but may be that of {rival}")
        results.append(match)
    return results


def _claim(item: Item, match: Match) -> tuple[str, ...]:
    """What a record says of its photo. A name that is the end of the file's own path says nothing else."""
    parts = _parts(item.name)
    return (item.split or "", *([] if _parts(str(match.path))[-len(parts) :] == parts else parts))


def find_photos(items: Sequence[Item], images: str | None = None, photos: Sequence[str] | None = None) -> list[Match]:
    """The photo of each item: near its annotation file, or in the folder `images`, or among the files `photos`."""
    return _Search(items, images, photos).all()
