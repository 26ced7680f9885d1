"""A back-to-front order from pairwise claims that may form cycles: the minimum feedback arc set."""

from collections import deque

import numpy as np

from figureground.core.arrays import Array

EXACT_UP_TO = 13  # Regions in cycles. The exact search takes 2 ** n steps.
MAX_SWEEPS = 20


def _exact(claims: Array) -> list[int]:
    """The best order, by the best order of every subset. `claims[f, b]` is the weight of f being in front of b."""
    count = len(claims)
    subsets = np.arange(1 << count)
    members = subsets[:, None] >> np.arange(count) & 1
    gains, sizes = members @ claims.T, members.sum(axis=1)
    best, foremost = np.zeros(len(subsets)), np.zeros(len(subsets), int)
    for size in range(1, count + 1):
        these = subsets[sizes == size]
        options = np.where(members[these], best[these[:, None] ^ 1 << np.arange(count)] + gains[these], -1)
        best[these], foremost[these] = options.max(axis=1), options.argmax(axis=1)
    order, rest = [], len(subsets) - 1
    while rest:
        order.append(int(foremost[rest]))
        rest ^= 1 << order[-1]
    return order[::-1]


def _sifted(core: list[int], leads: list[dict[int, float]]) -> list[int]:
    """Start from each region's net lead, and move regions one at a time to their best place until none gains."""
    place = {node: sum(leads[node].values()) / sum(map(abs, leads[node].values())) for node in core}
    for _ in range(MAX_SWEEPS):
        place = {node: float(rank) for rank, node in enumerate(sorted(core, key=place.__getitem__))}
        moved = False
        for node in core:
            others = sorted((place[other], lead) for other, lead in leads[node].items())
            best, total, target = sum(lead for at, lead in others if at < place[node]) + 1e-9, 0.0, None
            if best < 0:
                best, target = 0, others[0][0] - 0.5
            for (at, lead), (after, _) in zip(others, [*others[1:], (others[-1][0] + 1, 0)], strict=True):
                total += lead
                if total > best:
                    best, target = total, (at + after) / 2
            if target is not None:
                place[node], moved = target, True
        if not moved:
            break
    return sorted(core, key=place.__getitem__)


def depth_order(count: int, front: Array, back: Array, weights: Array) -> list[int]:
    """The numbers below `count`, back to front, contradicting the least weight of claims that `front` hides `back`.

    Exact without cycles, and with up to 13 regions in or between them; past that, no single move improves it.
    """
    leads: list[dict[int, float]] = [{} for _ in range(count)]
    for ahead, behind, weight in zip(front.tolist(), back.tolist(), weights.tolist(), strict=True):
        leads[ahead][behind], leads[behind][ahead] = weight + 1e-9, -weight - 1e-9
    # A region that only hides others, or is only hidden, has a sure place.
    rear: list[int] = []
    fore: list[int] = []
    placed, waiting = set(), deque(range(count))
    wins = [sum(lead > 0 for lead in each.values()) for each in leads]
    while waiting:
        node = waiting.popleft()
        if node not in placed and wins[node] in (0, len(leads[node])):
            (fore if wins[node] else rear).append(node)
            placed.add(node)
            for other in leads[node]:
                wins[other] -= leads[other].pop(node) > 0
                waiting.append(other)
    core = [node for node in range(count) if node not in placed]
    if len(core) > EXACT_UP_TO:
        return rear + _sifted(core, leads) + fore[::-1]
    claims = np.array([max(leads[one].get(other, 0), 0) for one in core for other in core])
    return rear + [core[index] for index in _exact(claims.reshape(len(core), len(core)))] + fore[::-1]
