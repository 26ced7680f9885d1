"""A SAM 2.1 checkpoint, run by transformers."""

from functools import cache
from typing import Any

import numpy as np

from figureground.core.arrays import RGB, Array, Floats
from figureground.core.errors import InputError, needs_extra
from figureground.core.geometry import Box
from figureground.core.resampling import resize

with needs_extra("sam"):
    import torch
    import transformers

# ImageNet's statistics on the scale of 0 to 255.
MEAN, DEVIATION = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)


class Sam:
    """One encoding of a picture serves any number of prompts. It runs on a GPU if there is one.

    Parameters
    ----------
    name : a name on the Hugging Face hub, or a folder
    side : of the square that pictures are stretched to; by default, the checkpoint's own
    """

    def __init__(self, name: str, side: int | None = None) -> None:
        try:
            stored = transformers.Sam2Config.get_config_dict(name)[0]
            if stored.get("model_type") not in ("sam2", "sam2_video"):
                raise ValueError("it is not a SAM 2 model")
            config: Any = transformers.Sam2Config.from_dict(stored | {"model_type": "sam2"})
            self.side = config.prompt_encoder_config.image_size = side or config.prompt_encoder_config.image_size
            config.vision_config.backbone_feature_sizes = [[self.side // stride] * 2 for stride in (4, 8, 16)]
            model = transformers.Sam2Model.from_pretrained(name, config=config)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the model {name}: {str(error).splitlines()[0]}") from error
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        self.model = model.eval().requires_grad_(False).to(self.device)

    def _tensor(self, values: Any, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.as_tensor(np.asarray(values), dtype=dtype, device=self.device)

    def encode(self, rgb: RGB) -> list[torch.Tensor]:
        pixels = (resize(rgb, (self.side, self.side)) - MEAN) / DEVIATION
        return [part.float() for part in self.model.get_image_embeddings(self._tensor(pixels).permute(2, 0, 1)[None])]

    def decode(
        self,
        encoding: list[torch.Tensor],
        frame: Box,
        box: Box | None,
        clicks: Array | None = None,
        *,
        several: bool = False,
    ) -> tuple[Floats, Floats]:
        """Mask logits over the encoded picture, of size `frame`, and the IoU that SAM expects of each mask.

        `clicks` has rows of x, y and 1 to keep or 0 to drop. With `several`, there are three masks in place of one.
        """
        scale, prompts = (self.side / frame.width, self.side / frame.height), {}
        if box:
            prompts["input_boxes"] = self._tensor(np.multiply(box, scale * 2))[None, None]
        if clicks is not None:
            prompts["input_points"] = self._tensor(clicks[:, :2] * scale)[None, None]
            prompts["input_labels"] = self._tensor(clicks[:, 2], torch.int64)[None, None]
        output = self.model(image_embeddings=encoding, multimask_output=several, **prompts)
        return output.pred_masks[0, 0].cpu().numpy(), output.iou_scores[0, 0].cpu().numpy()


@cache
def load(name: str) -> Sam:
    """The model of that name, loaded once."""
    return Sam(name)
