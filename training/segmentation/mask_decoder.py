"""SAM's two-way mask decoder (Kirillov et al., 2023), on one picture's tokens. Names follow its checkpoint."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.segmentation.pruning import Mlp

WIDTH, HEADS = 256, 8


class Attention(nn.Module):
    def __init__(self, inner: int = WIDTH // 2) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj = (nn.Linear(WIDTH, inner) for _ in range(3))
        self.o_proj = nn.Linear(inner, WIDTH)

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        parts = self.q_proj(query), self.k_proj(key), self.v_proj(value)
        mixed = functional.scaled_dot_product_attention(*(p.unflatten(2, (HEADS, -1)).transpose(1, 2) for p in parts))
        return self.o_proj(mixed.transpose(1, 2).flatten(2))


class TwoWayLayer(nn.Module):
    def __init__(self, first: bool) -> None:
        super().__init__()
        self.first = first
        self.self_attn = Attention(WIDTH)
        self.cross_attn_token_to_image, self.cross_attn_image_to_token = Attention(), Attention()
        self.mlp = Mlp(WIDTH, 8 * WIDTH, nn.ReLU())
        self.layer_norm1, self.layer_norm2, self.layer_norm3, self.layer_norm4 = (nn.LayerNorm(WIDTH) for _ in range(4))

    def forward(self, tokens: Tensor, image: Tensor, prompt: Tensor, position: Tensor) -> tuple[Tensor, Tensor]:
        if self.first:
            tokens = self.layer_norm1(self.self_attn(tokens, tokens, tokens))
        else:
            tokens = self.layer_norm1(tokens + self.self_attn(tokens + prompt, tokens + prompt, tokens))
        placed = image + position
        tokens = self.layer_norm2(tokens + self.cross_attn_token_to_image(tokens + prompt, placed, image))
        tokens = self.layer_norm3(tokens + self.mlp(tokens))
        return tokens, self.layer_norm4(image + self.cross_attn_image_to_token(placed, tokens + prompt, tokens))


class TwoWayTransformer(nn.Module):
    """Prompt tokens and image tokens attend to each other; both come back."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList([TwoWayLayer(True), TwoWayLayer(False)])
        self.final_attn_token_to_image = Attention()
        self.layer_norm_final_attn = nn.LayerNorm(WIDTH)

    def forward(self, prompt: Tensor, image: Tensor, position: Tensor) -> tuple[Tensor, Tensor]:
        tokens = prompt
        for layer in self.layers:
            tokens, image = layer(tokens, image, prompt, position)
        tokens = tokens + self.final_attn_token_to_image(tokens + prompt, image + position, image)
        return self.layer_norm_final_attn(tokens), image


class Head(nn.Module):
    """Three linear layers that read one token."""

    def __init__(self, outward: int) -> None:
        super().__init__()
        self.proj_in, self.proj_out = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, outward)
        self.layers = nn.ModuleList([nn.Linear(WIDTH, WIDTH)])

    def forward(self, token: Tensor) -> Tensor:
        return self.proj_out(self.layers[0](self.proj_in(token).relu()).relu())


def linear_from(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight.flatten(1), "bias": bias})
    return layer


class Upscale(nn.Module):
    """A 2 x 2 transposed convolution on channels-last tokens, as one matrix product."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.spread = linear_from(weight.permute(2, 3, 1, 0).flatten(0, 2), bias.repeat(4))

    def forward(self, tokens: Tensor) -> Tensor:
        rows, columns = tokens.shape[1:3]
        cells = self.spread(tokens).reshape(-1, columns, 2, self.spread.out_features // 2)
        return cells.transpose(1, 2).reshape(-1, 2 * rows, 2 * columns, self.spread.out_features // 4)


def fourier(points: Tensor, frequencies: Tensor) -> Tensor:
    """SAM's code for (x, y) positions between -1 and 1."""
    angles = 2 * torch.pi * (points[..., :1] * frequencies[0] + points[..., 1:] * frequencies[1])
    return torch.cat([angles.sin(), angles.cos()], dim=-1)
