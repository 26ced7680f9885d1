"""The edge networks: small U-Nets that redraw a rough edge at the photo's own resolution."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.cutter import convolution, enlarged
from training.hiera import normalise


def _box_mean(maps: Tensor, channels: int, size: tuple[int, int], stride: int = 1) -> Tensor:
    """Average pooling as a convolution, which ONNX Runtime runs many times faster."""
    kernel = torch.full((channels, 1, *size), 1 / (size[0] * size[1]))
    return functional.conv2d(maps, kernel, None, stride, [(side - stride) // 2 for side in size], groups=channels)


def _side_colours(colours: Tensor, rough: Tensor) -> list[Tensor]:
    """The mean colours of sure ground and sure figure within about 14 pixels, or 30 where those have none."""
    sure = _box_mean(_box_mean(rough, 1, (5, 1)), 1, (1, 5)), _box_mean(_box_mean(1 - rough, 1, (5, 1)), 1, (1, 5))
    weights = [side.square().square().square() for side in sure[::-1]]
    maps = torch.cat([part for weight in weights for part in (colours * weight, weight)], dim=1)
    near = _box_mean(_box_mean(maps, 8, (4, 4), 4), 8, (3, 3))
    mixed = near + 0.05 * _box_mean(_box_mean(near, 8, (5, 5)), 8, (7, 7))
    return [enlarged(mixed[:, at : at + 3] / (mixed[:, at + 3 : at + 4] + 1e-4), 4.0) for at in (0, 4)]


def _dot(one: Tensor, other: Tensor) -> Tensor:
    return functional.conv2d(one * other, torch.ones(1, 3, 1, 1))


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
        cues = [colours, 2 * rough - 1]
        if self.unmix:
            ground, figure = _side_colours(colours, rough)
            span, offset = figure - ground, colours - ground
            contrast = _dot(span, span) + 0.02
            share = _dot(offset, span) / contrast
            rest = offset - share * span
            misfit = _dot(rest, rest) / contrast
            cues += [(2 * share - 1).clamp(-2, 2), contrast.sqrt().tanh(), misfit.sqrt().tanh()]
        at2 = self.down2(torch.cat(cues, dim=1))
        at4 = self.down4(at2)
        out = self.up2(at2 + enlarged(self.up4(at4 + enlarged(self.down8(at4)))))
        logits = 3 * out[:, :1] + 2 * cues[1]
        return logits + out[:, 1:] * cues[2] if self.unmix else logits


def mask_edger() -> Edger:
    return Edger((16, 32, 32), unmix=False)


def matte_edger() -> Edger:
    return Edger((24, 32, 48), unmix=True)
