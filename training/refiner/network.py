"""The refiner: a small U-Net that draws alpha from colours, a coarse probability and the object's features."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from figureground.cutting.detail.refiner import FEATURES
from training.loop import constant
from training.segmentation.hiera import normalise
from training.segmentation.network import Residual, convolution, enlarged, silent


def _box_mean(maps: Tensor, side: int, stride: int = 1) -> Tensor:
    """Average pooling of eight channels as a convolution, which ONNX Runtime runs many times faster."""
    kernel = torch.full((8, 1, side, side), side**-2, device=maps.device)
    return functional.conv2d(maps, kernel, None, stride, (side - stride) // 2, 1, 8)


def _halved(planes: Tensor, mix: tuple[tuple[int, ...], ...], offsets: tuple[int, ...]) -> Tensor:
    """Sums of planes, at half the size."""
    kernel = constant(mix, planes.device)[..., None, None] * torch.full((2, 2), 0.25, device=planes.device)
    return functional.conv2d(planes, kernel, constant(offsets, planes.device).float(), 2)


def _side_colours(planes: Tensor) -> list[Tensor]:
    """At stride 4, the mean colours of sure ground and sure figure within 14 pixels, or 30 where those have none."""
    colours = _halved(planes, ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 0)) * 2, (0, 0, 0, 1) * 2)
    sure = _box_mean(_halved(planes, ((0, 0, 0, -1),) * 4 + ((0, 0, 0, 1),) * 4, (1,) * 4 + (0,) * 4), 3)
    near = _box_mean(_box_mean(colours * sure.square().square().square(), 2, 2), 3)
    mixed = near + 0.05 * _box_mean(_box_mean(near, 5), 7)
    return [normalise(mixed[:, at : at + 3] / (mixed[:, at + 3 : at + 4] + 1e-6)) for at in (0, 4)]


def _dot(one: Tensor, other: Tensor) -> Tensor:
    red, green, blue = (one * other).split(1, dim=1)
    return red + green + blue


def _unmixed(planes: Tensor, colours: Tensor) -> list[Tensor]:
    """Where each colour lies between the sides' colours, their contrast, and how far it lies off that line."""
    ground, figure = _side_colours(planes)
    length = (_dot(figure - ground, figure - ground) + 0.02).sqrt()
    smooth = torch.cat([ground, (figure - ground) / length, 1 / length, length.tanh()], dim=1)
    # The identity convolution keeps the enlargement in ONNX Runtime's fast layout.
    ground, direction, scale, contrast = enlarged(_box_mean(smooth, 1), 4.0).split([3, 3, 1, 1], dim=1)
    offset = colours - ground
    along = _dot(offset, direction)
    misfit = (_dot(offset, offset) - along * along).relu().sqrt() * scale
    return [(2 * along * scale - 1).clamp(-2, 2), contrast, misfit.tanh()]


class Refiner(nn.Module):
    """Planes and features in, alpha's logits out.

    It also sees where each colour lies between the nearby figure and ground colours, which is alpha itself where both
    are smooth. Its output weighs that against the coarse logits, and starts as the coarse logits alone.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down2 = convolution(7, 32, 4, 2)
        self.down4 = convolution(32, 48, 3, 2)
        self.down8 = convolution(48, 64, 3, 2)
        self.describe = convolution(FEATURES, 32, 1)
        self.middle = nn.Sequential(
            convolution(64 + 32, 64),
            convolution(64, 64),
            Residual(convolution(64, 64), silent(nn.Conv2d(64, 64, 1))),
            nn.Conv2d(64, 48, 1),
        )
        self.up4 = nn.Sequential(convolution(48, 48), nn.Conv2d(48, 32, 1))
        self.up2 = nn.Sequential(convolution(32, 32), silent(nn.Conv2d(32, 12, 1)), nn.PixelShuffle(2))

    def forward(self, planes: Tensor, features: Tensor) -> Tensor:
        colours, coarse = normalise(planes[:, :3]), planes[:, 3:]
        with torch.autocast(planes.device.type, enabled=False):
            odds, mixture = ((coarse + 0.01) / (1.01 - coarse)).log(), _unmixed(planes, colours)
        at2 = self.down2(torch.cat([colours, odds / 3, *mixture], dim=1))
        at4 = self.down4(at2)
        at8 = self.middle(torch.cat([self.down8(at4), self.describe(features)], dim=1))
        offset, trust, unmixing = self.up2(at2 + enlarged(self.up4(at4 + enlarged(at8)))).float().split(1, dim=1)
        return 3 * offset + (1.5 + trust) * odds + 2 * unmixing * mixture[0]
