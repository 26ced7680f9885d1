"""From whatever the user has to a `Photo`."""

import io
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps

from figureground.core.arrays import Array, Mask
from figureground.core.errors import InputError
from figureground.core.text import one_line
from figureground.images import jpeg, metadata, profiles
from figureground.images.orientation import upright
from figureground.images.photo import Photo, from_array
from figureground.images.pixels import MAX_PIXELS, check_size, strips

FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF")
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".heic", ".heif", ".avif", ".jfif")
FileLike = str | os.PathLike[str] | bytes | bytearray | IO[bytes]
ImageLike = FileLike | Image.Image | Array | Photo

_TIFF_SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_PNG_DEPTH = 24  # Where the bit depth stands in a file.
_MAX_LABEL = 31  # A mask that is nowhere brighter looks black, so its values number objects.
_pillow_limit = threading.RLock()


def open(image: ImageLike, *, max_pixels: int = MAX_PIXELS) -> Photo:
    """Decode an image once, to use it many times.

    Whatever is left out, such as later pages, is in the photo's `notes`, and is logged as a warning.

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image or array
        An array is grey, RGB or RGBA.
    max_pixels : int
        A lower limit for files, checked before they are decoded.

    Raises
    ------
    InputError
        If it is missing, damaged, not an image, camera raw or HDR, or larger than 250 megapixels.
    """
    if isinstance(image, Photo):
        return image
    if isinstance(image, np.ndarray):
        check_size(*image.shape[:2])
        photo = from_array(image)
        # Cuts compute alpha later, by when the caller may have reused the array.
        return replace(photo, pixels=photo.pixels.copy()) if np.may_share_memory(photo.pixels, image) else photo
    if isinstance(image, Image.Image):
        with _decoding("the image"):
            check_size(*image.size)
            return replace(_from_pillow(image), path=_file_of(getattr(image, "filename", None)))
    data, name, path = _read_bytes(image)
    with _decoding(name):
        photo = (_from_tiff if data.startswith(_TIFF_SIGNATURES) else _from_file)(data, max_pixels)
    for note in photo.notes:
        logging.getLogger("figureground").warning("%s: %s", one_line(name), note)
    return replace(photo, path=path)


def is_photo_name(name: str) -> bool:
    """Whether a file name is that of a photo, and not of a hidden file."""
    return name.lower().endswith(PHOTO_SUFFIXES) and not Path(name).name.startswith(".")


def read_picture(file: FileLike) -> Image.Image:
    """An upright Pillow image in its stored mode, for masks and label images."""
    data, name, _ = _read_bytes(file)
    with _decoding(name), _opened(data) as picture:
        return ImageOps.exif_transpose(picture)


def read_mask(image: ImageLike) -> Mask:
    """The opaque pixels of a picture that has clear ones, or else its bright ones. In a label image, all but 0."""
    picture = open(image)
    if (opacity := picture.opacity) is not None and opacity.min() <= opacity.max() // 2:
        return opacity > opacity.max() // 2
    brightness = picture.pixels.max(axis=2)
    return brightness > (brightest // 2 if (brightest := brightness.max()) > _MAX_LABEL else 0)


def read_comment(path: Path) -> str:
    """The comment that `encode` put in a file, read without its pixels. Empty for any other file."""
    try:
        with _without_pillow_limit(), Image.open(path, formats=("PNG", "JPEG", "TIFF", "WEBP")) as picture:
            if picture.format in ("PNG", "JPEG"):
                comment = picture.info.get("Comment") or picture.info.get("comment", b"").decode("ascii")
            else:
                comment = picture.getexif().get(ExifTags.Base.ImageDescription, "")
    except Exception:  # As in `_decoding`.
        return ""
    return comment if isinstance(comment, str) else ""


def _file_of(name: object) -> Path | None:
    return Path(name).absolute() if isinstance(name, str | os.PathLike) and name else None


def _read_bytes(file: FileLike) -> tuple[bytes, str, Path | None]:
    if isinstance(file, bytes | bytearray):
        return bytes(file), "the image", None
    if isinstance(file, str | os.PathLike):
        try:
            return Path(file).read_bytes(), os.fspath(file), _file_of(file)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {os.fspath(file)}: {getattr(error, 'strerror', error)}") from error
    if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
        raise InputError(
            f"an image must be a path, bytes, a binary file, a Pillow image or an array, not {type(file).__name__}"
        )
    return file.read(), "the image", _file_of(getattr(file, "name", None))


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{name} is not a JPEG, PNG, WebP, TIFF, BMP, GIF, HEIC or AVIF image") from error
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # Decoders signal damage with almost any exception type.
        raise InputError(f"{name} is truncated or damaged: {' '.join(str(error).split())}") from error


@contextmanager
def _without_pillow_limit() -> Iterator[None]:
    """Pillow's own limit is lower than ours and global, so it is lifted only for a moment."""
    with _pillow_limit:
        before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = before


@contextmanager
def _opened(data: bytes, max_pixels: int = MAX_PIXELS, page: int = 0) -> Iterator[Image.Image]:
    formats: tuple[str, ...] = FORMATS
    if data[4:8] == b"ftyp":
        import pillow_heif

        pillow_heif.register_heif_opener()
        formats += ("HEIF",)
    with _without_pillow_limit():
        picture = Image.open(io.BytesIO(data), formats=formats)
        if page:
            picture.seek(page)
    with _pillow_limit:
        past_pillow = picture.width * picture.height > (Image.MAX_IMAGE_PIXELS or MAX_PIXELS)
    check_size(*picture.size, limit=max_pixels)
    with _without_pillow_limit() if past_pillow else nullcontext():
        yield picture


def _from_tiff(data: bytes, max_pixels: int) -> Photo:
    from figureground.images import tiff

    page, photo, profile, notes = tiff.inspect(data, max_pixels)
    if photo is None:
        with _opened(data, max_pixels, page) as picture:
            photo = _from_pillow(picture)
    return replace(photo, profile=profile, notes=notes)


def _from_file(data: bytes, max_pixels: int) -> Photo:
    with _opened(data, max_pixels) as picture:
        if picture.format in ("JPEG", "MPO"):  # The further pictures of MPO are previews and gain maps.
            return _from_pillow(_whole_jpeg(picture, data), data)
        photo = _from_pillow(picture, data)
        return replace(photo, notes=metadata.later_pages(getattr(picture, "is_animated", False)))


def _whole_jpeg(picture: Image.Image, data: bytes) -> Image.Image:
    def decoded(data: bytes) -> Image.Image:
        with _opened(data) as other:
            other.load()
            return other

    try:
        picture.load()
        if not jpeg.ends_in_grey(picture):
            return picture
    except OSError:
        if not jpeg.has_every_scan(data, picture):
            raise
        picture = decoded(data.removesuffix(jpeg.END[:1]) + jpeg.END)
    if not jpeg.has_every_pixel(data, lambda data: decoded(data).tobytes()):
        raise OSError("part of the picture is missing")
    return picture


def _colour_samples(picture: Image.Image) -> Array:
    """RGB or RGBA, strip by strip: converting a whole picture makes three copies of it."""
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    samples = np.empty((picture.height, picture.width, len(mode)), np.uint8)
    for rows in strips(samples.shape):
        strip = picture.crop((0, rows.start, picture.width, rows.stop))
        samples[rows] = np.asarray(strip if strip.mode == mode else strip.convert(mode))
    return samples


def _samples(picture: Image.Image, data: bytes) -> Array:
    """A loaded picture's samples, as they are stored."""
    if picture.format == "PNG" and data and data[_PNG_DEPTH] == 16:  # Pillow keeps only 8 bits of colour.
        import imagecodecs

        return imagecodecs.png_decode(data)
    profile = picture.info.get("icc_profile")
    if picture.mode == "LAB" or (picture.mode == "CMYK" and profiles.colour_space(profile) == b"CMYK"):
        picture = profiles.convert_picture(picture, profile, None)
    return np.asarray(picture) if picture.mode.startswith(("I", "F")) else _colour_samples(picture)


def _from_pillow(picture: Image.Image, data: bytes = b"") -> Photo:
    """`data` is the picture's file, if that is at hand."""
    orientation, profile = metadata.orientation_of(picture), metadata.profile_of(picture, data)
    resolution = metadata.resolution_of(picture, orientation)
    picture.load()
    # Pillow turns a TIFF as it loads, and then drops the tag.
    photo = from_array(upright(_samples(picture, data), metadata.orientation_of(picture)))
    return replace(photo, profile=profile, resolution=resolution, orientation=orientation)
