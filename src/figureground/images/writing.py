"""From arrays to image files that hold pixels and a colour profile, and no other metadata."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.files import PathLike, write_atomically
from figureground.images.photo import to_bytes
from figureground.images.png import write_png

SUFFIXES = {".png": "PNG", ".webp": "WEBP", ".tif": "TIFF", ".tiff": "TIFF", ".jpg": "JPEG", ".jpeg": "JPEG"}
_LONGEST_SIDE = {"PNG": 1_000_000, "WEBP": 16383, "JPEG": 65500}
_PILLOW_OPTIONS: dict[str, dict[str, object]] = {
    "WEBP": {"lossless": True, "exact": True, "method": 0, "quality": 0},  # Without loss, quality is effort.
    "JPEG": {"quality": 95, "subsampling": 0},
}


def format_of(path: PathLike) -> str:
    """The format that a file name asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot write {Path(path).name or path}: the name must end in {', '.join(SUFFIXES)}")
    return SUFFIXES[suffix]


def encode(samples: Array, format: str = "PNG", *, profile: bytes | None = None, white: int = 65535) -> bytes:
    """Encode a mask, or grey, RGB or RGBA samples of 8 or 16 bits. `white` scales 16 bits for 8-bit formats."""
    if samples.dtype == bool:
        samples = samples * np.uint8(255)
    if max(samples.shape[:2]) > _LONGEST_SIDE.get(format, np.inf):
        raise InputError(f"{format} holds at most {_LONGEST_SIDE[format]} pixels a side; save as TIFF")
    if format == "PNG":
        return write_png(samples, profile)
    buffer = io.BytesIO()
    if format == "TIFF":
        import tifffile

        tifffile.imwrite(
            buffer,
            samples,
            photometric="rgb" if samples.ndim == 3 else "minisblack",
            extrasamples=["unassalpha"] if samples.shape[2:] == (4,) else None,
            compression="zlib",
            compressionargs={"level": 1},
            predictor=True,
            iccprofile=profile,
            metadata=None,
            software=False,
        )
    else:
        shallow = to_bytes(samples, white)
        if samples.dtype == np.uint16 and samples.shape[2:] == (4,):
            shallow[..., 3] = to_bytes(samples[..., 3])
        Image.fromarray(shallow).save(buffer, format, icc_profile=profile, **_PILLOW_OPTIONS[format])
    return buffer.getvalue()


def save(samples: Array, path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Encode by the file's suffix and write atomically, never over one of `inputs`."""
    return write_atomically(path, encode(samples, format_of(path)), inputs=inputs)
