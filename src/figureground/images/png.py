"""PNG files, after the W3C specification. ISA-L's deflate makes them four times faster than libpng, and smaller."""

from collections.abc import Iterator
from struct import pack, unpack, unpack_from

import numpy as np
from isal import isal_zlib

from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.images import profiles
from figureground.images.pixels import strips

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # By the number of channels: grey, RGB, RGBA.
_UP = 2  # The filter that stores each byte's difference from the one above.
_METRES_PER_INCH = 0.0254
_UNIT = 100_000  # Of the numbers in gAMA and cHRM.
_SRGB_GAMMA = range(45_000, 46_000)  # Writers of sRGB put about 1 / 2.2 there.


def _chunk(kind: bytes, data: bytes) -> list[bytes]:
    return [pack(">I", len(data)), kind, data, pack(">I", isal_zlib.crc32(data, isal_zlib.crc32(kind)))]


def _deflated(samples: Array) -> Iterator[bytes]:
    deflate, above = isal_zlib.compressobj(2), np.uint8(0)
    for rows in strips(samples.shape):
        lines = np.ascontiguousarray(samples[rows], samples.dtype.newbyteorder(">"))
        lines = lines.reshape(len(lines), -1).view(np.uint8)
        filtered = np.empty((len(lines), 1 + lines.shape[1]), np.uint8)
        filtered[:, 0], filtered[0, 1:], above = _UP, lines[0] - above, lines[-1]
        np.subtract(lines[1:], lines[:-1], out=filtered[1:, 1:])
        yield deflate.compress(filtered.data)
    yield deflate.flush()


def write_png(
    samples: Array, profile: bytes | None = None, resolution: tuple[float, float] | None = None, comment: str = ""
) -> bytes:
    """A file of grey, RGB or RGBA samples of 8 or 16 bits."""
    rows, columns, channels = np.atleast_3d(samples).shape
    header = pack(">IIBB3x", columns, rows, 8 * samples.itemsize, _COLOUR_TYPES[channels])
    chunks = [(b"IHDR", header)]
    if profile:
        chunks.append((b"iCCP", b"ICC profile\0\0" + isal_zlib.compress(profile)))
    if resolution:
        chunks.append((b"pHYs", pack(">IIB", *(round(dpi / _METRES_PER_INCH) for dpi in resolution), 1)))
    if comment:
        chunks.append((b"tEXt", b"Comment\0" + comment.encode("ascii")))
    chunks += [(b"IDAT", data) for data in _deflated(samples) if data]
    return b"".join([_SIGNATURE, *(part for chunk in [*chunks, (b"IEND", b"")] for part in _chunk(*chunk))])


def header_chunks(data: bytes) -> dict[bytes, bytes]:
    """The chunks that come before the pixels."""
    chunks, at = {}, len(_SIGNATURE)
    while (head := unpack_from(">I4s", data, at))[1] != b"IDAT":
        chunks[head[1]] = data[at + 8 : at + 8 + head[0]]
        at += 12 + head[0]
    return chunks


def declared_profile(data: bytes, embedded: bytes | None) -> bytes | None:
    """The profile that a file declares. cICP overrules iCCP, that sRGB, and that gAMA and cHRM."""
    chunks = header_chunks(data)
    if code_points := chunks.get(b"cICP"):
        if not code_points[3]:
            raise InputError("its cICP chunk declares narrow-range video levels; export it in full range")
        return profiles.from_code_points(*code_points[:2])
    if embedded or b"sRGB" in chunks:
        return embedded
    gamma, chromaticities = int.from_bytes(chunks.get(b"gAMA", b"")), chunks.get(b"cHRM", b"")
    return profiles.make_profile(
        [value / _UNIT for value in unpack(">8I", chromaticities)] if any(chromaticities) else profiles.SRGB,
        profiles.srgb_curve if not gamma or gamma in _SRGB_GAMMA else profiles.power_curve(_UNIT / gamma),
    )
