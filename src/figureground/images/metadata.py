"""What a file says about its pixels: orientation, print resolution and colour space."""

from collections.abc import Sequence
from contextlib import suppress
from struct import unpack_from
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base, Interop

from figureground.images import png, profiles
from figureground.images.orientation import QUARTER_TURNS, TURNS
from figureground.images.writing import Resolution

MAX_DPI = 65535  # What a JPEG can hold.
_PER_INCH = {None: 1.0, 2: 1.0, 3: 2.54}  # By TIFF's ResolutionUnit. With 1, the numbers are only a proportion.
_ADOBE_RGB_INDEX = "R03"  # The "option file" of the cameras' DCF standard.


def later_pages(present: bool) -> tuple[str, ...]:
    return ("it has several pages or frames, and only the first was read",) if present else ()


def orientation_of(picture: Image.Image) -> int:
    value = picture.getexif().get(Base.Orientation)
    return int(value) if value in TURNS else 1


def print_resolution(values: Sequence[Any], unit: Any, orientation: int) -> Resolution | None:
    """Pixels per inch of the upright photo, or None if the file's values are missing or absurd."""
    with suppress(TypeError, ValueError, KeyError, ZeroDivisionError):
        across, down = (round(float(value) * _PER_INCH[unit], 2) for value in values)
        if 1 < across <= MAX_DPI and 1 < down <= MAX_DPI:
            return (down, across) if orientation in QUARTER_TURNS else (across, down)
    return None


def resolution_of(picture: Image.Image, orientation: int) -> Resolution | None:
    """The format's own field, or else that of EXIF. Pillow makes one up for a JPEG or TIFF that has none."""
    if picture.format != "TIFF" and picture.info.get("jfif_unit", picture.format != "JPEG") and "dpi" in picture.info:
        return print_resolution(picture.info["dpi"], None, orientation)
    exif = picture.getexif()
    values = exif.get(Base.XResolution), exif.get(Base.YResolution)
    return print_resolution(values, exif.get(Base.ResolutionUnit), orientation)


def _is_adobe_rgb(picture: Image.Image) -> bool:
    with suppress(KeyError):
        return picture.getexif().get_ifd(IFD.Interop).get(Interop.InteropIndex) == _ADOBE_RGB_INDEX
    return False


def _code_points(picture: Image.Image, data: bytes) -> tuple[int, ...] | None:
    """The primaries and the transfer function of HEIC or AVIF. Pillow does not pass on those of AVIF."""
    if nclx := picture.info.get("nclx_profile"):
        return nclx["color_primaries"], nclx["transfer_characteristics"]
    if picture.format == "AVIF" and (at := data.find(b"colrnclx", 0, data.find(b"ipma"))) > 0:
        return unpack_from(">HH", data, at + 8)
    return None


def profile_of(picture: Image.Image, data: bytes) -> bytes | None:
    """The RGB profile of a picture, however it is declared. `data` is its file, if that is at hand."""
    embedded = picture.info.get("icc_profile")
    if picture.format == "PNG" and data:
        embedded = png.declared_profile(data, embedded)
    if embedded:
        return profiles.as_rgb_profile(embedded)
    if code_points := _code_points(picture, data):
        return profiles.from_code_points(*code_points)
    if picture.format in ("JPEG", "MPO") and _is_adobe_rgb(picture):
        return profiles.make_profile(profiles.ADOBE_RGB, profiles.power_curve(profiles.ADOBE_GAMMA))
    return None
