"""A photo as named layers over its background."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from figureground import images
from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError
from figureground.core.files import PathLike, write_atomically
from figureground.core.geometry import BoxLike
from figureground.core.instance import label_image
from figureground.core.parallel import parallel_map
from figureground.cutting import Cut, cut_many
from figureground.images import ImageLike, Photo
from figureground.images.photo import in_depth_of, set_opacity, strips
from figureground.stacking.depth_order import stack_order
from figureground.stacking.ora import write_ora
from figureground.stacking.psd import write_psd
from figureground.stacking.sheets import Sheet

SUFFIXES = (".ora", ".psd", ".png", ".tif", ".tiff")


@dataclass(frozen=True)
class Layer:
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
    layers : one for each box, in the order given
    order : indices into `layers`, from back to front
    labels : a label image, in which layer i is i + 1 and each contested pixel goes to the object in front
    """

    photo: Photo
    layers: Sequence[Layer]
    order: Sequence[int]

    @cached_property
    def labels(self) -> Array:
        return label_image([layer.cut.instance for layer in self.layers], self.order, self.photo.frame)

    def sheets(self) -> list[Sheet]:
        """The whole photo, then each object, in the photo's own colours and depth. Flattened, they give the photo."""
        photo = self.photo
        whole: Array = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2RGBA)
        if photo.opacity is not None:
            whole[..., 3] = photo.opacity
        place = np.zeros(len(self.layers) + 1, np.int32)
        place[np.array(self.order, int) + 1] = np.arange(len(self.order)) + 1
        labels, background = self.labels, whole if photo.opacity is None else whole.copy()

        def sheet(index: int) -> Sheet:
            cut = self.layers[index].cut
            rgba, owner = whole[cut.box.slices].copy(), labels[cut.box.slices]
            soft, hides = in_depth_of(whole, cut.box_alpha), place > place[index + 1]
            opacity = np.vstack([soft[rows] * ~hides.take(owner[rows]) for rows in strips(owner.shape)])
            if photo.opacity is not None:
                # Where the photo is itself translucent, two layers would add up, so one alone takes the pixel.
                sheer, own = rgba[..., 3] < np.iinfo(rgba.dtype).max, owner == index + 1
                opacity = np.where(sheer, rgba[..., 3] * own, opacity)
                background[cut.box.slices][sheer & own] = 0
            return Sheet(self.layers[index].name, cut.box, set_opacity(rgba, opacity))

        sheets = list(parallel_map(sheet, self.order))
        return [Sheet("Background", photo.frame, background, flattened=whole), *sheets]

    def _parts(self, suffix: str) -> Iterable[bytes]:
        if suffix in (".ora", ".psd"):
            return (write_ora if suffix == ".ora" else write_psd)(self.sheets(), self.photo.profile)
        labels = self.labels.astype(np.min_scalar_type(len(self.layers)))
        return [images.encode(labels, images.format_of(f"labels{suffix}"))]

    def to_bytes(self, suffix: str) -> bytes:
        """The file that `save` writes for a suffix, such as ".ora"."""
        return b"".join(self._parts(suffix))

    def save(self, path: PathLike) -> Path:
        """Write OpenRaster (.ora), Photoshop (.psd), or the label image (.png or .tif)."""
        return write_atomically(path, self._parts(scene_format(path)), inputs=[self.photo.path])

    def plot(self) -> RGB:
        """The layers side by side, from back to front."""
        from figureground.images.drawing import contact_sheet

        return contact_sheet([(self.layers[index].name, self.layers[index].cut.thumbnail()) for index in self.order])

    def __repr__(self) -> str:
        return f"<Scene, back to front: {', '.join(self.layers[index].name for index in self.order)}>"

    def _repr_png_(self) -> bytes:
        return images.encode(self.plot())


def layers(
    image: ImageLike, boxes: Iterable[BoxLike], *, names: Sequence[str] | None = None, method: str | None = None
) -> Scene:
    """Cut one object from each box, and stack them by which is in front.

    Parameters
    ----------
    names : one for each box; "Object 1", "Object 2" and so on by default
    method : as for `cut`
    """
    photo = images.open(image)
    cuts = cut_many(photo, boxes, method=method, select="one")
    if not cuts:
        raise InputError("layers needs at least one box")
    names = names or [f"Object {number}" for number in range(1, len(cuts) + 1)]
    if isinstance(names, str) or len(names) != len(cuts):
        raise InputError(f"give one name for each of the {len(cuts)} boxes")
    return Scene(photo, list(map(Layer, map(str, names), cuts)), stack_order(photo, [cut.instance for cut in cuts]))
