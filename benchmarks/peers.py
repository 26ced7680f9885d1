"""The programs that figureground is measured against."""

from typing import Any

import cv2
import numpy as np

from figureground.core.arrays import RGB, Mask
from figureground.core.geometry import Box

SAM = "facebook/sam2.1-hiera-tiny"


def grabcut(rgb: RGB, box: Box) -> Mask:
    """OpenCV's grabCut with 5 iterations."""
    if box.shape == rgb.shape[:2]:
        box = box.grown(-1, -1)  # grabCut refuses a box that leaves it no background.
    labels = np.zeros(rgb.shape[:2], np.uint8)
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(rgb, labels, (box.x0, box.y0, box.width, box.height), *models, 5, cv2.GC_INIT_WITH_RECT)
    return (labels & 1).astype(bool)


class Sam:
    """SAM 2.1 hiera-tiny in PyTorch: one encoding for each photo, then one box prompt for each object."""

    def __init__(self) -> None:
        from transformers import Sam2Model, Sam2Processor

        self.model = Sam2Model.from_pretrained(SAM).eval().requires_grad_(False)
        self.processor = Sam2Processor.from_pretrained(SAM)

    def encode(self, rgb: RGB) -> Any:
        inputs = self.processor(images=rgb, return_tensors="pt")
        return self.model.get_image_embeddings(inputs["pixel_values"]), inputs["original_sizes"]

    def cut(self, encoded: Any, box: Box) -> Mask:
        embeddings, sizes = encoded
        prompt = self.processor(input_boxes=[[list(box)]], original_sizes=sizes, return_tensors="pt")
        output = self.model(image_embeddings=embeddings, input_boxes=prompt["input_boxes"], multimask_output=False)
        return self.processor.post_process_masks(output.pred_masks, sizes)[0][0, 0].numpy()
