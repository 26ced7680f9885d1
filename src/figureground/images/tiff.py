"""What Pillow misses in a TIFF file: camera raw data, previews, and samples of more than 8 bits."""

import io
import logging
from dataclasses import replace
from itertools import islice

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffPage

from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.images import profiles
from figureground.images.metadata import later_pages, print_resolution
from figureground.images.orientation import TURNS, upright
from figureground.images.photo import Photo, from_array
from figureground.images.pixels import check_size, strips

MAX_CLIPPED = 0.1  # With more of its floating-point samples out of range, a file is not a picture with highlights.
MAX_PREVIEWS = 8  # Before the main picture.
logging.getLogger("tifffile").addHandler(logging.NullHandler())  # Its complaints become our one error.
_CHANNELS = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}


def _is_raw(page: TiffPage, data: bytes) -> bool:
    """DNG says so; Canon has a mark in the header; other makers keep a colour mosaic beside or below the preview."""
    mosaics = (each.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW) for each in [page, *(page.pages or [])])
    return page.is_dng or data[8:11] == b"CR\x02" or any(mosaics)


def _value_range(page: TiffPage) -> tuple[float, float]:
    """The stored values of black and of white."""
    assert page.dtype is not None
    if page.dtype.kind == "u" and page.bitspersample <= 16:
        return 0, 2**page.bitspersample - 1
    if page.dtype.kind == "f":
        return 0, 1
    low, high = page.tags.valueof("SMinSampleValue"), page.tags.valueof("SMaxSampleValue")
    if page.dtype.kind not in "ui" or low is None or high is None or np.max(high) <= np.min(low):
        raise InputError(f"its {page.dtype} samples do not say which value is white; convert it to 8 or 16 bits")
    return float(np.min(low)), float(np.max(high))


def _deep_samples(page: TiffPage) -> tuple[Array, tuple[str, ...]]:
    """16-bit grey or RGB, with straight alpha if there is any, and a note if values were clipped."""
    (low, high), colours = _value_range(page), _CHANNELS[PHOTOMETRIC(page.photometric)]
    kind = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
    planes, _, rows, columns, _ = page.shaped
    stored = page.asarray(squeeze=False)[:, 0]
    stored = (stored[..., 0].transpose(1, 2, 0) if planes > 1 else stored[0])[..., : colours + bool(kind)]
    premultiplied, inverted = kind == EXTRASAMPLE.ASSOCALPHA, page.photometric == PHOTOMETRIC.MINISWHITE
    if stored.dtype == np.uint16 and high == 65535 and not premultiplied and not inverted:
        return stored, ()
    samples, clipped = np.empty(stored.shape, np.uint16), 0
    for part in strips((rows, columns)):
        values = (stored[part].astype(np.float32) - low) / (high - low)
        if not np.isfinite(values).all():
            raise InputError("it holds NaN or infinite values")
        clipped += int(np.count_nonzero(np.abs(values - 0.5) > 0.502))
        if premultiplied:
            values[..., :colours] /= np.maximum(values[..., colours:], 1e-6)
        if inverted:
            values[..., 0] = 1 - values[..., 0]
        samples[part] = values.clip(0, 1) * 65535 + 0.5
    if clipped > MAX_CLIPPED * stored.size:
        raise InputError(f"its values run from {stored.min():g} to {stored.max():g}, but white is {high:g}; rescale it")
    return samples, (f"values outside {low:g} to {high:g} were clipped",) if clipped else ()


def _fractions(page: TiffPage, *tags: str) -> list[float]:
    values = [number for tag in tags for number in page.tags.valueof(tag, ())]
    return [top / (bottom or 1) for top, bottom in zip(values[::2], values[1::2], strict=False)]


def _declared_profile(page: TiffPage) -> bytes | None:
    if page.iccprofile:
        return profiles.as_rgb_profile(page.iccprofile)
    chromaticities, table = _fractions(page, "WhitePoint", "PrimaryChromaticities"), page.tags.valueof(301)

    def transfer_function(values: Array) -> Array:
        first = np.ravel(table)[: 2**page.bitspersample]
        return np.interp(values, np.linspace(0, 1, len(first)), first / 65535)

    return profiles.make_profile(
        chromaticities if len(chromaticities) == 8 and all(chromaticities) else profiles.SRGB,
        profiles.srgb_curve if table is None else transfer_function,
    )


def inspect(data: bytes, max_pixels: int) -> tuple[int, Photo | None, bytes | None, tuple[str, ...]]:
    """The index of the main page; its photo, if it is too deep for Pillow; its profile; and notes."""
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        if not file.pages:
            raise OSError("its directory of pages is missing")
        if _is_raw(file.pages.first, data):
            raise InputError("it is a camera raw file; develop it to JPEG or TIFF first")
        pages = (page.aspage() for page in islice(file.pages, MAX_PREVIEWS + 1))
        page, *later = [page for page in pages if not (page.is_reduced or page.is_mask)] or [file.pages.first]
        if page.is_reduced and page.pages:
            raise InputError("its main picture is not in a usual place, and only a preview can be read")
        check_size(page.imagewidth, page.imagelength * page.imagedepth, limit=max_pixels)
        check_size(page.imagewidth, page.imagelength * (page.samplesperpixel // 4), limit=max_pixels)
        notes, profile = later_pages(bool(later) or page.imagedepth > 1), _declared_profile(page)
        if np.max(page.bitspersample) <= 8 or page.photometric not in _CHANNELS:
            if page.sampleformat != tifffile.SAMPLEFORMAT.UINT:
                _value_range(page)
            return int(page.index), None, profile, notes
        samples, clipping = _deep_samples(page)
        turn = int(turn) if (turn := page.tags.valueof("Orientation")) in TURNS else 1
        unit = page.tags.valueof("ResolutionUnit")
        resolution = print_resolution(_fractions(page, "XResolution", "YResolution"), unit, turn)
        photo = replace(from_array(upright(samples, turn)), resolution=resolution, orientation=turn)
        return int(page.index), photo, profile, notes + clipping
