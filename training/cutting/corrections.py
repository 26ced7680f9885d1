"""A simulated user who corrects a batch of the network's answers, on the device that they are on."""

import torch
from torch import Tensor
from torch.nn import functional

from figureground.cutting.network.planes import HINT_DISC
from training.cutting.feed import Batch
from training.loop import constant

GROSS_ERROR_SHARE = 0.3  # The network itself makes too few such errors to learn from.
SCRIBBLE_SHARE = 0.15


def _chance(like: Tensor, share: float) -> Tensor:
    return torch.rand(len(like), 1, 1, 1, device=like.device) < share


def _total(maps: Tensor) -> Tensor:
    return maps.sum(dim=(1, 2, 3), keepdim=True)


def _mistaken(targets: Tensor) -> tuple[Tensor, Tensor]:
    """A truth and a grossly wrong answer: another meaning of the box, or the object less a part."""
    auto, one, everything = targets[:, :3].split(1, dim=1)
    blotches = functional.interpolate(torch.randn_like(auto[..., :3, :3]), auto.shape[2:], mode="bicubic")
    truth, answer = auto, auto * (blotches < 0.5)
    for wanted, given in (auto, everything), (everything, auto), (auto, one), (one, auto), (auto - one, auto):
        chosen = (_total(wanted) > 100) & (_total((wanted - given).abs()) > 0.08 * _total(wanted)) & _chance(auto, 0.6)
        truth, answer = torch.where(chosen, wanted, truth), torch.where(chosen, given, answer)
    return truth.clamp(0, 1), answer


def _hints(truth: Tensor, answer: Tensor, counted: Tensor) -> Tensor:
    """Planes to keep and to drop, with a click or a short scribble near the middle of the largest error."""
    sides, device = torch.cat([truth, ~truth], dim=1), truth.device
    depth = errors = (sides & (truth != answer) & counted).float()
    for size in 3, 7, 15, 31:
        across = functional.avg_pool2d(errors, (1, size), 1, (0, size // 2))
        depth = depth + errors * functional.avg_pool2d(across, (size, 1), 1, (size // 2, 0)).square()
    best = (depth * (0.9 + 0.1 * torch.rand_like(depth))).flatten(1).argmax(dim=1).view(-1, 1, 1, 1)
    rows, columns = truth.shape[2:]
    y = torch.arange(rows, device=device)[:, None] - best // columns % rows
    x = torch.arange(columns, device=device) - best % columns
    dx, dy = torch.randn(2, *best.shape, device=device) * (rows / 8) * _chance(truth, SCRIBBLE_SHARE)
    along = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-6)).clamp(-1, 1)
    side = torch.arange(2, device=device).view(2, 1, 1) == best // (rows * columns)
    marks = (torch.hypot(x - along * dx, y - along * dy) < 0.6) & sides & side & (_total(errors) > 0)
    disc = constant(tuple(map(tuple, HINT_DISC.tolist())), device).float().repeat(2, 1, 1, 1)
    return (functional.conv2d(marks.float(), disc, padding="same", groups=2) > 0.5).float()


def corrected(batch: Batch, probability: Tensor, overlap: Tensor, count: int) -> Batch:
    """So many of the samples again, mostly the worst, each with a hint about the network's answer."""
    chosen = ((1.04 - overlap) / torch.empty_like(overlap).exponential_()).topk(count).indices
    batch, answer = {name: value[chosen] for name, value in batch.items()}, probability[chosen]
    planes, targets = batch["planes"], batch["targets"]
    truth = targets[:, :1]
    gross = _chance(truth, GROSS_ERROR_SHARE) & (_total(planes[:, 5:7]) == 0)
    truth, answer = (torch.where(gross, *pair) for pair in zip(_mistaken(targets), (truth, answer), strict=True))
    if "tiles" in batch:  # They show the first meaning of the box, so with another they do not count.
        batch["tiles"][:, :, 4] *= ~gross
    planes[:, 5:7] = torch.maximum(planes[:, 5:7], _hints(truth > 0.5, answer > 0.5, targets[:, 3:4] > 0.2))
    planes[:, 7:], targets[:, :3] = 2 * answer - 1, truth.clone()
    return batch
