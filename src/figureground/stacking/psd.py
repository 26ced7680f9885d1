"""Photoshop documents, after Adobe's File Formats Specification: RGB of 8 or 16 bits, in raw channels."""

from collections.abc import Iterator
from itertools import chain
from struct import pack

import numpy as np

from figureground.core.arrays import Array
from figureground.core.errors import TooLargeError
from figureground.images import Photo
from figureground.images.pixels import blend, full_scale, strips
from figureground.stacking.rasters import Raster

MAX_SIDE, MAX_BYTES, MAX_LAYERS = 30_000, 2**31, 8000  # The format's and Photoshop's limits.
_RAW = pack(">H", 0)
_TRANSPARENCY, _MASK = -1, -2  # Channel ids; red, green and blue are 0, 1 and 2.
_RGB_MODE, _RESOLUTION_RESOURCE, _ICC_RESOURCE = 3, 1005, 1039
_INCHES = 1


def _padded(data: bytes, multiple: int) -> bytes:
    return data + bytes(-len(data) % multiple)


def _sized(data: bytes) -> bytes:
    return pack(">I", len(data)) + data


def _channels(raster: Raster) -> dict[int, Array]:
    colours = raster.colours
    opaque = np.broadcast_to(np.array(full_scale(colours), colours.dtype), raster.box.shape)
    channels = {index: colours[..., index] for index in range(3)}
    channels[_TRANSPARENCY] = opaque if raster.opacity is None else raster.opacity
    return channels if raster.mask is None else channels | {_MASK: raster.mask}


def _record(raster: Raster) -> bytes:
    box, channels = raster.box, _channels(raster)
    rectangle = pack(">4i", box.y0, box.x0, box.y1, box.x1)
    lengths = b"".join(pack(">hI", id, len(_RAW) + plane.nbytes) for id, plane in channels.items())
    plain, wide = raster.name.encode("mac_roman", "replace")[:255], raster.name.encode("utf-16-be", "replace")
    names = (
        _padded(bytes([len(plain)]) + plain, 4) + b"8BIMluni" + _sized(_padded(pack(">I", len(wide) // 2) + wide, 4))
    )
    blending = b"8BIMnorm" + bytes([255, 0, 0, 0])  # Opaque, unclipped, visible.
    mask = b"" if raster.mask is None else rectangle + bytes(4)  # Black outside, enabled, and moving with the layer.
    return rectangle + pack(">H", len(channels)) + lengths + blending + _sized(_sized(mask) + _sized(b"") + names)


def _planes(raster: Raster, prefix: bytes) -> Iterator[bytes]:
    for plane in _channels(raster).values():
        yield prefix
        yield from (plane[rows].astype(plane.dtype.newbyteorder(">")).tobytes() for rows in strips(plane.shape))


def _resources(photo: Photo) -> bytes:
    resolution = b"".join(pack(">IHH", round(dpi * 2**16), _INCHES, _INCHES) for dpi in photo.resolution or ())
    blocks = {_RESOLUTION_RESOURCE: resolution, _ICC_RESOURCE: photo.profile}
    return b"".join(b"8BIM" + pack(">HH", id, 0) + _padded(_sized(data), 2) for id, data in blocks.items() if data)


def _flattened(photo: Photo) -> Raster:
    """Photoshop stores it matted on white, and readers take the white out again."""
    white = (full_scale(photo.pixels),) * 3
    colours = photo.pixels if photo.opacity is None else blend(photo.pixels, photo.opacity, white)
    return Raster("", photo.frame, colours, photo.opacity)


def write_psd(photo: Photo, rasters: list[Raster]) -> Iterator[bytes]:
    """Rasters come back to front."""
    depth, length = (
        photo.pixels.itemsize,
        sum(len(_RAW) + each.nbytes for r in rasters for each in _channels(r).values()),
    )
    if (
        max(photo.frame.shape) > MAX_SIDE
        or len(rasters) > MAX_LAYERS
        or length + 4 * depth * photo.frame.area > MAX_BYTES
    ):
        raise TooLargeError(f"PSD holds {MAX_SIDE:,} pixels a side, {MAX_LAYERS:,} layers and 2 GB; save as .ora")
    header = b"8BPS" + pack(">H6xHIIHH", 1, 4, photo.height, photo.width, 8 * depth, _RGB_MODE) + _sized(b"")
    # A negative count says that the flattened picture's fourth channel is its transparency.
    records = b"".join([pack(">h", -len(rasters)), *map(_record, rasters)])
    padding = bytes(-(length + len(records)) % 4)
    length += len(records) + len(padding)
    # At 16 bits the usual place of the layers is empty, and they follow the global mask in a tagged block.
    no_mask = _sized(b"")
    before, after = (_sized(b"") + no_mask + b"8BIMLr16", b"") if depth == 2 else (b"", no_mask)
    section = pack(">I", len(before) + 4 + length + len(after))
    return chain(
        [header, _sized(_resources(photo)), section, before, pack(">I", length), records],
        *(_planes(raster, _RAW) for raster in rasters),
        [padding, after, _RAW],
        _planes(_flattened(photo), b""),
    )
