"""Reading a dataset's photos with their annotations, without a job."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from figureground import images as pictures
from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.files import PathLike
from figureground.core.instance import label_image
from figureground.dataset import storage
from figureground.dataset.finding import find_photos
from figureground.dataset.placing import Placement
from figureground.dataset.reading import PHOTOS, photo_bytes, read_dataset
from figureground.dataset.records import MASK, Annotation, Header, Item
from figureground.images import Photo


@dataclass(frozen=True)
class AnnotatedPhoto:
    """One photo's record in a dataset, and the file that it means.

    Attributes
    ----------
    name : str
        As the annotations give it.
    path : str or None
        The absolute path or URL of its file.
    index : int or None
        The place of that file among the `photos` that were given.
    error : str or None
        Why there is no file.
    guess : str or None
        How the file was matched, unless that was exact.
    """

    name: str
    path: str | None
    index: int | None
    error: str | None
    guess: str | None
    item: Item = field(repr=False)
    header: Header = field(repr=False)

    @property
    def count(self) -> int:
        """The number of its annotations."""
        return len(self.item.shapes)

    def open(self) -> Photo:
        """Decode the photo."""
        if self.error:
            raise InputError(self.error)
        if self.path and not (storage.is_remote(self.path) or self.item.embedded):
            return pictures.open(self.path)
        return pictures.open(photo_bytes(self.item, self.item.embedded or self.path, self.header.format))

    def annotations(self, photo: Photo) -> list[Annotation]:
        """Its annotations in the pixels of the opened photo, with the masks that they have.

        Raises
        ------
        InputError
            If they were made on a photo of other proportions.
        """
        placement, header = Placement.of(self.item, photo.frame[2:], photo.orientation), self.header
        return [placement.annotation(shape, header.name_of(shape), header.format) for shape in self.item.shapes]


def _place(photo: PathLike) -> str:
    """A file's location, but for a link in its last name, which is the name that records know it by."""
    folder, name = posixpath.split(os.fspath(photo).replace(os.sep, "/"))
    return storage.join(storage.location(folder or "."), f"./{name}")


def read_annotations(
    annotations: PathLike, *, images: PathLike | None = None, photos: Sequence[PathLike] | None = None
) -> list[AnnotatedPhoto]:
    """Read a dataset and find its photos, exactly as `label` does. No photo is decoded.

    Parameters
    ----------
    annotations, images : str or path
        As for `label`.
    photos : list of paths, optional
        Match the records among these files alone.
    """
    dataset = read_dataset(storage.location(annotations), None if images is None else storage.location(images))
    if dataset.header.format == PHOTOS:
        raise InputError(f"{os.fspath(annotations)} holds photos, but no annotations")
    indices = {_place(photo): index for index, photo in enumerate(photos or [])}
    matches = find_photos(dataset.items, dataset.images, None if photos is None else list(indices))
    return [
        AnnotatedPhoto(item.name, match.path, indices.get(match.path or ""), error, guess, item, dataset.header)
        for item, match in zip(dataset.items, matches, strict=True)
        for error in [None if item.embedded and photos is None else match.error]
        for guess in [match.guess and f"taken to be {match.path}, {match.guess}"]
    ]


def read_labels(annotations: PathLike, *, images: PathLike | None = None) -> Iterator[tuple[Photo, Array]]:
    """Each photo of a dataset with a label image of its polygons and masks, in which a later one covers an earlier.

    It reads every format that `label` does, MIT LabelMe XML among them.
    """
    records = read_annotations(annotations, images=images)
    if not any(shape.kind == MASK or shape.rings for record in records for shape in record.item.shapes):
        raise InputError(f"{annotations} holds no polygons or masks; figureground.label makes masks from boxes")

    def labelled(record: AnnotatedPhoto) -> tuple[Photo, Array]:
        try:
            photo = record.open()
            instances = [each.instance for each in record.annotations(photo) if each.instance]
        except InputError as error:
            raise InputError(f"{record.name}: {error}") from error
        return photo, label_image(instances, range(len(instances)), photo.frame)

    return map(labelled, records)
