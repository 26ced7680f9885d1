"""A photo as named layers over its background."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from figureground import images
from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError
from figureground.core.files import PathLike, check_not_input, write_atomically
from figureground.core.geometry import parse_box
from figureground.core.instance import label_image
from figureground.core.parallel import parallel_map
from figureground.cutting import Cut, cut_many, open_session
from figureground.cutting.detections import BoxesLike
from figureground.discovery import objects
from figureground.images import ImageLike, Photo
from figureground.images.drawing import contact_sheet
from figureground.stacking.depth_order import stack_order
from figureground.stacking.ora import write_ora
from figureground.stacking.psd import write_psd
from figureground.stacking.rasters import Raster, background_raster, object_raster

SUFFIXES = (".ora", ".psd", ".png", ".tif", ".tiff")


@dataclass(frozen=True)
class Layer:
    """One object of a `Scene`: its `name` and its `cut`."""

    name: str
    cut: Cut


def scene_format(path: PathLike) -> str:
    """The suffix of a file name, if a scene can be saved under it."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise InputError(
            f"cannot write {Path(path).name}: layers are saved as .ora or .psd, or as labels in .png or .tif"
        )
    return suffix


@dataclass(frozen=True, eq=False)
class Scene:
    """Objects of one photo, stacked.

    Attributes
    ----------
    layers : list of Layer
        One for each box, in the order given.
    order : list of int
        Indices into `layers`, from back to front.
    """

    photo: Photo
    layers: Sequence[Layer]
    order: Sequence[int]

    @cached_property
    def labels(self) -> Array:
        """A label image, in which layer i is i + 1 and each contested pixel goes to the object in front."""
        return label_image([layer.cut.instance for layer in self.layers], self.order, self.photo.frame)

    def _rasters(self, keep_background: bool) -> list[Raster]:
        """The background, and then each object from back to front."""
        labels, depths = self.labels, np.zeros(len(self.layers) + 1, np.int32)
        depths[np.array(self.order, int) + 1] = np.arange(len(self.order)) + 1

        def raster(index: int) -> Raster:
            layer, label = self.layers[index], index + 1
            return object_raster(layer.name, self.photo, layer.cut.matted, labels, label, depths > depths[label])

        rasters = list(parallel_map(raster, self.order))
        erased = [] if keep_background else [layer.cut.matted for layer in self.layers]
        return [background_raster(self.photo, rasters, erased), *rasters]

    def _parts(self, suffix: str, keep_background: bool) -> Iterable[bytes]:
        if suffix == ".ora":
            return write_ora(self.photo, self._rasters(keep_background), clean=not keep_background)
        if suffix == ".psd":
            return write_psd(self.photo, self._rasters(keep_background))
        labels = self.labels.astype(np.min_scalar_type(len(self.layers)))
        return [images.encode(labels, images.format_of(f"labels{suffix}"), resolution=self.photo.resolution)]

    def to_bytes(self, suffix: str, *, keep_background: bool = False) -> bytes:
        """The file that `save` writes for a suffix, such as ".ora"."""
        return b"".join(self._parts(scene_format(f"scene.{suffix}"), keep_background))

    def save(self, path: PathLike, *, keep_background: bool = False) -> Path:
        """Write OpenRaster (.ora), Photoshop (.psd), or the label image (.png or .tif).

        Parameters
        ----------
        keep_background : bool
            Make the background layer the whole photo. By default it is filled in behind the objects.
        """
        check_not_input(path, [self.photo.path])
        return write_atomically(path, self._parts(scene_format(path), keep_background))

    def plot(self) -> RGB:
        """The layers side by side, from back to front."""
        panels = [(self.layers[index].name, self.layers[index].cut.thumbnail()) for index in self.order]
        return contact_sheet(panels or [("nothing was found", np.full((1, 1, 3), 255, np.uint8))])

    def __repr__(self) -> str:
        return f"<Scene, back to front: {', '.join(self.layers[index].name for index in self.order)}>"

    def _repr_png_(self) -> bytes:
        return images.encode(self.plot())


def layers(
    image: ImageLike,
    boxes: BoxesLike | None = None,
    *,
    names: Sequence[str] | None = None,
    method: str | None = None,
    quality: str = "fine",
    model: PathLike | None = None,
) -> Scene:
    """Cut objects from a photo, and stack them by which is in front.

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image, array or Photo
        The photo.
    boxes : list of (x0, y0, x1, y1), or a detector's results, optional
        One round each object. Without them, every object that `objects` finds.
    names : list of str, optional
        One for each box. By default a detector's classes, or "Object 1", "Object 2" and so on.
    method, quality, model
        As for `cut`. With a method that uses no weights, the depth order uses none either, and boxes are needed.
    """
    photo = images.open(image)
    if boxes is None:
        if names:
            raise InputError("names go with boxes")
        if not open_session(photo, method=method, quality=quality, model=model).segmenter.specs:
            raise InputError(f"the {method} method uses no weights, but finding objects does; give boxes")
        cuts = objects(photo, method=method, quality=quality, model=model)
    else:
        for box in boxes if isinstance(boxes, list | tuple) else []:
            if isinstance(box, str | list | tuple):  # A box that a person typed is refused if it is empty.
                parse_box(box, photo.frame)
        if not (cuts := cut_many(photo, boxes, method=method, quality=quality, model=model, select="one")):
            raise InputError("layers needs at least one box; to find every object, give none")
    names = names or [cut.instance.label or f"Object {number}" for number, cut in enumerate(cuts, 1)]
    if isinstance(names, str) or len(names) != len(cuts):
        raise InputError(f"give one name for each of the {len(cuts)} boxes")
    learned = any(cut.session.segmenter.specs for cut in cuts)
    order = stack_order(photo, [cut.instance for cut in cuts], learned=learned)
    return Scene(photo, list(map(Layer, map(str, names), cuts)), order)
