"""A sticker border."""

import cv2
import numpy as np

from figureground.core.arrays import Array
from figureground.core.geometry import reframe
from figureground.finishing.cutout import Cutout
from figureground.finishing.style import RGBA
from figureground.images.pixels import full_scale, in_depth_of, solid

SMOOTHING = 0.35  # Of the border's width: wiggles in the object's outline that are shorter than this do not show.
_SUBPIXEL_BITS = 4


def _smoothed(contour: Array, sigma: float) -> Array:
    """A closed contour, blurred along its length and thinned to about one point for each `sigma`."""
    reach = int(3 * sigma)

    def blurred(points: Array) -> Array:
        wrapped = np.pad(points, ((reach, reach), (0, 0)), mode="wrap")
        return cv2.GaussianBlur(wrapped, (1, 2 * reach + 1), sigma)[reach:-reach]

    once = blurred(contour[:, 0].astype(np.float32))
    smooth = 2 * once - blurred(once)  # Blurring pulls a curve inwards; this puts it back.
    return np.rint(smooth[:: max(2, round(sigma))] * 2**_SUBPIXEL_BITS).astype(np.int32)


def border_round(cutout: Cutout, width: int, colour: RGBA) -> Cutout:
    """The object's shape grown by `width` pixels, in a colour whose values are in the cut-out's depth."""
    box = cutout.box.grown(width + 2, width + 2)
    mask = reframe(cutout.alpha > full_scale(cutout.alpha) // 2, cutout.box, box).view(np.uint8)
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    lines = [_smoothed(contour, max(1.5, SMOOTHING * width)) for contour in contours]
    mask *= 255
    cv2.polylines(
        mask, [np.vstack([line, line[:1]]) for line in lines], False, (255,), 2 * width, cv2.LINE_AA, _SUBPIXEL_BITS
    )
    alpha = in_depth_of(cutout.alpha, cv2.GaussianBlur(mask, (3, 3), 0.6))
    if colour[3] < full_scale(alpha):
        alpha = (alpha * np.float32(colour[3] / full_scale(alpha)) + 0.5).astype(alpha.dtype)
    return Cutout(box, solid(box.shape, colour[:3], alpha.dtype), alpha)
