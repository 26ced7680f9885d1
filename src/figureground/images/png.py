"""PNG files, after the W3C specification. ISA-L's deflate makes them four times faster than libpng, and smaller."""

from collections.abc import Iterator
from struct import pack

import numpy as np
from isal import isal_zlib

from figureground.core.arrays import Array
from figureground.images.photo import strips

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # By the number of channels: grey, RGB, RGBA.
_UP = 2  # The filter that stores each byte's difference from the one above.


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


def write_png(samples: Array, profile: bytes | None) -> bytes:
    """A file of grey, RGB or RGBA samples of 8 or 16 bits."""
    rows, columns, channels = np.atleast_3d(samples).shape
    header = pack(">IIBB3x", columns, rows, 8 * samples.itemsize, _COLOUR_TYPES[channels])
    chunks = [(b"IHDR", header)]
    if profile:
        chunks.append((b"iCCP", b"ICC profile\0\0" + isal_zlib.compress(profile)))
    chunks += [(b"IDAT", data) for data in _deflated(samples) if data]
    return b"".join([_SIGNATURE, *(part for chunk in [*chunks, (b"IEND", b"")] for part in _chunk(*chunk))])
