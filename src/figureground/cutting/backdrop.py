"""A plain backdrop, whose colour shows what is too fine for the network: spokes, wires, and the gaps between them."""

from dataclasses import dataclass

import cv2
import numpy as np

from figureground.arrays import RGB, Array, Floats, Mask
from figureground.images.drawing import fitted
from figureground.images.resampling import resize
from figureground.regions import opened, widened

PLAIN, PLAIN_SHARE = 6, 0.85  # A backdrop is plain if this share of it is this near to a smooth surface, of 255.
FAINT, CLEAR = 10, 40  # How far from it a strand is: as the network sees it, and at its own size.
THIN = 0.012  # Of the window's length: half the width of the widest strand.
OPEN_SHARE = 0.15  # The network has seen through a space if its mask leaves this share of it open.
LONGEST = 1600  # Pixels. Strands are looked for at no more than this size.
_STEP = 8  # Network pixels between the samples of the surface.
_FEWEST_SAMPLES = 40


def _scaled(mask: Mask, shape: tuple[int, ...]) -> Array:
    return resize(mask * np.uint8(255), shape)


def _radius(mask: Mask) -> int:
    return max(2, round(THIN * max(mask.shape)))


@dataclass(frozen=True)
class Backdrop:
    """The backdrop's own `colours`, and at the network's size the `picture` and what lies `outside` the box."""

    colours: RGB
    picture: RGB
    outside: Mask

    @classmethod
    def behind(cls, figure: Mask, planes: Floats) -> "Backdrop | None":
        """A quadratic surface through the colours round a figure in the network's planes, if they are that plain."""
        grid = (slice(_STEP // 2, None, _STEP),) * 2
        picture, bare = planes[:3].transpose(1, 2, 0), ~widened(figure, 2)[grid]
        y, x = np.indices(bare.shape) / len(bare) - 0.5
        terms, used = np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y]), bare
        for _ in range(3):  # Shadows fall out of the fit.
            if np.count_nonzero(used) < _FEWEST_SAMPLES:
                return None
            surface = terms @ np.linalg.lstsq(terms[used], picture[grid][used], rcond=None)[0]
            misfit = np.abs(picture[grid] - surface).max(axis=2)
            used = bare & (misfit <= max(PLAIN, misfit[used].mean()))
        if (misfit[bare] <= PLAIN).mean() < PLAIN_SHARE:
            return None
        colours, picture = (np.ascontiguousarray(each.clip(0, 255) + 0.5, np.uint8) for each in (surface, picture))
        return cls(colours, picture, (planes[3] == 0) & planes[3].any())

    def differing(self, rgb: RGB, least: int = FAINT) -> Mask:
        """Where a picture of any size is unlike the backdrop. An edge lies halfway between the two colours."""
        red, green, blue = cv2.split(cv2.absdiff(rgb, cv2.resize(self.colours, rgb.shape[1::-1])))
        contrast = np.maximum(np.maximum(red, green), blue)
        alike, halfway = contrast <= least, cv2.dilate(contrast, np.ones((3, 3), np.uint8)) // 2
        return ~(alike | (widened(alike, 1) & (contrast <= halfway)))

    def _strands(self, rgb: RGB, mask: Mask, least: int, beside: Mask | bool = False) -> Mask:
        """What is thin and unlike the backdrop, and runs out from the mask, or on to `beside`, within the box."""
        radius, differs = _radius(mask), self.differing(rgb, least)
        bodies = mask | opened(differs, radius)
        thin = differs & ~bodies
        count, parts = cv2.connectedComponents(thin.view(np.uint8))
        attached, reaching, leaving = (
            np.bincount(parts[thin & place], minlength=count) > 0
            for place in (
                widened(mask, 2),
                ~widened(bodies, 2 * radius) | beside,
                _scaled(self.outside, mask.shape) == 255,
            )
        )
        thin[thin] = (attached & reaching & ~leaving)[parts[thin].view(np.int32)]
        return thin

    def _gaps(self, rgb: RGB, mask: Mask) -> Mask:
        """The backdrop between the strands of each enclosed space, if the mask leaves some of that open already."""
        alike = ~self.differing(rgb)
        spaces = np.pad(~opened(~alike, _radius(mask) // 2), 1, constant_values=True)
        count, parts = cv2.connectedComponents(spaces.view(np.uint8), connectivity=4)
        numbers = parts[1:-1, 1:-1][alike].view(np.int32)
        is_open = np.bincount(numbers, ~mask[alike], count) > OPEN_SHARE * np.bincount(numbers, minlength=count)
        is_open[int(parts[0, 0])] = False  # A white object may merge with the backdrop round it.
        alike[alike] = is_open[numbers]
        return alike

    def with_strands(self, rgb: RGB, mask: Mask) -> Mask:
        """A picture's mask with the strands that it lacks, and the gaps between them, if the small one shows any."""
        if not self._strands(self.picture, _scaled(mask, self.outside.shape) > 127, FAINT).any():
            return mask
        shape = fitted(mask.shape, min(LONGEST, max(mask.shape)))
        picture, solid = resize(rgb, shape), _scaled(mask, shape) > 127
        gaps = self._gaps(picture, solid)
        strands = self._strands(picture, solid, CLEAR, widened(gaps, 2))
        return (mask | (_scaled(strands, mask.shape) > 127)) & (_scaled(gaps, mask.shape) <= 127)
