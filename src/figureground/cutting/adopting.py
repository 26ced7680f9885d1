"""Cuts from masks that were made elsewhere."""

import cv2
import numpy as np

from figureground.arrays import Mask
from figureground.cutting.edges import sharpen
from figureground.cutting.result import Cut
from figureground.cutting.task import Answer, Task
from figureground.geometry import Box
from figureground.regions import Region


def _enlarged(task: Task, region: Region, frame: Box) -> Mask:
    sx, sy = frame.width / task.frame.width, frame.height / task.frame.height
    rows, columns = task.window.scaled(sx, sy).shape
    # The window's edges fall between the small copy's pixels.
    step_x, step_y = sx * task.window.width / columns, sy * task.window.height / rows
    left, top = task.window.x0 * sx - region.box.x0, task.window.y0 * sy - region.box.y0
    to_region = np.array([[step_x, 0, left + (step_x - 1) / 2], [0, step_y, top + (step_y - 1) / 2]])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    rough = cv2.warpAffine(region.mask * np.uint8(255), to_region, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
    return sharpen(task.photo.rgb, cv2.GaussianBlur(rough, (3, 3), 0.6))


def adopt(task: Task, region: Region, confidence: float, frame: Box | None = None) -> Cut:
    """A cut with a given mask. One made on a smaller copy of the photo, of size `frame`, gets new edges."""
    mask = region.on(task.window) if frame is None else _enlarged(task, region, frame)
    return Cut(task, Answer(task.confine(mask), confidence, "given"))
