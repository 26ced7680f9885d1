"""Photoshop documents, after Adobe's File Formats Specification: RGB of 8 or 16 bits, in raw channels."""

from collections.abc import Iterator
from itertools import chain
from struct import pack

from figureground.core.arrays import Array
from figureground.core.errors import TooLargeError
from figureground.images.photo import strips
from figureground.stacking.sheets import Sheet

MAX_SIDE, MAX_BYTES, MAX_LAYERS = 30_000, 2**31, 8000  # The format's and Photoshop's limits.
_RAW = pack(">H", 0)
_CHANNEL_IDS = 0, 1, 2, -1  # Red, green, blue, transparency.
_RGB_MODE, _ICC_RESOURCE = 3, 1039


def _padded(data: bytes, multiple: int) -> bytes:
    return data + bytes(-len(data) % multiple)


def _sized(data: bytes) -> bytes:
    return pack(">I", len(data)) + data


def _plane_size(sheet: Sheet) -> int:
    return len(_RAW) + sheet.box.area * sheet.rgba.itemsize


def _record(sheet: Sheet) -> bytes:
    box = sheet.box
    channels = b"".join(pack(">hI", channel, _plane_size(sheet)) for channel in _CHANNEL_IDS)
    plain, wide = sheet.name.encode("mac_roman", "replace")[:255], sheet.name.encode("utf-16-be", "replace")
    names = (
        _padded(bytes([len(plain)]) + plain, 4) + b"8BIMluni" + _sized(_padded(pack(">I", len(wide) // 2) + wide, 4))
    )
    blending = b"8BIMnorm" + bytes([255, 0, 0, 0])  # Opaque, unclipped, visible.
    no_mask_or_ranges = _sized(b"") * 2
    return pack(">4iH", box.y0, box.x0, box.y1, box.x1, 4) + channels + blending + _sized(no_mask_or_ranges + names)


def _planes(rgba: Array, prefix: bytes) -> Iterator[bytes]:
    for channel in range(4):
        yield prefix
        yield from (
            rgba[rows, :, channel].astype(rgba.dtype.newbyteorder(">")).tobytes() for rows in strips(rgba.shape)
        )


def write_psd(sheets: list[Sheet], profile: bytes | None) -> Iterator[bytes]:
    frame, flattened = sheets[0].box, sheets[0].flattened
    assert flattened is not None
    if (
        max(frame.shape) > MAX_SIDE
        or len(sheets) > MAX_LAYERS
        or 4 * sum(map(_plane_size, [sheets[0], *sheets])) > MAX_BYTES
    ):
        raise TooLargeError(f"PSD holds {MAX_SIDE:,} pixels a side, {MAX_LAYERS:,} layers and 2 GB; save as .ora")
    header = (
        b"8BPS" + pack(">H6xHIIHH", 1, 4, frame.height, frame.width, 8 * flattened.itemsize, _RGB_MODE) + _sized(b"")
    )
    resources = b"8BIM" + pack(">HH", _ICC_RESOURCE, 0) + _padded(_sized(profile), 2) if profile else b""
    # A negative count says that the flattened picture's fourth channel is its transparency.
    records = b"".join([pack(">h", -len(sheets)), *map(_record, sheets)])
    length = len(records) + 4 * sum(map(_plane_size, sheets))
    padding = bytes(-length % 4)
    length += len(padding)
    # At 16 bits the usual place of the layers is empty, and they follow the global mask in a tagged block.
    no_mask = _sized(b"")
    before, after = (_sized(b"") + no_mask + b"8BIMLr16", b"") if flattened.itemsize == 2 else (b"", no_mask)
    section = pack(">I", len(before) + 4 + length + len(after))
    return chain(
        [header, _sized(resources), section, before, pack(">I", length), records],
        *(_planes(sheet.rgba, _RAW) for sheet in sheets),
        [padding, after, _RAW],
        _planes(flattened, b""),
    )
