"""Training the two edge networks."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from figureground.cutting.detail.matting import opacity_of
from training.loop import batch, train
from training.refiner.network import mask_edger, matte_edger
from training.refiner.samples import mask_sample, matte_sample
from training.segmentation.network import enlarged

MASK_STEPS, MATTE_STEPS = 10000, 11000
BATCH = 24
RATE = 5e-3


def train_mask_edger(steps: int = MASK_STEPS, seed: int = 0) -> None:
    torch.manual_seed(seed)
    model = mask_edger()

    def loss_of(rng: np.random.Generator) -> Tensor:
        planes, target, _ = batch([mask_sample(rng) for _ in range(BATCH)])
        # In use, each step enlarges the network's own answer at half the size, errors and all.
        with torch.no_grad():
            own = enlarged(model(functional.avg_pool2d(planes[: BATCH // 2], 2)).sigmoid())
        planes[: BATCH // 2, 3:] = own
        return 10 * functional.binary_cross_entropy_with_logits(model(planes), target)

    train("edge", model, loss_of, steps=steps, rate_of=lambda _: RATE, seed=seed)


def train_matte_edger(steps: int = MATTE_STEPS, seed: int = 0) -> None:
    torch.manual_seed(seed)
    model = matte_edger()

    def loss_of(rng: np.random.Generator) -> Tensor:
        planes, target, weight = batch([matte_sample(rng) for _ in range(BATCH)])
        logits = model(planes)
        error = (opacity_of(logits.sigmoid()) - target) * weight
        slopes = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
        return 10 * (error.abs().mean() + slopes / 2) + functional.binary_cross_entropy_with_logits(
            logits, target, weight
        )

    train("matte", model, loss_of, steps=steps, rate_of=lambda _: RATE, seed=seed)
