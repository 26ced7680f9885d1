"""Narrowing pretrained MLPs with little change to what they compute (Hassibi and Stork, 1993)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

ROUNDS = 8  # Neurons leave in groups, and the rest are ranked again after each.
DAMPING = 0.01  # Keeps the solution near the pretrained weights where examples are few.


class Mlp(nn.Module):
    """Two linear layers, which take the hidden width of whatever checkpoint they load."""

    def __init__(self, width: int, hidden: int, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation
        self.resize(width, hidden)
        self.register_load_state_dict_pre_hook(
            lambda _, state, prefix, *__: self.resize(*state[f"{prefix}proj_out.weight"].shape)
        )

    def resize(self, width: int, hidden: int) -> None:
        if not hasattr(self, "proj_in") or self.proj_in.out_features != hidden:
            self.proj_in, self.proj_out = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.proj_out(self.activation(self.proj_in(tokens)))


@torch.no_grad()
def prune(shares: dict[Mlp, float], run_examples: Callable[[], None]) -> None:
    """Keep the given share of each MLP's neurons, and refit its output layer on the examples' activations."""
    moments: dict[Mlp, Tensor | float] = dict.fromkeys(shares, 0.0)

    def record(mlp: Mlp, hidden: Tensor) -> None:
        rows = nn.functional.pad(hidden.flatten(0, -2), (0, 1), value=1)
        moments[mlp] = moments[mlp] + rows.T @ rows

    hooks = [mlp.activation.register_forward_hook(lambda _, __, out, mlp=mlp: record(mlp, out)) for mlp in shares]
    run_examples()
    for hook, (mlp, share) in zip(hooks, shares.items(), strict=True):
        hook.remove()
        moment = moments[mlp] + DAMPING * moments[mlp].diag().mean() * torch.eye(len(moments[mlp]))
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(moment))
        outward = torch.cat([mlp.proj_out.weight, mlp.proj_out.bias[:, None]], dim=1)
        width, hidden = mlp.proj_out.weight.shape
        kept = torch.arange(hidden)
        for size in torch.linspace(hidden, share * hidden, ROUNDS + 1)[1:].round().int().tolist():
            ranked = (outward.square().sum(dim=0) / inverse.diag())[:-1].argsort(descending=True)
            stay, leave = torch.cat([ranked[:size], torch.tensor([len(ranked)])]), ranked[size:]
            transfer = torch.linalg.solve(inverse[leave][:, leave], inverse[leave][:, stay])
            outward = outward[:, stay] - outward[:, leave] @ transfer
            inverse = inverse[stay][:, stay] - inverse[stay][:, leave] @ transfer
            kept = kept[stay[:-1]]
        mlp.load_state_dict(
            {
                "proj_in.weight": mlp.proj_in.weight[kept],
                "proj_in.bias": mlp.proj_in.bias[kept],
                "proj_out.weight": outward[:, :-1].reshape(width, -1),
                "proj_out.bias": outward[:, -1],
            }
        )
