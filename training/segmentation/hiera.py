"""Hiera-tiny (Ryali et al., 2023) less its last block, started from SAM 2.1's image encoder."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from training.loop import constant
from training.segmentation.pruning import Mlp

SAM = "facebook/sam2.1-hiera-tiny"
HEAD_WIDTH = 96
WHOLE, HALVES = 0, -1  # Attention over all of the picture, or within halves of each side that is long.
LONG_SIDE = 22  # Tokens.
# Per block: channels in, channels out, attention window in tokens.
BLOCKS = [
    *[(96, 96, 8), (96, 192, 8), (192, 192, 4), (192, 384, 4)],
    *[(384, 384, HALVES), (384, 384, WHOLE)] * 3,
    (384, 768, WHOLE),
]
DROP_PATH = 0.08
SAM_SIDE = 1024
POSITION_CELLS = 40  # The picture takes the positions of so many cells in the middle of SAM's square.
# ImageNet's statistics on the 0..255 scale, which SAM's weights expect.
MEAN, DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def sam_weights(prefix: str) -> dict[str, Tensor]:
    saved = load_file(hf_hub_download(SAM, "model.safetensors"))
    return {name.removeprefix(prefix): value for name, value in saved.items() if name.startswith(prefix)}


def _pool(tokens: Tensor) -> Tensor:
    return functional.max_pool2d(tokens.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


class Block(nn.Module):
    """Attention and an MLP on tokens of shape (batch, rows, columns, channels).

    A block that widens the channels also halves the rows and columns.
    """

    def __init__(self, inward: int, outward: int, window: int) -> None:
        super().__init__()
        self.window, self.width = window, outward
        self.layer_norm1 = nn.LayerNorm(inward, eps=1e-6)
        self.layer_norm2 = nn.LayerNorm(outward, eps=1e-6)
        self.attn = nn.ModuleDict({"qkv": nn.Linear(inward, 3 * outward), "proj": nn.Linear(outward, outward)})
        self.mlp = Mlp(outward, 4 * outward, nn.GELU())
        self.proj = nn.Linear(inward, outward) if inward != outward else None

    def _heads(self, tokens: Tensor, window: tuple[int, int], across: int) -> Tensor:
        """(batch, rows, columns, channels) as (windows, heads, tokens, head width)."""
        heads = self.width // HEAD_WIDTH
        if self.window == WHOLE:
            return tokens.flatten(1, 2).unflatten(2, (heads, HEAD_WIDTH)).transpose(1, 2)
        tiles = tokens.reshape(-1, window[0], across, window[1], heads, HEAD_WIDTH).permute(0, 2, 4, 1, 3, 5)
        return tiles.reshape(-1, heads, window[0] * window[1], HEAD_WIDTH)

    def _added(self, tokens: Tensor, branch: Tensor) -> Tensor:
        """In training, the late blocks' branches are now and then left out (Huang et al., 2016)."""
        if not self.training or self.window > 0 or self.proj is not None:
            return tokens + branch
        return torch.addcmul(tokens, branch, functional.dropout(torch.ones_like(tokens[:, :1, :1, :1]), DROP_PATH))

    def forward(self, tokens: Tensor) -> Tensor:
        window = query_window = self.window, self.window
        if self.window == HALVES:
            window = query_window = tuple(side // (1 + (side >= LONG_SIDE)) for side in tokens.shape[1:3])
        across = 1 if self.window == WHOLE else tokens.shape[2] // window[1]
        normal = self.layer_norm1(tokens)
        # Three products, because splitting the result of one would copy it.
        thirds = zip(self.attn["qkv"].weight.split(self.width), self.attn["qkv"].bias.split(self.width), strict=True)
        query, key, value = (functional.linear(normal, weight, bias) for weight, bias in thirds)
        if self.proj is not None:
            tokens, query, query_window = _pool(self.proj(normal)), _pool(query), (self.window // 2,) * 2
        mixed = functional.scaled_dot_product_attention(
            self._heads(query, query_window, across),
            self._heads(key, window, across),
            self._heads(value, window, across),
        )
        if self.window == WHOLE:
            mixed = mixed.transpose(1, 2)
        else:
            mixed = mixed.reshape(-1, across, self.width // HEAD_WIDTH, *query_window, HEAD_WIDTH)
            mixed = mixed.permute(0, 3, 1, 4, 2, 5)
        tokens = self._added(tokens, self.attn["proj"](mixed.reshape(-1, *tokens.shape[1:3], self.width)))
        return self._added(tokens, self.mlp(self.layer_norm2(tokens)))


class Hiera(nn.Module):
    """Blocks for features at strides 4 to 32 of a picture whose sides are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        weights = sam_weights("vision_encoder.backbone.")
        self.patch_embed = nn.ModuleDict({"projection": nn.Conv2d(3, 96, 7, stride=4, padding=3)})
        self.blocks = nn.ModuleList(Block(*shape) for shape in BLOCKS)
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
        position = functional.interpolate(weights["pos_embed"], SAM_SIDE // 4, mode="bicubic")
        middle = slice((SAM_SIDE // 4 - POSITION_CELLS) // 2, (SAM_SIDE // 4 + POSITION_CELLS) // 2)
        self.register_buffer("position", functional.avg_pool2d(position[..., middle, middle], 4), persistent=False)
        self.register_buffer("window_position", weights["pos_embed_window"].permute(0, 2, 3, 1), persistent=False)

    def early(self, normalised: Tensor) -> tuple[Tensor, Tensor]:
        """Tokens at strides 4 and 8."""
        patches = self.patch_embed["projection"](normalised)
        rows, columns = patches.shape[2:]
        patches = patches + functional.interpolate(self.position, (rows, columns), mode="bilinear")
        fine = self.blocks[0](patches.permute(0, 2, 3, 1) + self.window_position.repeat(1, rows // 8, columns // 8, 1))
        return fine, self.blocks[2](self.blocks[1](fine))


def normalise(rgb: Tensor) -> Tensor:
    """Pictures of shape (batch, 3, rows, columns) in 0..255, as the encoder expects them."""
    return (rgb - constant(MEAN, rgb.device).view(3, 1, 1)) / constant(DEVIATION, rgb.device).view(3, 1, 1)
