"""Training the cutting network."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from figureground.core.files import write_atomically
from training.loop import batch, checkpoint_of, mask_loss, soft_iou, train, trained
from training.segmentation.network import Cutter
from training.segmentation.pruning import prune
from training.segmentation.samples import Sample, corrected, random_sample

CYCLES = 4400, 8200  # The steps at which the learning rate has fallen to zero.
# Of the last cycle's weights in the result. Alone, they too readily leave out what rests on an object.
LAST_SHARE = 0.6
FRESH, CORRECTED = 5, 3  # Samples in a batch. The corrected ones answer errors that the last step made.
READING_WEIGHTS = torch.tensor([0.6, 0.25, 0.15])
RATES = {"encoder": 3.5e-5, "decoder": 7e-5, "into_encoder": 3e-4, "into_decoder": 3e-4}
NEW_LAYER_RATE = 1.5e-3
CALIBRATION_BATCHES = 24


def narrowed_cutter(seed: int) -> Cutter:
    """The untrained network, with a third to a half of each MLP pruned away to fit the time and size limits."""
    model, rng = Cutter().eval(), np.random.default_rng(seed)

    def run_examples() -> None:
        for _ in range(CALIBRATION_BATCHES):
            model(batch([random_sample(rng) for _ in range(FRESH + CORRECTED)])[0])

    *blocks, last = model.encoder.blocks
    halved = [last, *model.decoder.transformer.layers]
    prune({block.mlp: 2 / 3 for block in blocks} | {block.mlp: 1 / 2 for block in halved}, run_examples)
    return model.train()


def train_cutter(seed: int = 0) -> nn.Module:
    """Train in two cycles, and average their weights (Izmailov et al., 2018)."""
    torch.manual_seed(seed)
    model = Cutter() if checkpoint_of("cutter").exists() else narrowed_cutter(seed)
    retries: list[Sample] = []

    def loss_of(rng: np.random.Generator) -> Tensor:
        samples = [*retries, *(random_sample(rng) for _ in range(FRESH + CORRECTED - len(retries)))]
        planes, targets = batch(samples)
        targets, weight = targets[:, :3], targets[:, 3:]
        logits, quality = model(planes)
        probability = logits.detach().sigmoid()
        overlap = soft_iou((probability > 0.5) * weight, (targets > 0.5) * weight)
        chances = (1.04 - overlap[:, 0].double()).numpy()
        chosen = rng.choice(len(samples), CORRECTED, replace=False, p=chances / chances.sum())
        retries[:] = [corrected(rng, samples[index], probability[index, 0].numpy()) for index in chosen]
        doubt = functional.binary_cross_entropy_with_logits(quality, overlap, reduction="none")
        return ((mask_loss(logits, targets, weight) + 0.2 * doubt) @ READING_WEIGHTS).mean()

    def rate_of(name: str) -> float:
        return RATES.get(name.split(".")[0], NEW_LAYER_RATE)

    for steps in CYCLES:
        if not (kept := checkpoint_of(f"cutter-{steps}")).exists():
            train("cutter", model, loss_of, steps=steps, rate_of=rate_of, seed=seed)
            write_atomically(kept, checkpoint_of("cutter").read_bytes())
    first, last = (trained(f"cutter-{steps}", Cutter()) for steps in CYCLES)
    for early, late in zip(first.state_dict().values(), last.state_dict().values(), strict=True):
        if late.is_floating_point():
            late.copy_(early.lerp(late, LAST_SHARE))
    return last
