"""From whatever the user has to a `Photo`."""

import io
import os
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from figureground.core.arrays import Array
from figureground.core.errors import InputError, TooLargeError
from figureground.images.photo import Photo, from_array, strips

MAX_PIXELS = 250_000_000  # Above the 200 megapixels of the largest phone cameras.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF")
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".heic", ".heif", ".avif", ".jfif")
FileLike = str | os.PathLike[str] | bytes | bytearray | IO[bytes]
ImageLike = FileLike | Image.Image | Array | Photo

# How each EXIF orientation turns stored samples: swap the axes, then step along rows and columns.
TURNS = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1), 7: (1, -1, -1), 8: (1, -1, 1)}
_pillow_limit = threading.RLock()


def open(image: ImageLike, *, max_pixels: int = MAX_PIXELS) -> Photo:
    """Decode an image once, to use it many times.

    Parameters
    ----------
    image : a path, bytes, a binary file, a Pillow image, or a grey, RGB or RGBA array
    max_pixels : a lower limit for files, checked before they are decoded

    Raises
    ------
    InputError
        If it is missing, damaged, not an image, or larger than 250 megapixels.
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
    source = (path, zlib.crc32(data)) if path and isinstance(image, str | os.PathLike) else data
    with _decoding(name), _opened(data) as picture:
        check_size(*picture.size, limit=max_pixels)
        return replace(_from_pillow(picture, _deep_colour(picture, data)), path=path, source=source)


def is_photo_name(name: str) -> bool:
    """Whether a file name is that of a photo, and not of a hidden file."""
    return name.lower().endswith(PHOTO_SUFFIXES) and not Path(name).name.startswith(".")


def read_picture(file: FileLike) -> Image.Image:
    """An upright Pillow image in its stored mode, for masks and label images."""
    data, name, _ = _read_bytes(file)
    with _decoding(name), _opened(data) as picture:
        return ImageOps.exif_transpose(picture)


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
    except TooLargeError as error:
        raise TooLargeError(f"{name}: {error}") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{name} is not a JPEG, PNG, WebP, TIFF, BMP, GIF, HEIC or AVIF image") from error
    except (InputError, MemoryError):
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
def _opened(data: bytes) -> Iterator[Image.Image]:
    formats: tuple[str, ...] = FORMATS
    if data[4:8] == b"ftyp":
        import pi_heif

        pi_heif.register_heif_opener()
        formats += ("HEIF",)
    with _without_pillow_limit():
        picture = Image.open(io.BytesIO(data), formats=formats)
    with _pillow_limit:
        past_pillow = picture.width * picture.height > (Image.MAX_IMAGE_PIXELS or MAX_PIXELS)
    check_size(*picture.size)
    with _without_pillow_limit() if past_pillow else nullcontext():
        yield picture


def check_size(first: int = 0, second: int = 0, *, limit: int = MAX_PIXELS) -> None:
    """Refuse a picture whose two sides make too many pixels."""
    if first * second > limit:
        raise TooLargeError(f"{first} x {second} pixels is past the limit of {limit / 10**6:g} megapixels")


def _deep_colour(picture: Image.Image, data: bytes) -> Array | None:
    """The samples of a 16-bit colour PNG or TIFF, of which Pillow keeps only 8 bits."""
    if picture.format == "PNG":
        deep = data[24] == 16  # The bit depth in the IHDR chunk.
    else:
        deep = picture.format == "TIFF" and np.max(picture.getexif().get(ExifTags.Base.BitsPerSample, 8)) == 16
    if not deep or picture.mode not in ("RGB", "RGBA"):
        return None
    orientation = _orientation(picture)
    if picture.getexif().get(ExifTags.Base.PlanarConfiguration) == 2:  # OpenCV scrambles separate planes.
        import tifffile

        return upright(np.moveaxis(tifffile.imread(io.BytesIO(data), key=0), 0, 2)[..., :4], orientation)
    picture.load()  # Pillow names what is wrong with a damaged file; OpenCV does not.
    stored = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    assert stored is not None, "unsupported 16-bit layout"
    samples = stored[..., [2, 1, 0, 3][: stored.shape[2]]]
    return samples if picture.format == "TIFF" else upright(samples, orientation)  # OpenCV turns TIFFs itself.


def _orientation(picture: Image.Image) -> int:
    value = picture.getexif().get(ExifTags.Base.Orientation)
    return int(value) if value in TURNS else 1


def upright(samples: Array, orientation: int) -> Array:
    """Stored samples as a viewer shows them."""
    swap, down, across = TURNS.get(orientation, (0, 1, 1))
    return (samples.swapaxes(0, 1) if swap else samples)[::down, ::across]


def _colour_samples(picture: Image.Image) -> Array:
    """RGB or RGBA, strip by strip: converting a whole picture makes three copies of it."""
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    samples = np.empty((picture.height, picture.width, len(mode)), np.uint8)
    for rows in strips(samples.shape):
        strip = picture.crop((0, rows.start, picture.width, rows.stop))
        samples[rows] = np.asarray(strip if strip.mode == mode else strip.convert(mode))
    return samples


def _from_pillow(picture: Image.Image, samples: Array | None = None) -> Photo:
    orientation = _orientation(picture)
    picture.load()
    profile = picture.info.get("icc_profile")
    space = profile[16:20] if profile else None  # The colour space field of the ICC header.
    if samples is None:
        if _orientation(picture) != 1:  # Pillow turns a TIFF as it loads, and then drops the tag.
            picture = ImageOps.exif_transpose(picture)
        if picture.mode == "LAB" or (picture.mode == "CMYK" and space == b"CMYK"):
            picture = _to_srgb(picture, profile)
        samples = np.asarray(picture) if picture.mode.startswith(("I", "F")) else _colour_samples(picture)
        if picture.mode.startswith("I") and "transparency" in picture.info:
            samples = np.dstack([samples, (samples != picture.info["transparency"]) * np.uint16(65535)])
    return replace(from_array(samples), profile=profile if space == b"RGB " else None, orientation=orientation)


def _to_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    from PIL import ImageCms

    source = io.BytesIO(profile) if profile else ImageCms.createProfile("LAB")
    try:
        return ImageCms.profileToProfile(picture, source, ImageCms.createProfile("sRGB"), outputMode="RGB") or picture
    except ImageCms.PyCMSError:  # Viewers ignore a profile that cannot be used.
        return picture
