"""Training the network that weighs the ownership cues."""

import io
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

import figureground as fg
from figureground.borders import classifier
from figureground.borders.contours import Contours, trace
from figureground.borders.view import View
from figureground.core.arrays import RGB, Array
from figureground.core.files import write_atomically
from figureground.evaluation import LabelledBorders
from figureground.models import WEIGHTS
from figureground.stacking.depth_order import at_working_scale, visible_parts
from training.data.borders import labelled_photos
from training.occlusion.samples import cut_composite

HIDDEN, STEPS, PAIRS_IN_BATCH, SITES_PER_PAIR = 48, 600, 384, 6
RATE, DECAY, DROPOUT = 6e-3, 6, 0.35
COMPOSITES, COMPOSITE_WEIGHT = 700, 0.6
FOLDS = 4


@dataclass(frozen=True)
class TrainingSample:
    """A picture's cues, and for each pair how many labelled points its first and second region own."""

    contours: Contours
    cues: dict[str, Array]
    votes: Array
    weight: float = 1.0

    def features(self, used: Collection[str] | None) -> Array:
        """All cues side by side, with zeros for those not `used`."""
        return np.concatenate(
            [cue * (used is None or name in used) for name, cue in self.cues.items()], axis=2, dtype=np.float32
        )


def _cues(rgb: RGB, labels: Array) -> tuple[Contours, dict[str, Array]]:
    contours = trace(labels)
    return contours, classifier.cues(contours, View.of(np.ascontiguousarray(rgb)))


def photo_sample(photo: LabelledBorders, *, mirrored: bool = False) -> TrainingSample:
    step = -1 if mirrored else 1
    return TrainingSample(*_cues(photo.rgb[:, ::step], photo.regions[:, ::step]), photo.votes())


def composite_sample(number: int) -> TrainingSample:
    """Objects over each other, with the masks that `layers` would get. Only the borders between two objects count."""
    scene, overlap = cut_composite(number)
    rgb, regions = at_working_scale(fg.open(scene.rgb), overlap.regions)
    contours, cues = _cues(rgb, visible_parts(rgb, regions))
    owned = contours.pair_lengths * (contours.names[contours.pairs[:, 0]] > 0)
    return TrainingSample(contours, cues, np.stack([0 * owned, owned], axis=1), COMPOSITE_WEIGHT)


def fit(samples: list[TrainingSample], used: Collection[str] | None = None, seed: int = 0) -> dict[str, Array]:
    """Minimise the cross-entropy of each pair's mean odds over a few of its sites."""
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    features = torch.from_numpy(np.concatenate([sample.features(used) for sample in samples], axis=1))
    sites, chances, shares, start = [], [], [], 0
    for sample in samples:
        contours = sample.contours
        for pair in np.flatnonzero(sample.votes.sum(axis=1)):
            own = np.flatnonzero(contours.pair_of_site == pair)
            sites.append(start + rng.choice(own, 64, p=contours.lengths[own] / contours.lengths[own].sum()))
            chances.append(sample.weight * sample.votes[pair].sum() ** 0.6)
            shares.append(sample.votes[pair, 0] / sample.votes[pair].sum())
        start += len(contours.sites)
    table, targets, width = np.array(sites), torch.tensor(shares, dtype=torch.float32), features.shape[2]
    fixed = {"mean": features.mean(dim=(0, 1)), "deviation": features.std(dim=(0, 1)) + 1e-6}
    shapes = {"own": (width, HIDDEN), "other": (width, HIDDEN), "bias": (HIDDEN,), "out": (HIDDEN,), "direct": (width,)}
    learned = {
        name: (0.03 * torch.randn(shape, generator=generator)).requires_grad_() for name, shape in shapes.items()
    }
    optimiser = torch.optim.AdamW(learned.values(), RATE, weight_decay=DECAY)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        pairs = rng.choice(len(table), PAIRS_IN_BATCH, p=np.divide(chances, sum(chances)))
        chosen = features[:, table[pairs[:, None], rng.integers(64, size=(len(pairs), SITES_PER_PAIR))]]
        kept = (torch.rand(len(pairs), 1, width, generator=generator) > DROPOUT) / (1 - DROPOUT)
        odds = classifier.site_odds(fixed["mean"] + (chosen - fixed["mean"]) * kept, fixed | learned).mean(dim=1)
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(odds, targets[pairs]).backward()
        optimiser.step()
    return {name: value.detach().numpy() for name, value in (fixed | learned).items()}


def odds_of(sample: TrainingSample, weights: dict[str, Array], used: Collection[str] | None = None) -> Array:
    return classifier.pooled_odds(sample.contours, sample.features(used), weights)


def accuracy(odds: Iterable[Array], samples: Iterable[TrainingSample]) -> float:
    votes = np.vstack([sample.votes for sample in samples])
    return float(np.where(np.concatenate(list(odds)) >= 0, *votes.T).sum() / votes.sum())


def held_out_odds(
    plain: list[TrainingSample], mirrored: list[TrainingSample], extra: list[TrainingSample]
) -> list[Array]:
    """Each photo's odds from a model that has not seen it."""
    models = [
        fit([sample for both in (plain, mirrored) for n, sample in enumerate(both) if n % FOLDS != fold] + extra)
        for fold in range(FOLDS)
    ]
    return [odds_of(sample, models[n % FOLDS]) for n, sample in enumerate(plain)]


def training_samples() -> tuple[list[TrainingSample], list[TrainingSample], list[TrainingSample]]:
    photos = labelled_photos("train")
    return (
        [photo_sample(p) for p in photos],
        [photo_sample(p, mirrored=True) for p in photos],
        [composite_sample(number) for number in range(COMPOSITES)],
    )


def train_ownership() -> None:
    plain, mirrored, extra = training_samples()
    held_out = held_out_odds(plain, mirrored, extra)
    print(f"ownership: cross-validated accuracy {accuracy(held_out, plain):.3f}")
    # Scale the odds so that confidence is calibrated on photos that the model has not seen.
    odds, votes = np.concatenate(held_out), np.vstack([sample.votes for sample in plain])
    scale = min(np.arange(0.3, 3, 0.05), key=lambda s: (votes * np.logaddexp(0, s * np.outer(odds, (-1, 1)))).sum())
    weights = fit(plain + mirrored + extra)
    np.savez(
        buffer := io.BytesIO(), **weights | {name: weights[name] * np.float32(scale) for name in ("out", "direct")}
    )
    write_atomically(WEIGHTS / "ownership.npz", buffer.getvalue())
