"""The segmentation network: a narrowed SAM 2.1 that sees the window round the box, at any size, with a detail head."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from figureground.cutting.network.planes import PLANES
from figureground.cutting.prompt import SELECTIONS
from training.loop import constant
from training.segmentation.hiera import SAM_SIDE, Hiera, normalise, sam_weights
from training.segmentation.mask_decoder import WIDTH, Head, TwoWayTransformer, Upscale, fourier, linear_from

PROMPTS = len(PLANES) - 3
SAM_MASKS = 0, 2, 3  # The outputs of SAM that ours start from: its single mask, a part, the whole.
BOX_INSET = 0.92  # SAM expects tight boxes; ours are a little loose on average.


def convolution(inward: int, outward: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inward, outward, size, stride, (size - stride + 1) // 2, bias=False),
        nn.BatchNorm2d(outward),
        nn.ReLU(inplace=True),
    )


def plain(inward: int, outward: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    """A convolution without batch normalisation, for batches of one or two."""
    return nn.Sequential(nn.Conv2d(inward, outward, size, stride, (size - stride + 1) // 2), nn.ReLU(inplace=True))


def enlarged(features: Tensor, factor: float = 2.0) -> Tensor:
    return functional.interpolate(features, scale_factor=factor, mode="bilinear")


def silent(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    """A new branch starts at zero, so that training starts from what SAM does."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Residual(nn.Sequential):
    """Layers whose output is added to their input."""

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def _centres(length: int, stride: int, device: torch.device) -> Tensor:
    """Along one side: where the window's cells lie in SAM's square, from -1 to 1."""
    return (torch.arange(0, length, stride, device=device) * 2 + stride - length) / SAM_SIDE


def _span(profile: Tensor) -> Tensor:
    """Where the box starts and ends in SAM's square, from its coverage along one side."""
    profile = profile + 1e-6
    middle = (profile * _centres(profile.shape[1], 1, profile.device)).sum(dim=1) / profile.sum(dim=1)
    half = (profile / profile.amax(dim=1, keepdim=True)).sum(dim=1) * (BOX_INSET / SAM_SIDE)
    return torch.stack([middle - half, middle + half], dim=1)


class PromptTokens(nn.Module):
    """The box's corners and the hints' mean positions, read off their planes, after SAM's output tokens."""

    def __init__(self, sam: dict[str, Tensor]) -> None:
        super().__init__()
        outputs = [sam[f"mask_decoder.{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")]
        self.outputs = nn.Parameter(torch.cat(outputs))
        self.kinds = nn.Parameter(sam["prompt_encoder.point_embed.weight"])
        self.absent = nn.Parameter(sam["prompt_encoder.not_a_point_embed.weight"])
        self.register_buffer("frequencies", sam["shared_image_embedding.positional_embedding"])

    def forward(self, prompts: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens, and the positions of the picture's cells at stride 16."""
        down, across = (_centres(length, 16, prompts.device) for length in prompts.shape[2:])
        grid = torch.stack(torch.broadcast_tensors(across[None], down[:, None]), dim=-1)
        position = fourier(grid.flatten(0, 1), self.frequencies)
        corners = torch.stack([_span(prompts[:, 0].amax(dim=axis)) for axis in (1, 2)], dim=2)
        corners = fourier(corners, self.frequencies) + self.kinds[2:]
        hints = functional.avg_pool2d(prompts[:, 2:4], 16).flatten(2)
        mass = hints.sum(dim=2, keepdim=True)
        clicks = (hints / (mass + 1e-6)) @ position + self.kinds[:2].flip(0)
        clicks = torch.where(mass > 0, clicks, self.absent)
        return torch.cat([self.outputs.expand(len(prompts), -1, -1), corners, clicks], dim=1), position


class Pretrained(nn.Module):
    """The layers after the encoder that start from SAM's weights. Its two-step skips are folded into one."""

    def __init__(self) -> None:
        super().__init__()
        sam = sam_weights("")

        def layer(name: str) -> tuple[Tensor, Tensor]:
            return sam[f"{name}.weight"], sam[f"{name}.bias"]

        def skip(level: int) -> nn.Linear:
            neck, bias = layer(f"vision_encoder.neck.convs.{3 - level}")
            narrow = linear_from(*layer(f"mask_decoder.conv_s{level}"))
            return linear_from(narrow.weight @ neck.flatten(1), narrow(bias))

        self.tokens = PromptTokens(sam)
        self.from32, self.from16 = (linear_from(*layer(f"vision_encoder.neck.convs.{level}")) for level in (0, 1))
        self.from16.bias.data += sam["no_memory_embedding"].flatten() + sam["prompt_encoder.no_mask_embed.weight"][0]
        self.from8, self.from4 = skip(1), skip(0)
        self.to8, self.to4 = (Upscale(*layer(f"mask_decoder.upscale_conv{step}")) for step in (1, 2))
        self.norm, self.transformer = nn.LayerNorm(64, eps=1e-6), TwoWayTransformer()
        self.readers, self.quality = nn.ModuleList(Head(32) for _ in SELECTIONS), Head(4)
        self.norm.load_state_dict(sam_weights("mask_decoder.upscale_layer_norm."))
        self.transformer.load_state_dict(sam_weights("mask_decoder.transformer."))
        self.quality.load_state_dict(sam_weights("mask_decoder.iou_prediction_head."))
        for reader, number in zip(self.readers, SAM_MASKS, strict=True):
            reader.load_state_dict(sam_weights(f"mask_decoder.output_hypernetworks_mlps.{number}."))


class SegmentationNetwork(nn.Module):
    """From planes to logits.

    Out come a mask for each selection, the expected IoU of each, and the detail head's features at stride 4.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder = Hiera(), Pretrained()
        self.prompt4, self.prompt16 = plain(PROMPTS, 24, 4, 4), plain(24, 96, 4, 4)
        self.into_encoder, self.into_decoder = silent(nn.Linear(96, 384)), silent(nn.Linear(96, WIDTH))
        self.skip4 = nn.Sequential(nn.LayerNorm(96), nn.Linear(96, 24))
        self.mix4 = nn.Sequential(plain(32 + 24 + 24 + 1, 32, 1), plain(32, 32))
        self.context4 = nn.Sequential(
            plain(32 + 32, 48, 3, 2), plain(48, 48), silent(nn.Conv2d(48, 4 * 32, 1)), nn.PixelShuffle(2)
        )
        self.gaps = nn.Sequential(
            plain(32 + 24, 64, 3, 2),
            Residual(plain(64, 64), nn.Conv2d(64, 64, 3, padding=1)),
            silent(nn.Conv2d(64, 4 * 32, 1)),
            nn.PixelShuffle(2),
        )
        self.settle = Residual(plain(32, 32), silent(nn.Conv2d(32, 32, 3, padding=1)))
        self.narrow = nn.Conv2d(32, 16, 1)
        self.skip2, self.mix2 = plain(len(PLANES), 16, 2, 2), plain(16, 16)
        self.correction, self.fine = silent(nn.Conv2d(32, 1, 1)), silent(nn.Conv2d(16, 4, 1))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        sam, colours, prompts = self.decoder, normalise(planes[:, :3]), planes[:, 3:]
        at4, at8 = self.encoder.early(colours)
        prompt4 = self.prompt4(prompts)
        prompt16 = self.prompt16(prompt4).permute(0, 2, 3, 1)
        at16 = self.encoder.blocks[3](at8) + self.into_encoder(prompt16)
        for block in self.encoder.blocks[4:-1]:
            at16 = block(at16)
        at32 = sam.from32(self.encoder.blocks[-1](at16)).permute(0, 3, 1, 2)
        context = functional.interpolate(at32, scale_factor=2.0).permute(0, 2, 3, 1)
        image = sam.from16(at16) + context + self.into_decoder(prompt16)
        with torch.autocast(planes.device.type, enabled=False):
            tokens, position = sam.tokens(prompts)
        tokens, image = sam.transformer(tokens, image.flatten(1, 2), position)
        image = functional.gelu(
            sam.norm(sam.to8(image.reshape(-1, at16.shape[1], at16.shape[2], WIDTH)) + sam.from8(at8))
        )
        image = functional.gelu(sam.to4(image) + sam.from4(at4))
        weights = torch.stack([read(tokens[:, 2 + n]) for read, n in zip(sam.readers, SAM_MASKS, strict=True)], dim=2)
        coarse = (image.flatten(1, 2) @ weights).reshape(-1, at4.shape[1], at4.shape[2], len(SELECTIONS)).float()
        # The selections differ in which parts they take, and share where the edges lie.
        seen = torch.cat([image, self.skip4(at4), (coarse[..., :1] / 3).tanh()], dim=3).permute(0, 3, 1, 2)
        detail4 = self.mix4(torch.cat([seen, prompt4], dim=1))
        detail4 = detail4 + self.context4(torch.cat([detail4, seen[:, :32]], dim=1))
        detail4 = self.settle(detail4 + self.gaps(torch.cat([detail4, seen[:, 32:56]], dim=1)))
        detail2 = self.mix2(enlarged(self.narrow(detail4)) + self.skip2(torch.cat([colours, prompts], dim=1)))
        logits = enlarged(coarse.permute(0, 3, 1, 2) + self.correction(detail4), 4.0)
        logits = logits + functional.pixel_shuffle(self.fine(detail2), 2)
        quality = sam.quality(tokens[:, 1]).index_select(1, constant(SAM_MASKS, planes.device))
        return logits, quality, detail4


class Exported(nn.Module):
    """The network as it ships: probabilities, predicted IoUs, and the features."""

    def __init__(self, network: SegmentationNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, quality, features = self.network(planes)
        return logits.sigmoid(), quality.sigmoid(), features
