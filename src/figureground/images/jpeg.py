"""Telling a JPEG that lacks pixels from one that lacks only its end marker. libjpeg fills what is missing with grey."""

import re
from collections.abc import Callable

from PIL import Image

END = b"\xff\xd9"
_FILLERS = b"\x00", b"\x5a"  # Either one decodes to something, and not to the same.
_FILLER_LENGTH = 256
_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]([\x01-\x04])")


def ends_in_grey(picture: Image.Image) -> bool:
    """Whether the last pixel is what libjpeg makes of no data."""
    return picture.getpixel((picture.width - 1, picture.height - 1)) in (128, (128, 128, 128))


def has_every_scan(data: bytes, picture: Image.Image) -> bool:
    """Whether a progressive file gives the last bit of each of the 64 coefficients of each component."""
    if not picture.info.get("progressive"):
        return True
    finished = 0
    for scan in _SCAN.finditer(data, max(0, data.rfind(b"\xff\xc2"))):
        count = scan[1][0]
        first, last, bits = data[scan.end() + 2 * count :][:3]
        finished += 0 if bits & 15 else count * (last - first + 1)
    return finished >= 64 * len(picture.getbands())


def has_every_pixel(data: bytes, decode: Callable[[bytes], bytes]) -> bool:
    """Whether a file's pixels are the same whatever follows its data."""
    body = data.removesuffix(END).removesuffix(END[:1])
    first, second = (decode(body + filler * _FILLER_LENGTH + END) for filler in _FILLERS)
    return first == second
