"""The edge networks: small U-Nets that redraw a rough edge at the photo's own resolution."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.cutter import convolution, enlarged
from training.hiera import normalise


def _local_mean(colours: Tensor, weight: Tensor) -> Tensor:
    """The weighted mean colour within about 14 pixels, or about 30 where those have no weight."""
    near = functional.avg_pool2d(functional.avg_pool2d(torch.cat([colours * weight, weight], dim=1), 4), 3, 1, 1)
    mixed = near + 0.05 * functional.avg_pool2d(functional.avg_pool2d(near, 5, 1, 2), 7, 1, 3)
    return enlarged(mixed[:, :3] / (mixed[:, 3:] + 1e-4), 4.0)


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
            sure = functional.avg_pool2d(rough, 5, 1, 2, count_include_pad=False)
            ground = _local_mean(colours, (1 - sure).square().square().square())
            span = _local_mean(colours, sure.square().square().square()) - ground
            contrast, offset = span.square().sum(dim=1, keepdim=True) + 0.02, colours - ground
            share = (offset * span).sum(dim=1, keepdim=True) / contrast
            misfit = (offset - share * span).square().sum(dim=1, keepdim=True) / contrast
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
