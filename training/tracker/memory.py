"""SAM 2.1's memory encoder and memory attention (Ravi et al., 2024)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.segmentation.hiera import sam_weights
from training.segmentation.mask_decoder import WIDTH, linear_from
from training.segmentation.pruning import Mlp
from training.tracker.decoder import loaded

HALVES = torch.arange(WIDTH).reshape(-1, 2).T.flatten()  # Rotary pairs, from neighbours to the two halves.


def _linear(prefix: str) -> nn.Linear:
    return linear_from(**sam_weights(f"{prefix}."))


def _mlp(inward: str, outward: str, activation: nn.Module) -> Mlp:
    mlp = Mlp(1, 1, activation)
    mlp.proj_in, mlp.proj_out = _linear(inward), _linear(outward)
    return mlp


class ConvNextBlock(nn.Module):
    def __init__(self, prefix: str) -> None:
        super().__init__()
        self.spread = loaded(nn.Conv2d(WIDTH, WIDTH, 7, padding=3, groups=WIDTH), f"{prefix}.depthwise_conv")
        self.norm = loaded(nn.LayerNorm(WIDTH, eps=1e-6), f"{prefix}.layer_norm")
        self.mlp = _mlp(f"{prefix}.pointwise_conv1", f"{prefix}.pointwise_conv2", nn.GELU())
        self.scale = sam_weights(f"{prefix}.")["scale"]

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens + self.scale * self.mlp(self.norm(self.spread(tokens.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)))


class MemoryEncoder(nn.Module):
    """A picture's features and an object's probability in; a memory of 64 channels for each token out."""

    def __init__(self) -> None:
        super().__init__()
        steps = [(4**n, f"memory_encoder.mask_downsampler.layers.{n}") for n in range(4)]
        self.steps = nn.ModuleList(loaded(nn.Conv2d(n, 4 * n, 3, 2, 1), f"{name}.conv") for n, name in steps)
        self.norms = nn.ModuleList(loaded(nn.LayerNorm(4 * n, eps=1e-6), f"{name}.layer_norm") for n, name in steps)
        self.from_mask = _linear("memory_encoder.mask_downsampler.final_conv")
        self.from_image, self.narrow = (
            _linear("memory_encoder.feature_projection"),
            _linear("memory_encoder.projection"),
        )
        self.fuser = nn.Sequential(*(ConvNextBlock(f"memory_encoder.memory_fuser.layers.{n}") for n in range(2)))

    def forward(self, at16: Tensor, probability: Tensor) -> Tensor:
        mask = probability * 20 - 10
        for step, norm in zip(self.steps, self.norms, strict=True):
            mask = functional.gelu(norm(step(mask.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)))
        return self.narrow(self.fuser(self.from_image(at16) + self.from_mask(mask))).reshape(-1, 64)


def _rotated(tokens: Tensor, rotation: tuple[Tensor, ...]) -> Tensor:
    (first, second), (cos, sin) = tokens.split(WIDTH // 2, dim=1), rotation
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=1)


class RotaryAttention(nn.Module):
    """With one head, the value and output layers fold into one, which runs after the values are mixed."""

    def __init__(self, prefix: str) -> None:
        super().__init__()
        query, key, value, output = (_linear(f"{prefix}.{name}_proj") for name in "qkvo")
        self.query = linear_from(query.weight[HALVES] / WIDTH**0.5, query.bias[HALVES] / WIDTH**0.5)
        self.key = linear_from(key.weight[HALVES], key.bias[HALVES])
        self.output = linear_from(output.weight @ value.weight, output(value.bias))

    def forward(self, query: Tensor, key: Tensor, value: Tensor, rotations: list[tuple[Tensor, ...]]) -> Tensor:
        scores = _rotated(self.query(query), rotations[0]) @ _rotated(self.key(key), rotations[1]).T
        return self.output(scores.softmax(dim=1) @ value)


class MemoryLayer(nn.Module):
    def __init__(self, prefix: str) -> None:
        super().__init__()
        self.own, self.cross = RotaryAttention(f"{prefix}.self_attn"), RotaryAttention(f"{prefix}.cross_attn_image")
        self.norms = nn.ModuleList(loaded(nn.LayerNorm(WIDTH), f"{prefix}.layer_norm{n}") for n in (1, 2, 3))
        self.mlp = _mlp(f"{prefix}.linear1", f"{prefix}.linear2", nn.ReLU())

    def forward(self, tokens: Tensor, keys: Tensor, values: Tensor, rotations: list[tuple[Tensor, ...]]) -> Tensor:
        normal = self.norms[0](tokens)
        tokens = tokens + self.own(normal, normal, normal, [rotations[0]] * 2)
        tokens = tokens + self.cross(self.norms[1](tokens), keys, values, rotations)
        return tokens + self.mlp(self.norms[2](tokens))


class MemoryAttention(nn.Module):
    """Conditions a picture's tokens on memories. Each of the two kinds of token comes with its rotary angles."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(MemoryLayer(f"memory_attention.layers.{n}") for n in range(4))
        self.norm = loaded(nn.LayerNorm(WIDTH), "memory_attention.layer_norm")

    def forward(self, tokens: Tensor, angles: Tensor, keys: Tensor, key_angles: Tensor, values: Tensor) -> Tensor:
        rotations = [(each.cos(), each.sin()) for each in (angles, key_angles)]
        for layer in self.layers:
            tokens = layer(tokens, keys, values, rotations)
        return self.norm(tokens)
