"""From the decoder's coarse logits to a result at full size."""

import math

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats
from figureground.core.geometry import Box, bounding_box
from figureground.core.resampling import resize_part
from figureground.cutting import Prompt, Session
from figureground.cutting.segmenter import Prediction
from figureground.cutting.session import Result

EXCLUDED = np.float32(-10)  # The logit of what is certainly not the object.
SPECK = 0.03  # Of the area of the largest part.


def box_iou(a: Box, b: Box) -> float:
    common = a.intersection(b).area
    return common / max(a.area + b.area - common, 1)


def bounds_of(logits: Floats, window: Box) -> Box | None:
    """The box in the photo round the positive logits."""
    cells = bounding_box(logits > 0)
    return cells and cells.scaled(*np.divide(window.shape, logits.shape)[::-1]).moved(window.x0, window.y0)


def without_strays(logits: Floats) -> Floats:
    """The logits less specks that lie outside the box of the larger parts, which they would stretch."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    main = bounding_box(np.append(False, areas >= SPECK * areas.max(initial=0)).take(parts.astype(int)))
    near: Array | list[int] = np.unique(parts[main.with_halo(2, logits.shape).slices]) if main else []
    return np.where((parts == 0) | np.isin(parts, near), logits, -np.abs(logits) - 1)


def probability_on(logits: Floats, window: Box, target: Box, zoom: float) -> Floats:
    """Logits that cover `window` as probabilities that cover `target`, with `zoom` samples to a logit at most."""
    scale = np.divide(logits.shape, window.shape)
    rows, columns = np.ceil(np.minimum(zoom * scale, 1) * target.shape).astype(int)
    edges = np.multiply(target.within(window), np.tile(scale[::-1], 2))
    smooth = cv2.resize(logits, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return 0.5 + 0.5 * np.tanh(resize_part(smooth, 2 * edges, (rows, columns)) / 2)


def outlined(session: Session, logits: Floats, window: Box, confidence: float, origin: str) -> Result:
    """The result for logits, some of them positive, that cover `window`. The session's method draws its outline."""
    cells = bounds_of(logits, window)
    assert cells
    prompt = Prompt(cells.with_halo(math.ceil(max(window.shape) / min(logits.shape)), session.photo.frame.shape))
    view = session.view(prompt)
    probability = cv2.convertScaleAbs(probability_on(logits, window, view.window, 4), alpha=255)
    return session.upsampled(view, Prediction(probability, confidence, origin))
