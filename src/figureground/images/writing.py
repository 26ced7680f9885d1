"""From arrays to image files. They hold pixels, a colour profile and a print resolution, and nothing from a camera."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.files import PathLike, write_atomically
from figureground.images.pixels import blend, to_bytes
from figureground.images.png import write_png

Resolution = tuple[float, float]
"""Pixels per inch, across and down."""

SUFFIXES = {".png": "PNG", ".webp": "WEBP", ".tif": "TIFF", ".tiff": "TIFF", ".jpg": "JPEG", ".jpeg": "JPEG"}
_LONGEST_SIDE = {"PNG": 1_000_000, "WEBP": 16383, "JPEG": 65500}
WEBP_OPTIONS: dict[str, Any] = {"lossless": True, "exact": True, "method": 0, "quality": 0}  # Here quality is effort.
JPEG_OPTIONS: dict[str, Any] = {"quality": 95, "subsampling": 0}
TIFF_OPTIONS: dict[str, Any] = {"compression": "zlib", "compressionargs": {"level": 1}, "predictor": True}
_INCH = 2  # As a ResolutionUnit.


def format_of(path: PathLike) -> str:
    """The format that a file name asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot write {Path(path).name or path}: the name must end in {', '.join(SUFFIXES)}")
    return SUFFIXES[suffix]


def _write_tiff(samples: Array, profile: bytes | None, resolution: Resolution | None, comment: str) -> bytes:
    import tifffile

    tifffile.imwrite(
        buffer := io.BytesIO(),
        samples,
        photometric="rgb" if samples.ndim == 3 else "minisblack",
        extrasamples=["unassalpha"] if samples.shape[2:] == (4,) else None,
        iccprofile=profile,
        resolution=resolution,
        description=comment or None,
        metadata=None,
        software=False,
        **TIFF_OPTIONS,
    )
    return buffer.getvalue()


def _write_webp(samples: Array, profile: bytes | None, resolution: Resolution | None, comment: str) -> bytes:
    exif, tags = Image.Exif(), ExifTags.Base  # WebP has no fields of its own for these.
    if resolution:
        exif.update({tags.XResolution: resolution[0], tags.YResolution: resolution[1], tags.ResolutionUnit: _INCH})
    if comment:
        exif[tags.ImageDescription] = comment
    picture = Image.fromarray(to_bytes(samples))
    picture.save(buffer := io.BytesIO(), "WEBP", icc_profile=profile, exif=exif or b"", **WEBP_OPTIONS)
    return buffer.getvalue()


def _write_jpeg(samples: Array, profile: bytes | None, resolution: Resolution | None, comment: str) -> bytes:
    samples = to_bytes(samples)
    if samples.shape[2:] == (4,):
        samples = blend(samples[..., :3], samples[..., 3], (255, 255, 255))
    options = {"icc_profile": profile, "dpi": resolution or (0, 0), "comment": comment}
    Image.fromarray(samples).save(buffer := io.BytesIO(), "JPEG", **options, **JPEG_OPTIONS)
    return buffer.getvalue()


_WRITERS = {"PNG": write_png, "TIFF": _write_tiff, "WEBP": _write_webp, "JPEG": _write_jpeg}


def encode(
    samples: Array,
    format: str = "PNG",
    *,
    profile: bytes | None = None,
    resolution: Resolution | None = None,
    comment: str = "",
) -> bytes:
    """Encode a mask, or grey, RGB or RGBA samples of 8 or 16 bits. JPEG shows transparency as white."""
    if samples.dtype == bool:
        samples = samples * np.uint8(255)
    if max(samples.shape[:2]) > _LONGEST_SIDE.get(format, np.inf):
        raise InputError(f"{format} holds at most {_LONGEST_SIDE[format]} pixels a side; save as TIFF")
    return _WRITERS[format](samples, profile, resolution, comment)


def save(
    samples: Array, path: PathLike, *, inputs: Iterable[PathLike | None] = (), resolution: Resolution | None = None
) -> Path:
    """Encode by the file's suffix and write atomically, never over one of `inputs`."""
    return write_atomically(path, encode(samples, format_of(path), resolution=resolution), inputs=inputs)
