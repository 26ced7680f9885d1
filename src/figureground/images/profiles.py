"""Colour spaces. Whichever way a file declares one, it becomes an RGB ICC profile, which every output can hold."""

import io
from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError

Curve = Callable[[Array], Array]
"""From stored values to linear light, both from 0 to 1."""

CURVE_POINTS = 1024
# The x and y of white, red, green and blue.
D65 = 0.3127, 0.3290
SRGB = *D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06
ADOBE_RGB = *D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06
ADOBE_GAMMA = 563 / 256
_P3 = 0.68, 0.32, 0.265, 0.69, 0.15, 0.06
_SMPTE_170 = *D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07


def power_curve(gamma: float) -> Curve:
    return lambda values: values**gamma


def srgb_curve(values: Array) -> Array:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


# The code points of ITU-T H.273, of which 2 is "unspecified". Browsers show the curves of SDR video as that of sRGB.
PRIMARIES = {
    1: SRGB,
    2: SRGB,
    5: (*D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: _SMPTE_170,
    7: _SMPTE_170,
    9: (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*D65, *_P3),
}
CURVES = dict.fromkeys((1, 2, 6, 13, 14, 15), srgb_curve) | {
    4: power_curve(2.2),
    5: power_curve(2.8),
    8: power_curve(1),
}
HDR_CURVES = {16: "PQ", 18: "HLG"}


def _without_date(profile: bytes) -> bytes:
    """Little CMS stamps the time into the header, which would make equal pictures differ as files."""
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]


def make_profile(chromaticities: Sequence[float], curve: Curve) -> bytes | None:
    """The profile of a colour space, or None if that is sRGB."""
    if curve is srgb_curve and np.allclose(chromaticities, SRGB, atol=0.001):
        return None
    import imagecodecs

    white, *primaries = ((x, y, 1.0) for x, y in np.reshape(chromaticities, (4, 2)).tolist())
    table = np.rint(curve(np.linspace(0, 1, CURVE_POINTS)).clip(0, 1) * 65535).astype(np.uint16)
    made = imagecodecs.cms_profile("rgb", whitepoint=white, primaries=sum(primaries, ()), transferfunction=table)
    return _without_date(made)


def from_code_points(primaries: int, transfer: int) -> bytes | None:
    """The profile for a PNG's cICP chunk, or for the nclx box of HEIC and AVIF."""
    if transfer in HDR_CURVES:
        raise InputError(f"its colours are HDR ({HDR_CURVES[transfer]}); export it in standard dynamic range")
    if primaries not in PRIMARIES or transfer not in CURVES:
        raise InputError(f"its colour space (primaries {primaries}, transfer {transfer}) is not supported")
    return make_profile(PRIMARIES[primaries], CURVES[transfer])


def colour_space(profile: bytes | None) -> bytes | None:
    """The field of the ICC header that says what a profile describes: b"RGB ", b"GRAY", b"CMYK" and so on."""
    return profile[16:20] if profile else None


def as_rgb_profile(profile: bytes) -> bytes | None:
    """An RGB profile as it is, or the one under which equal channels look as they do under a grey profile."""
    if colour_space(profile) != b"GRAY":
        return profile if colour_space(profile) == b"RGB " else None
    import imagecodecs

    def curve(values: Array) -> Array:
        ramp, linear = np.rint(values[None] * 65535).astype(np.uint16), imagecodecs.cms_profile("gray", gamma=1.0)
        return imagecodecs.cms_transform(ramp, profile, linear, colorspace="gray", outcolorspace="gray").ravel() / 65535

    try:
        return make_profile(SRGB, curve)
    except imagecodecs.CmsError:  # Viewers ignore a profile that cannot be used.
        return None


def convert_picture(picture: Image.Image, source: bytes | None, target: bytes | None) -> Image.Image:
    """An RGB, CMYK or Lab picture as the RGB that looks the same under the `target` profile. None is sRGB or Lab."""
    from PIL import ImageCms

    first = io.BytesIO(source) if source else ImageCms.createProfile("LAB" if picture.mode == "LAB" else "sRGB")
    second = io.BytesIO(target) if target else ImageCms.createProfile("sRGB")
    try:
        return ImageCms.profileToProfile(picture, first, second, outputMode="RGB") or picture
    except ImageCms.PyCMSError:  # As above.
        return picture


def convert(rgb: RGB, source: bytes | None, target: bytes | None) -> RGB:
    """The same for an array."""
    return rgb if source == target else np.array(convert_picture(Image.fromarray(rgb), source, target))
