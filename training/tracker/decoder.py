"""SAM 2.1's mask decoder, for many prompts on one picture."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.segmentation.hiera import sam_weights
from training.segmentation.mask_decoder import WIDTH, Head, TwoWayTransformer, Upscale


def loaded(module: nn.Module, prefix: str) -> nn.Module:
    module.load_state_dict(sam_weights(f"{prefix}."))
    return module


class Decoder(nn.Module):
    """Out come, for each prompt, four masks' logits, expected IoUs and pointers, and the logit that it is in sight."""

    def __init__(self) -> None:
        super().__init__()
        sam = sam_weights("mask_decoder.")
        self.outputs = torch.cat([sam[f"{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")])
        self.no_mask = sam_weights("prompt_encoder.no_mask_embed.")["weight"][0]
        self.transformer = loaded(TwoWayTransformer(), "mask_decoder.transformer")
        self.to8, self.to4 = (Upscale(sam[f"upscale_conv{n}.weight"], sam[f"upscale_conv{n}.bias"]) for n in (1, 2))
        self.norm = loaded(nn.LayerNorm(64, eps=1e-6), "mask_decoder.upscale_layer_norm")
        self.masks = nn.ModuleList(loaded(Head(32), f"mask_decoder.output_hypernetworks_mlps.{n}") for n in range(4))
        self.quality = loaded(Head(4), "mask_decoder.iou_prediction_head")
        self.presence = loaded(Head(1), "mask_decoder.pred_obj_score_head")
        self.pointer = loaded(Head(WIDTH), "object_pointer_proj")

    def forward(self, at4: Tensor, at8: Tensor, at16: Tensor, position: Tensor, prompts: Tensor) -> tuple[Tensor, ...]:
        prompts = torch.cat([self.outputs.expand(prompts.shape[0], -1, -1), prompts], dim=1)
        tokens, image = self.transformer(prompts, (at16 + self.no_mask).flatten(1, 2), position)
        image = image.reshape(-1, at16.shape[1], at16.shape[2], WIDTH)
        image = functional.gelu(self.to4(functional.gelu(self.norm(self.to8(image) + at8))) + at4)
        weights = torch.stack([head(tokens[:, 2 + n]) for n, head in enumerate(self.masks)], dim=1)
        logits = (weights @ image.flatten(1, 2).transpose(1, 2)).reshape(-1, 4, at4.shape[1], at4.shape[2])
        return logits, self.quality(tokens[:, 1]).sigmoid(), self.pointer(tokens[:, 2:6]), self.presence(tokens[:, 0])
