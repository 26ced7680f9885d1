"""The typed records of a store, one class for each table."""

import hashlib
import json
import struct
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from isal import isal_zlib

from figureground.core.geometry import Box, bounding_box
from figureground.core.instance import Instance
from figureground.dataset.records import Item, Json, Shape
from figureground.dataset.storage import Signature
from figureground.images import Photo

SOURCE, DISCOVERED, ADDED = "source", "discovered", "added"  # Where an annotation comes from.
_EXTENT = struct.Struct("<4i")


def checksum(data: Any) -> str:
    """128 bits of the SHA-256 of a buffer."""
    return hashlib.sha256(data).hexdigest()[:32]


def to_json(value: Any) -> str:
    return json.dumps(value, default=vars, separators=(",", ":"))


def digest(*values: Any) -> str:
    """A checksum of JSON values and records."""
    return checksum(to_json(values).encode())


def pack_mask(instance: Instance) -> bytes:
    """The mask and any alpha, as far as their bounds."""
    covered = instance.mask if instance.alpha is None else instance.mask | (instance.alpha > 0)
    tight = bounding_box(covered) or Box(0, 0, 0, 0)
    planes = np.packbits(instance.mask[tight.slices]).tobytes()
    planes += b"" if instance.alpha is None else instance.alpha[tight.slices].tobytes()
    return _EXTENT.pack(*(tight.moved(*instance.extent[:2]) if tight.area else tight)) + isal_zlib.compress(planes, 1)


def unpack_mask(data: bytes) -> Instance:
    extent, planes = (
        Box(*_EXTENT.unpack_from(data)),
        np.frombuffer(isal_zlib.decompress(data[_EXTENT.size :]), np.uint8),
    )
    bits, alpha = np.split(planes, [-(-extent.area // 8)])
    mask = np.unpackbits(bits, count=extent.area).reshape(extent.shape).view(bool)
    return Instance(extent, mask, alpha.reshape(extent.shape) if alpha.size else None)


@dataclass
class Row:
    """A record with its key, which is never given to another."""

    TABLE: ClassVar[str]
    key: int

    @classmethod
    def from_json(cls, record: Json) -> Self:
        return cls(**record)


@dataclass
class Picture:
    """What a photo's file has shown at some time. Masks and edits belong to one picture.

    Attributes
    ----------
    size, orientation : upright, and the EXIF orientation that makes it so
    length : of the file in bytes. With the size, this is all that is known of a migrated job's missing photo.
    searched : whether its objects have been discovered
    """

    size: list[int] | None
    orientation: int = 1
    length: int | None = None
    file_checksum: str | None = None
    pixel_checksum: str | None = None
    searched: bool = False

    @classmethod
    def of(cls, data: bytes, photo: Photo) -> "Picture":
        pixels = checksum(np.ascontiguousarray(photo.pixels).data)
        return cls([photo.width, photo.height], photo.orientation, len(data), checksum(data), pixels)

    def is_same(self, seen: "Picture") -> bool:
        """A file that was only touched, or had its metadata edited, shows the same picture."""
        if self.file_checksum is None:
            return self.length in (None, seen.length) and self.size in (None, seen.size)
        same_pixels = (self.pixel_checksum, self.size) == (seen.pixel_checksum, seen.size)
        return self.file_checksum == seen.file_checksum or same_pixels


@dataclass
class PhotoRecord(Row):
    """A photo of the dataset. Its paths, and those in its item, are relative to the job's folder.

    Attributes
    ----------
    item : without its shapes
    path, base, guess : its latest `Match`
    present : whether the annotations still list it
    signature : of the file when it was last read; None if it could not be
    pictures, shown : all that its file has shown, and the index of the present one
    error : why it could not be read or cut the last time
    order : a checksum of its masks, and their indices from back to front
    """

    TABLE = "photos"
    item: Item
    position: int = 0
    path: str | None = None
    base: str | None = None
    guess: str | None = None
    present: bool = True
    signature: Signature | None = None
    pictures: list[Picture] = field(default_factory=list)
    shown: int | None = None
    error: str | None = None
    order: list[Any] | None = None

    @classmethod
    def from_json(cls, record: Json) -> Self:
        record.update(item=Item(**record["item"]), pictures=[Picture(**each) for each in record["pictures"]])
        return cls(**record)

    @property
    def picture(self) -> Picture | None:
        return None if self.shown is None else self.pictures[self.shown]

    @property
    def version(self) -> str:
        picture = self.picture
        return digest(self.key, self.item.name, self.shown, picture and picture.pixel_checksum)

    def index_of(self, seen: Picture) -> int | None:
        """Which of its pictures this is, if any."""
        known = sorted(enumerate(self.pictures), key=lambda pair: pair[1].file_checksum is None)
        return next((index for index, picture in known if picture.is_same(seen)), None)


@dataclass
class AnnotationRecord(Row):
    """An annotation. Its geometry never changes: a box that was moved in the source is another annotation.

    Attributes
    ----------
    space : what a source shape's coordinates refer to: its item's `size` and `relative`
    picture : the one that it was discovered or added on, in whose pixels its shape then is
    present : whether the annotations still list it
    """

    TABLE = "annotations"
    photo: int
    label: str
    shape: Shape
    position: int = 0
    origin: str = SOURCE
    space: list[Any] | None = None
    picture: int | None = None
    present: bool = True

    @classmethod
    def from_json(cls, record: Json) -> Self:
        record.update(shape=Shape(**record["shape"]))
        return cls(**record)


@dataclass
class ResultRecord(Row):
    """The machine's mask for an annotation. `mask` is a key of the masks' table; `made_by` one of `methods`."""

    TABLE = "results"
    photo: int
    annotation: int
    picture: int
    mask: str
    confidence: float
    outline_doubtful: bool
    made_by: str


@dataclass
class EditRecord(Row):
    """What a person changed in one annotation; None leaves a field as it was.

    Attributes
    ----------
    action : shared by the edits that were saved together, and are taken back together
    basis : the mask that an approval was given to
    """

    TABLE = "edits"
    photo: int
    annotation: int
    picture: int
    action: str
    time: float
    undone: bool = False
    added: bool | None = None
    mask: str | None = None
    confidence: float | None = None
    box: list[float] | None = None
    label: str | None = None
    approved: bool | None = None
    basis: str | None = None
    deleted: bool | None = None
    attributes: Json | None = None
    extra: Any = None
