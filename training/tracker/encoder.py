"""SAM 2.1's image encoder, Hiera-tiny (Ryali et al., 2023), for pictures of any size. Names follow its checkpoint."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.segmentation.hiera import sam_weights
from training.segmentation.mask_decoder import linear_from
from training.segmentation.pruning import Mlp

HEAD_WIDTH = 96
# Per block: channels out, and the attention window in tokens (0 is the whole picture).
BLOCKS = [(96, 8), (192, 8), (192, 4), (384, 4), *[(384, 14), (384, 0)] * 3, (768, 14), (768, 7)]
STAGE_ENDS = 0, 2, 9, 11
MEAN, DEVIATION = torch.tensor([123.675, 116.28, 103.53]), torch.tensor([58.395, 57.12, 57.375])


def _halved(tokens: Tensor) -> Tensor:
    return functional.max_pool2d(tokens.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


class Block(nn.Module):
    """SAM pads the picture to whole windows. Here the windows grow instead, which wastes nothing on small pictures."""

    def __init__(self, inward: int, outward: int, window: int) -> None:
        super().__init__()
        self.window, self.width, self.heads = window, outward, outward // HEAD_WIDTH
        self.layer_norm1, self.layer_norm2 = nn.LayerNorm(inward, eps=1e-6), nn.LayerNorm(outward, eps=1e-6)
        self.attn = nn.ModuleDict({"qkv": nn.Linear(inward, 3 * outward), "proj": nn.Linear(outward, outward)})
        self.mlp = Mlp(outward, 4 * outward, nn.GELU())
        self.proj = nn.Linear(inward, outward) if inward != outward else None

    def _windows(self, tokens: Tensor, down: int, across: int) -> Tensor:
        rows, columns = tokens.shape[1] // down, tokens.shape[2] // across
        tiles = tokens.reshape(down, rows, across, columns, self.heads, HEAD_WIDTH).permute(0, 2, 4, 1, 3, 5)
        return tiles.reshape(-1, self.heads, rows * columns, HEAD_WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        down, across = (size // self.window if self.window else 1 for size in tokens.shape[1:3])
        normal, joint = self.layer_norm1(tokens), self.attn["qkv"]
        query, key, value = (
            functional.linear(normal, joint.weight[at : at + self.width], joint.bias[at : at + self.width])
            for at in range(0, 3 * self.width, self.width)
        )
        if self.proj is not None:
            tokens, query = _halved(self.proj(normal)), _halved(query)
        query, key, value = (self._windows(part, down, across) for part in (query, key, value))
        mixed = (query @ key.transpose(2, 3) * HEAD_WIDTH**-0.5).softmax(dim=3) @ value
        rows, columns = tokens.shape[1:3]
        mixed = mixed.reshape(down, across, self.heads, rows // down, columns // across, HEAD_WIDTH)
        tokens = tokens + self.attn["proj"](mixed.permute(0, 3, 1, 4, 2, 5).reshape(1, rows, columns, self.width))
        return tokens + self.mlp(self.layer_norm2(tokens))


class Encoder(nn.Module):
    """Colours from 0 to 255 and their positions in; features at strides 4, 8 and 16 out. Channels come last."""

    def __init__(self) -> None:
        super().__init__()
        self.patch_embed = nn.ModuleDict({"projection": nn.Conv2d(3, 96, 7, stride=4, padding=3)})
        widths = [96, *(width for width, _ in BLOCKS)]
        self.blocks = nn.ModuleList(Block(inward, *block) for inward, block in zip(widths, BLOCKS, strict=False))
        sam = sam_weights("")
        self.load_state_dict({name: sam[f"vision_encoder.backbone.{name}"] for name in self.state_dict()})
        necks = [
            (sam[f"vision_encoder.neck.convs.{n}.weight"], sam[f"vision_encoder.neck.convs.{n}.bias"])
            for n in (3, 2, 1, 0)
        ]
        for n in range(2):  # The decoder narrows the two fine levels at once, so both steps fold into one.
            narrow = linear_from(sam[f"mask_decoder.conv_s{n}.weight"], sam[f"mask_decoder.conv_s{n}.bias"])
            necks[n] = narrow.weight @ necks[n][0].flatten(1), narrow(necks[n][1])
        self.necks = nn.ModuleList(linear_from(*neck) for neck in necks)

    def forward(self, rgb: Tensor, position: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        tokens = self.patch_embed["projection"](((rgb.float() - MEAN) / DEVIATION).permute(0, 3, 1, 2))
        tokens, levels = tokens.permute(0, 2, 3, 1) + position, []
        for index, block in enumerate(self.blocks):
            tokens = block(tokens)
            if index in STAGE_ENDS:
                levels.append(self.necks[len(levels)](tokens))
        context = functional.interpolate(levels[3].permute(0, 3, 1, 2), scale_factor=2.0).permute(0, 2, 3, 1)
        return levels[0], levels[1], levels[2] + context
