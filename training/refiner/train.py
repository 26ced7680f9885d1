"""Training the refiner on the answers of the trained segmentation network."""

import pickle
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from figureground.core.files import write_atomically
from figureground.cutting.detail.refiner import snapped
from training.loop import RUNS, batch, mixed_precision, train, trained
from training.refiner.network import Refiner
from training.refiner.samples import Seen, random_tile, see
from training.segmentation.network import SegmentationNetwork

SCENES, BATCH = 2050, 16
# The steps at which each cycle ends, and its weights of cross-entropy and of indecision. Cross-entropy trains fast,
# but turns doubt into translucency, so the last cycle leaves most of it out.
CYCLES = (24000, 3.0, 0.0), (29000, 0.5, 8.0)
RATE = 4e-3


def seen_scenes(seed: int) -> list[Seen]:
    """Each scene is kept on disk, so an interrupted run goes on."""
    network, scenes = trained("segmentation", SegmentationNetwork()), []
    for number in range(SCENES):
        if not (path := RUNS / "refiner-scenes" / f"{number}.pickle").exists():
            write_atomically(path, pickle.dumps(see(np.random.default_rng([seed, number]), network)))
        scenes.append(pickle.loads(path.read_bytes()))
    return list(filter(None, scenes))


def train_refiner(seed: int = 2) -> None:
    torch.manual_seed(seed)
    model, scenes = Refiner(), seen_scenes(seed)

    def loss_of(entropy_weight: float, indecision_weight: float, rng: np.random.Generator) -> Tensor:
        tiles = [random_tile(rng, scenes[index]) for index in rng.integers(len(scenes), size=BATCH)]
        planes, features, target, weight = batch(tiles)
        with mixed_precision():
            logits = model(planes, features)
        alpha = snapped(logits.sigmoid())
        error = (alpha - target) * weight
        slopes = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
        entropy = functional.binary_cross_entropy_with_logits(logits, target, weight)
        crisp = functional.avg_pool2d(target * (1 - target), 9, 1, 4) < 0.04
        indecision = (alpha * (1 - alpha) * weight * crisp * (target * (1 - target) < 0.01)).mean()
        return 10 * (error.abs().mean() + slopes / 2) + entropy_weight * entropy + indecision_weight * indecision

    for steps, *weights in CYCLES:
        train("refiner", model, partial(loss_of, *weights), steps=steps, rate_of=lambda _: RATE, seed=seed)
