"""The edge networks: small U-Nets that redraw a rough edge at the photo's own resolution."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.segmentation.hiera import normalise
from training.segmentation.network import convolution, enlarged


def _box_mean(maps: Tensor, side: int, stride: int = 1) -> Tensor:
    """Average pooling of eight channels as a convolution, which ONNX Runtime runs many times faster."""
    return functional.conv2d(maps, torch.full((8, 1, side, side), side**-2), None, stride, (side - stride) // 2, 1, 8)


def _halved(planes: Tensor, mix: list[list[int]], offsets: list[int]) -> Tensor:
    """Sums of planes, at half the size."""
    kernel = torch.tensor(mix)[..., None, None] * torch.full((2, 2), 0.25)
    return functional.conv2d(planes, kernel, torch.tensor(offsets, dtype=torch.float32), 2)


def _side_colours(planes: Tensor) -> list[Tensor]:
    """At stride 4, the mean colours of sure ground and sure figure within 14 pixels, or 30 where those have none."""
    colours = _halved(planes, [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]] * 2, [0, 0, 0, 1] * 2)
    sure = _box_mean(_halved(planes, [[0, 0, 0, -1]] * 4 + [[0, 0, 0, 1]] * 4, [1] * 4 + [0] * 4), 3)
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


class Edger(nn.Module):
    """RGB and a rough opacity in, logits out. The sides of the picture are multiples of 8.

    With `unmix`, the network also sees where each colour lies between the nearby figure and ground colours,
    which is alpha itself where both are smooth.
    """

    def __init__(self, widths: tuple[int, int, int], *, unmix: bool) -> None:
        super().__init__()
        at2, at4, at8 = widths
        self.unmix = unmix
        self.down2 = convolution(7 if unmix else 4, at2, 4 if unmix else 2, 2)
        self.down4 = convolution(at2, at4, 3, 2)
        self.down8 = nn.Sequential(convolution(at4, at8, 3, 2), convolution(at8, at8), nn.Conv2d(at8, at4, 1))
        self.up4 = nn.Sequential(convolution(at4, at4), nn.Conv2d(at4, at2, 1))
        self.up2 = nn.Sequential(convolution(at2, at2), nn.Conv2d(at2, 8 if unmix else 4, 1), nn.PixelShuffle(2))

    def forward(self, planes: Tensor) -> Tensor:
        colours, rough = normalise(planes[:, :3]), planes[:, 3:]
        cues = [colours, 2 * rough - 1, *(_unmixed(planes, colours) if self.unmix else [])]
        at2 = self.down2(torch.cat(cues, dim=1))
        at4 = self.down4(at2)
        out = self.up2(at2 + enlarged(self.up4(at4 + enlarged(self.down8(at4)))))
        logits = 3 * out[:, :1] + 2 * cues[1]
        return logits + out[:, 1:] * cues[2] if self.unmix else logits


def mask_edger() -> Edger:
    return Edger((16, 32, 32), unmix=False)


def matte_edger() -> Edger:
    return Edger((24, 32, 48), unmix=True)
