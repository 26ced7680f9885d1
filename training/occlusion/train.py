"""The network that orders two objects by their outlines, and its training."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from figureground.core.arrays import Floats
from figureground.core.instance import Instance
from figureground.stacking.occlusion import outline_planes
from training.loop import batch, train
from training.occlusion.samples import Overlap, cut_composite, drawn_overlap
from training.segmentation.network import convolution

STEPS, RATE = 10_000, 4e-3
DRAWN, CUT = 36, 12  # Pairs in a batch: from silhouettes, and from the cutting network's masks.
COMPOSITES = 1400


class OcclusionNetwork(nn.Module):
    """Planes in; out come the log odds that the first is in front. Swapping the two negates them."""

    def __init__(self) -> None:
        super().__init__()
        layers = [(3, 16, 2), (16, 32, 2), (32, 32, 1), (32, 48, 2), (48, 48, 1), (48, 64, 2), (64, 64, 1)]
        self.score = nn.Sequential(*(convolution(a, b, 3, stride) for a, b, stride in layers), nn.Conv2d(64, 1, 1))

    def forward(self, planes: Tensor) -> Tensor:
        scores = self.score(torch.cat([planes, planes[:, [1, 0, 2]]])).mean(dim=(1, 2, 3)).reshape(2, -1)
        return 4 * (scores[0] - scores[1])


def _samples(overlap: Overlap) -> list[Floats]:
    """The planes of each pair, with the object in front first."""
    regions, frame = overlap.regions, overlap.frame
    covered = Instance(frame, np.any([region.on(frame) for region in regions], axis=0))
    return [outline_planes(regions[ahead], regions[behind], covered) for behind, ahead in overlap.pairs]


def train_occlusion_network(steps: int = STEPS, seed: int = 0) -> None:
    torch.manual_seed(seed)
    model = OcclusionNetwork()
    cut = [sample for number in range(COMPOSITES) for sample in _samples(cut_composite(number)[1])]

    def loss_of(rng: np.random.Generator) -> Tensor:
        samples = [np.rot90(cut[at], rng.integers(4), (1, 2)) for at in rng.integers(len(cut), size=CUT)]
        while len(samples) < CUT + DRAWN:
            samples += _samples(drawn_overlap(rng))
        planes = batch([(sample[..., :: rng.choice([-1, 1])],) for sample in samples[: CUT + DRAWN]])[0]
        return functional.softplus(-model(planes)).mean()

    train("occlusion", model, loss_of, steps=steps, rate_of=lambda _: RATE, seed=seed)
