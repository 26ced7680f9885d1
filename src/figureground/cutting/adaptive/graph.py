"""The patches as a graph of neighbours, and its minimum cuts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.compiling import kernel
from figureground.cutting.adaptive.patches import Patches

_UNIT = 64  # Capacities are whole numbers of this fraction, so that the flow is exact.


@dataclass(frozen=True)
class PatchGraph:
    """For each pair of touching patches: their numbers, the length of their border and its mean colour step."""

    count: int
    first: Array
    second: Array
    lengths: Array
    contrasts: Array

    @cached_property
    def _arcs(self) -> tuple[Array, Array, Array, Array]:
        """Both directions of each border, sorted by tail: start offsets, heads, opposite arcs, border numbers."""
        tails, heads = np.concatenate([self.first, self.second]), np.concatenate([self.second, self.first])
        order = np.argsort(tails, kind="stable")
        opposite = np.argsort(order)[(order + len(self.first)) % max(len(order), 1)]
        starts = np.searchsorted(tails[order], np.arange(self.count + 1))
        return starts, heads[order], opposite, order % max(len(self.first), 1)

    @cached_property
    def weakness(self) -> Array:
        """1 for a border without contrast, falling to 1/e at the picture's mean contrast."""
        return np.exp(-self.contrasts / (np.average(self.contrasts, weights=self.lengths) + 1e-6))

    def crossing(self, figure: Mask) -> Mask:
        """Which borders lie between figure and ground."""
        return figure[..., self.first] != figure[..., self.second]

    def best_labelling(self, gains: Array, costs: Array) -> Mask:
        """The figure that maximises its patches' `gains` less the `costs` of the borders that it cuts."""
        starts, heads, opposite, borders = self._arcs
        room, excess = (costs[borders] * _UNIT).astype(np.int64), (gains * _UNIT).astype(np.int64)
        return _max_flow(starts, heads, opposite, room, excess) >= 0

    def reach(self, sources: Mask, steps: Array) -> Array:
        """The shortest path to each patch from `sources`, where crossing a border costs its entry in `steps`."""
        distance = np.where(sources, 0, 1e9)
        _relax(self.first, self.second, steps.astype(np.float64), distance)
        return distance


def patch_graph(lab: Floats, patches: Patches) -> PatchGraph:
    labels, count = patches.labels, patches.count
    padded = np.pad(lab, ((1, 1), (1, 1), (0, 0)), mode="edge")
    keys, steps = [], []
    for dy, dx in ((0, 1), (1, 0)):
        y, x = np.nonzero(np.diff(labels, axis=dx))
        one, other = labels[y, x], labels[y + dy, x + dx]
        keys.append(np.minimum(one, other) * count + np.maximum(one, other))
        # From a pixel before to a pixel after the pair, since a real edge is a little blurred.
        steps.append(np.linalg.norm(padded[y + 1 - dy, x + 1 - dx] - padded[y + 1 + 2 * dy, x + 1 + 2 * dx], axis=1))
    pairs, border, lengths = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    return PatchGraph(
        count, pairs // count, pairs % count, lengths, np.bincount(border, np.concatenate(steps)) / lengths
    )


@kernel
def _relax(first: Array, second: Array, steps: Array, distance: Array) -> None:
    changed = True
    while changed:
        changed = False
        for edge in range(len(first)):
            near, far = first[edge], second[edge]
            if distance[near] > distance[far]:
                near, far = far, near
            if distance[near] + steps[edge] < distance[far] - 1e-9:
                distance[far], changed = distance[near] + steps[edge], True


@kernel
def _max_flow(starts: Array, heads: Array, opposite: Array, room: Array, excess: Array) -> Array:
    """Send excess to deficits along breadth-first trees until none is in reach. Unreached nodes get -1."""
    count = len(excess)
    queue, via = np.empty(count, np.int64), np.empty(count, np.int64)
    root = len(heads)
    while True:
        size = 0
        for node in range(count):
            via[node] = -1
            if excess[node] > 0:
                via[node], queue[size] = root, node
                size += 1
        done, visited = True, 0
        while visited < size:
            node = queue[visited]
            visited += 1
            for arc in range(starts[node], starts[node + 1]):
                if room[arc] > 0 and via[heads[arc]] < 0:
                    via[heads[arc]], queue[size] = arc, heads[arc]
                    size += 1
        for index in range(size):
            end = queue[index]
            if excess[end] >= 0:
                continue
            done, flow, node = False, -excess[end], end
            while via[node] != root:
                flow, node = min(flow, room[via[node]]), heads[opposite[via[node]]]
            flow = min(flow, excess[node])
            excess[node] -= flow
            excess[end] += flow
            while flow and end != node:
                room[via[end]] -= flow
                room[opposite[via[end]]] += flow
                end = heads[opposite[via[end]]]
        if done:
            return via
