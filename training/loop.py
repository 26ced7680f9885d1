"""The optimisation loop that all networks share: seeded, and resumed from its last checkpoint."""

import io
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from figureground.core.files import write_atomically

RUNS = Path("runs")
CHECKPOINT_STEPS = 200
WARM_UP_STEPS = 80
DECAY_SHARE = 0.8  # The rate is level, then falls in a line to zero over this last share of the steps.


def mixed_precision() -> torch.autocast:
    """bfloat16 doubles the speed on processors that have it, and is ten times slower on others."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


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


def trained(name: str, model: nn.Module) -> nn.Module:
    """The model with the weights of its last checkpoint, ready to run."""
    model.load_state_dict(torch.load(checkpoint_of(name), weights_only=True)["model"])
    return model.eval().requires_grad_(False)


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
    checkpoint = checkpoint_of(name)
    state = torch.load(checkpoint, weights_only=True) if checkpoint.exists() else None
    if state:
        model.load_state_dict(state["model"])
    groups = [
        {"params": [parameter], "peak": rate_of(key), "weight_decay": 0.05 * (parameter.ndim > 1)}
        for key, parameter in model.to(memory_format=torch.channels_last).named_parameters()
        if parameter.requires_grad
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    if state:
        optimiser.load_state_dict(state["optimiser"])
    losses = []
    for step in range(state["step"] + 1 if state else 1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (DECAY_SHARE * steps))
        loss = loss_of(np.random.default_rng([seed, step]))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1, error_if_nonfinite=True)
        optimiser.step()
        losses.append(loss.item())
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            save(name, model=model.state_dict(), optimiser=optimiser.state_dict(), step=step)
            print(f"{time.strftime('%X')} {name}: step {step} of {steps}, loss {np.mean(losses):.4f}", flush=True)
            losses.clear()
