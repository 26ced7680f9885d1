"""Training the segmentation network: first on small inputs, then on all sizes."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from figureground.cutting.network.planes import FAST_SIDE
from training.loop import batch, checkpoint_of, mixed_precision, save, soft_iou, train, trained
from training.segmentation.network import SegmentationNetwork
from training.segmentation.pruning import prune
from training.segmentation.samples import Sample, corrected, random_sample

SMALL_STEPS, ALL_SIZES_STEPS = 8200, 2200
# A step adds up groups of samples. Each is (the sides to draw from, samples, share of corrections, weight in the loss).
Group = tuple[tuple[int, ...], int, float, float]
SMALL_GROUPS: list[Group] = [((FAST_SIDE,), 8, 0.38, 1)]
ALL_SIZES_GROUPS: list[Group] = [
    ((128, FAST_SIDE, FAST_SIDE, FAST_SIDE), 4, 0.33, 0.3),
    ((192, 224, 256, 288), 3, 0.22, 0.34),
    ((320, 384, 384, 448), 1, 0.1, 0.18),
    ((320, 352, 416, 448), 1, 0.1, 0.18),
]
SELECTION_WEIGHTS = torch.tensor([0.6, 0.25, 0.15])
RATES = {"encoder": 3.5e-5, "decoder": 7e-5, "into_encoder": 2e-4, "into_decoder": 2e-4}
NEW_LAYER_RATE = 8e-4
CALIBRATION_BATCHES = 24
ALL_SIZES_SHARE = 0.7  # Of the second stage in the result. Alone, it is worse on held-out COCO objects.


def narrowed_network(seed: int) -> SegmentationNetwork:
    """The untrained network, with a third to a half of each MLP pruned away to fit the time and size limits."""
    model, rng = SegmentationNetwork().eval(), np.random.default_rng(seed)

    def run_examples() -> None:
        for _ in range(CALIBRATION_BATCHES):
            model(batch([random_sample(rng) for _ in range(8)])[0])

    *blocks, last = model.encoder.blocks
    halved = [last, *model.decoder.transformer.layers]
    prune({block.mlp: 2 / 3 for block in blocks} | {block.mlp: 1 / 2 for block in halved}, run_examples)
    return model


def _loss(outputs: list[Tensor], targets: Tensor) -> tuple[Tensor, Tensor]:
    """The mean loss of a group, and the IoU of each of its masks."""
    logits, quality, _, softness = outputs
    masks, weight, probability = targets[:, :3].clamp(0, 1), targets[:, 3:4], logits.sigmoid()
    entropy = (functional.binary_cross_entropy_with_logits(logits, masks, reduction="none") * weight).mean(dim=(2, 3))
    entropy = entropy - ((torch.special.entr(masks) + torch.special.entr(1 - masks)) * weight).mean(dim=(2, 3))
    error = entropy.clamp(min=0) + 1 - soft_iou(probability * weight, masks * weight)
    overlap = soft_iou((probability.detach() > 0.5) * weight, (masks > 0.5) * weight)
    doubt = functional.binary_cross_entropy_with_logits(quality, overlap, reduction="none")
    wanted = targets[:, 4:, 2::4, 2::4]
    misread = functional.binary_cross_entropy_with_logits(softness, wanted.clamp(min=0), wanted >= 0)
    # The root makes a small flaw in a good mask count, beside the gross errors of ambiguous boxes.
    return (((error + 0.01).sqrt() + 0.2 * doubt) @ SELECTION_WEIGHTS).mean() + misread, overlap


def _train(name: str, model: SegmentationNetwork, groups: list[Group], steps: int, seed: int) -> None:
    retries: dict[int, list[Sample]] = defaultdict(list)  # By side: corrections of the errors of earlier steps.

    def loss_of(rng: np.random.Generator) -> Tensor:
        total = torch.zeros(())
        for sides, count, correction_share, weight in groups:
            side = int(rng.choice(sides))
            samples = [retries[side].pop() if retries[side] else random_sample(rng, side) for _ in range(count)]
            planes, targets = batch(samples)
            with mixed_precision():
                outputs = [output.float() for output in model(planes)]
            loss, overlap = _loss(outputs, targets.contiguous())
            chances = (1.04 - overlap[:, 0].double()).numpy()
            for index in rng.choice(count, rng.binomial(count, correction_share), False, chances / chances.sum()):
                retries[side].append(corrected(rng, samples[index], outputs[0][index, 0].detach().sigmoid().numpy()))
            total = total + weight * loss
        return total

    def rate_of(parameter: str) -> float:
        return RATES.get(parameter.split(".")[0], NEW_LAYER_RATE)

    train(name, model.train().requires_grad_(True), loss_of, steps=steps, rate_of=rate_of, seed=seed)


def train_small(seed: int = 0) -> None:
    torch.manual_seed(seed)
    model = SegmentationNetwork() if checkpoint_of("segmentation-small").exists() else narrowed_network(seed)
    _train("segmentation-small", model, SMALL_GROUPS, SMALL_STEPS, seed)


def train_all_sizes(seed: int = 1) -> None:
    torch.manual_seed(seed)
    model = trained("segmentation-small", SegmentationNetwork())
    _train("segmentation-all-sizes", model, ALL_SIZES_GROUPS, ALL_SIZES_STEPS, seed)


def average_stages() -> None:
    """Interpolate the two stages' weights (Wortsman et al., 2022), apart from the heads for fine detail."""
    small, result = (trained(f"segmentation-{stage}", SegmentationNetwork()) for stage in ("small", "all-sizes"))
    for (name, late), early in zip(result.named_parameters(), small.parameters(), strict=True):
        if not name.startswith(("context4", "softness")):
            late.copy_(early.lerp(late, ALL_SIZES_SHARE))
    save("segmentation", model=result.state_dict())
