"""The optimisation loop that all networks share: seeded, and resumed from its last checkpoint."""

import io
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from figureground.core.files import write_atomically

Model = TypeVar("Model", bound=nn.Module)
RUNS = Path("runs")
CHECKPOINT_SECONDS = 120
WARM_UP_STEPS = 150
DECAY_SHARE = 0.8  # The rate is level, then falls in a line to zero over this last share of the steps.


@cache
def fastest_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.device_count() else "cpu")


def mixed_precision() -> torch.autocast:
    """bfloat16 doubles the speed on processors that have it, and is ten times slower on others."""
    kind = fastest_device().type
    return torch.autocast(kind, torch.bfloat16, enabled=kind == "cuda" or torch.cpu._is_avx512_bf16_supported())


@cache
def constant(values: tuple[object, ...], device: torch.device) -> Tensor:
    """A tensor that is made once, since copying to a GPU waits for all its work."""
    return torch.tensor(values, device=device)


def soft_iou(a: Tensor, b: Tensor) -> Tensor:
    return (torch.minimum(a, b).sum(dim=(2, 3)) + 1) / (torch.maximum(a, b).sum(dim=(2, 3)) + 1)


def batch(samples: list[tuple[np.ndarray, ...]]) -> list[Tensor]:
    return [
        torch.from_numpy(np.stack(parts)).contiguous(memory_format=torch.channels_last)
        for parts in zip(*samples, strict=True)
    ]


def checkpoint_of(name: str) -> Path:
    return RUNS / f"{name}.pt"


def save(name: str, **state: object) -> None:
    torch.save(state, buffer := io.BytesIO())
    write_atomically(checkpoint_of(name), buffer.getvalue())


def _load(name: str) -> dict[str, Any]:
    return torch.load(checkpoint_of(name), "cpu", weights_only=True)


def trained(name: str, model: Model) -> Model:
    """The model with the weights of its last checkpoint, ready to run."""
    model.load_state_dict(_load(name)["model"])
    return model.eval().requires_grad_(False)


def _rate_share(step: int, steps: int) -> float:
    return min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (DECAY_SHARE * steps))


def train(
    name: str,
    model: nn.Module,
    loss_of: Callable[[np.random.Generator], Tensor],
    *,
    steps: int,
    rate_of: Callable[[str], float],
    seed: int,
) -> None:
    """Minimise `loss_of` with AdamW. `rate_of` gives the peak learning rate of each named parameter."""
    device = next(model.parameters()).device
    state = _load(name) if checkpoint_of(name).exists() else None
    if state:
        model.load_state_dict(state["model"])
    alike = defaultdict(list)
    for key, parameter in model.to(device, memory_format=torch.channels_last).named_parameters():
        if parameter.requires_grad:
            alike[rate_of(key), 0.05 * (parameter.ndim > 1)].append(parameter)
    groups = [{"params": members, "peak": peak, "weight_decay": decay} for (peak, decay), members in alike.items()]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    if state:
        optimiser.load_state_dict(state["optimiser"])
    losses, saved_at, parameters = [], time.monotonic(), list(model.parameters())
    for step in range(state["step"] + 1 if state else 1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * _rate_share(step, steps)
        loss = loss_of(np.random.default_rng([seed, step]))
        optimiser.zero_grad()
        loss.backward()
        # The fused optimiser skips a step whose gradient is not finite, without waiting for the GPU to say so.
        optimiser.found_inf = (~nn.utils.clip_grad_norm_(parameters, 1).isfinite()).float()
        optimiser.step()
        losses.append(loss.detach())
        if time.monotonic() > saved_at + CHECKPOINT_SECONDS or step == steps:
            save(name, model=model.state_dict(), optimiser=optimiser.state_dict(), step=step)
            print(f"{time.strftime('%X')} {name}: step {step} of {steps}, loss {torch.stack(losses).mean():.4f}")
            losses, saved_at = [], time.monotonic()
