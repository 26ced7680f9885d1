"""Large photos, clip art and fonts from Debian's packages, for composites whose truth is exact at any size."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFont, PngImagePlugin

from figureground.core.arrays import RGB, Array

PACKAGES = (
    "fonts-dejavu-core fonts-liberation lomiri-wallpapers-16.04 lomiri-wallpapers-20.04 mate-backgrounds "
    "openclipart-png plasma-workspace-wallpapers"
)
FOLDER = Path("/usr/share")
WALLPAPERS = "backgrounds/*.jpg", "backgrounds/mate/nature/*.jpg", "wallpapers/*/contents/images/2560x1600.jpg"
SUBJECTS = "animals", "buildings", "containers", "electronics", "food", "office", "plants", "tools", "transportation"
CLIP_ART = tuple(f"openclipart/png/{subject}/**/*.png" for subject in (*SUBJECTS, "recreation", "computer/hardware"))
FONTS = "fonts/truetype/dejavu/*.ttf", "fonts/truetype/liberation/*.ttf"
LARGEST_SIDE = 2000
MIN_FILE_BYTES = 25_000  # Smaller clip art is flat and crude.


@cache
def _files(patterns: tuple[str, ...]) -> list[Path]:
    found = sorted(path for pattern in patterns for path in FOLDER.glob(pattern))
    if not found:
        raise SystemExit(f"training needs Debian's artwork: apt-get install {PACKAGES}")
    return [path for path in found if path.is_file() and path.stat().st_size > MIN_FILE_BYTES]


def _any(rng: Generator, patterns: tuple[str, ...]) -> Path:
    return _files(patterns)[rng.integers(len(_files(patterns)))]


@cache
def _wallpaper(path: Path) -> RGB:
    (picture := Image.open(path)).thumbnail((LARGEST_SIDE, LARGEST_SIDE))
    return np.asarray(picture.convert("RGB"))


def wallpaper(rng: Generator) -> RGB:
    """A sharp photo about 2,000 pixels long."""
    return _wallpaper(_any(rng, WALLPAPERS))


@cache
def _clip_art(path: Path) -> Array | None:
    picture = PngImagePlugin.PngImageFile(path)  # `Image.open` refuses the largest before their size can be read.
    if not 300 < max(picture.size) < 3 * LARGEST_SIDE:
        return None
    (picture := picture.convert("RGBA")).thumbnail((1400, 1400))
    rgba = np.asarray(picture.crop(picture.getchannel("A").getbbox()))
    solid, partial = (rgba[..., 3] > 240).mean(), ((rgba[..., 3] > 15) & (rgba[..., 3] <= 240)).mean()
    return rgba if 0.1 < solid < 0.93 and partial < 0.08 * solid else None


def clip_art(rng: Generator) -> Array:
    """RGBA of a drawn object that has a clear background and no shadow of its own."""
    while (rgba := _clip_art(_any(rng, CLIP_ART))) is None:
        pass
    return rgba


def font(rng: Generator, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_any(rng, FONTS), max(6, size))
