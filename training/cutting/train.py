"""Training the segmentation network and the refiner together."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import default_collate

from figureground.cutting.detail.refiner import snapped
from figureground.cutting.network.planes import FAST_SIDE
from training.cutting.corrections import corrected
from training.cutting.feed import Batch, Feed, Group, decoded
from training.cutting.samples import random_sample
from training.cutting.tiles import is_crisp, refiner_inputs
from training.data.stock import Stock
from training.loop import checkpoint_of, constant, fastest_device, mixed_precision, soft_iou, train, trained
from training.refiner.network import Refiner
from training.segmentation.network import SegmentationNetwork
from training.segmentation.pruning import prune

STEPS = 12000
SCALE = 7 if fastest_device().type == "cuda" else 1  # Batches are so much larger, and the rates higher by its root.
SMALL_SIDES = 128, FAST_SIDE, FAST_SIDE, FAST_SIDE, FAST_SIDE, 224
LARGE_SIDES = FAST_SIDE, 224, 288, 288, 352, 352, 448, 448, 512, 512
# A step adds up one batch of each group. With each: the share of its samples that are corrections, and its weight.
GROUPS = (
    (Group(SMALL_SIDES, 5 * SCALE, large=False, cores=0.25), 0.28, 0.4),
    (Group(LARGE_SIDES, 3 * SCALE, large=True, cores=0.7), 0.15, 0.6),
)
SELECTION_WEIGHTS = 0.6, 0.25, 0.15
REFINER_WEIGHT = 0.3
MIN_IOU = 0.6  # A scene of which the network took the wrong object teaches nothing about edges.
# The first match gives a parameter's learning rate.
RATES = {
    "refiner.": 1e-3,
    "network.encoder.p": 8e-6,
    **{f"network.encoder.blocks.{early}.": 8e-6 for early in range(3)},
    "network.encoder.": 2.3e-5,
    "network.decoder.": 5e-5,
    "network.into_": 1e-4,
    "network.": 3.5e-4,
}
CALIBRATION_SAMPLES = 200


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.network, self.refiner = SegmentationNetwork(), Refiner()


def _narrow(network: SegmentationNetwork, seed: int) -> None:
    """Prune away a third to a half of each MLP, to fit the limits on time and size."""
    stock = Stock(np.random.default_rng(seed))

    def run_examples() -> None:
        for _ in range(CALIBRATION_SAMPLES):
            network(decoded(default_collate([random_sample(stock, FAST_SIDE, large=False)]))["planes"])

    *blocks, last = network.encoder.blocks
    halved = [last, *network.decoder.transformer.layers]
    prune({block.mlp: 2 / 3 for block in blocks} | {block.mlp: 1 / 2 for block in halved}, run_examples)


def _mask_loss(logits: Tensor, quality: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """The mean loss of a batch, and the IoU of each of its masks."""
    masks, weight, probability = targets[:, :3], targets[:, 3:], logits.sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(logits, masks, reduction="none")
    entropy = ((entropy - torch.special.entr(masks) - torch.special.entr(1 - masks)) * weight).mean(dim=(2, 3))
    error = entropy.clamp(min=0) + 1 - soft_iou(probability * weight, masks * weight)
    overlap = soft_iou((probability.detach() > 0.5) * weight, (masks > 0.5) * weight)
    doubt = functional.binary_cross_entropy_with_logits(quality, overlap, reduction="none")
    # The root makes a small flaw in a good mask count, beside the gross errors of ambiguous boxes.
    return (((error + 0.01).sqrt() + 0.2 * doubt) @ constant(SELECTION_WEIGHTS, logits.device)).mean(), overlap


def _alpha_loss(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy trains fast, but turns doubt into translucency, so indecision beside a crisp edge costs extra."""
    alpha = snapped(logits.sigmoid())
    error = (alpha - target) * weight
    slopes = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
    entropy = functional.binary_cross_entropy_with_logits(logits, target, weight)
    indecision = (alpha * (1 - alpha) * weight * is_crisp(target) * (target * (1 - target) < 0.01)).mean()
    return 10 * (error.abs().mean() + slopes / 2) + 1.5 * entropy + 5 * indecision


def _loss(rng: np.random.Generator, model: Networks, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """The loss of a batch, and the probability and IoU of each first answer."""
    planes = batch["planes"].contiguous(memory_format=torch.channels_last)
    with mixed_precision():
        logits, quality, features = (output.float() for output in model.network(planes))
    loss, overlap = _mask_loss(logits.contiguous(), quality, batch["targets"])
    probability = logits[:, :1].detach().sigmoid()
    if "tiles" in batch:
        tiles = batch["tiles"].flatten(0, 1)
        inputs = refiner_inputs(rng, tiles, batch["places"], probability, features)
        with mixed_precision():
            alpha = model.refiner(*(each.contiguous(memory_format=torch.channels_last) for each in inputs))
        weight = (batch["tiles"][:, :, 4:] * (overlap[:, 0] > MIN_IOU).view(-1, 1, 1, 1, 1)).flatten(0, 1) / 255
        loss = loss + REFINER_WEIGHT * _alpha_loss(alpha, tiles[:, 3:4] / 255, weight)
    return loss, probability, overlap[:, 0]


def train_cutting(seed: int = 0) -> None:
    """Start from the checkpoint "cutting-start" if there is one, and otherwise from SAM."""
    torch.manual_seed(seed)
    model = Networks()
    if checkpoint_of("cutting-start").exists():
        trained("cutting-start", model)
    elif not checkpoint_of("cutting").exists():
        _narrow(model.network.eval(), seed)
    feeds = [Feed(group) for group, _, _ in GROUPS]
    retries: dict[tuple[int, ...], Batch] = {}  # For each size and shape of batch: corrections of its last answers.

    def loss_of(rng: np.random.Generator) -> Tensor:
        total = 0
        for feed, (group, corrections, weight) in zip(feeds, GROUPS, strict=True):
            batch = feed.take(rng)
            for name, value in retries.get(batch["planes"].shape, {}).items():
                batch[name][: len(value)] = value
            loss, probability, overlap = _loss(rng, model, batch)
            count = int(group.size * corrections + rng.random())
            retries[batch["planes"].shape] = corrected(batch, probability, overlap, count) if count else {}
            total = total + weight * loss
        return total

    def rate_of(parameter: str) -> float:
        return SCALE**0.5 * next(rate for start, rate in RATES.items() if parameter.startswith(start))

    torch.backends.cuda.enable_cudnn_sdp(False)  # It would build a plan for each shape.
    model.train().requires_grad_(True).to(fastest_device())
    train("cutting", model, loss_of, steps=STEPS, rate_of=rate_of, seed=seed)
