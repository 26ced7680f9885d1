"""Mean shift in (L, a, b, x, y) with flat kernels (Comaniciu and Meer, 2002)."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from figureground.core.arrays import Floats
from figureground.core.compiling import kernel
from figureground.core.parallel import parallel_map, thread_count

WINDOW = 16  # Samples along each side of the square that holds the spatial kernel.
MAX_STEPS = 8  # Later steps move a mode too little to change its patch.
SETTLED = 0.01  # A squared step, in bandwidths, below which a point has reached its mode.
_FAR = 1e4  # The colour of the padding, which no kernel reaches.


@kernel
def _climb(
    lab: Floats, strips: Floats, spacing: int, hs: float, hr: float, first: int, last: int, modes: Floats
) -> None:
    """Move the pixels of columns `first` to `last` to their modes.

    `strips[c, x]` holds channel c of the WINDOW columns from x on, row after row. So every window
    is one run of memory, and the inner loop becomes vector instructions.
    """
    size = WINDOW * WINDOW
    across, down = np.empty(size, np.float32), np.empty(size, np.float32)
    for k in range(size):
        across[k], down[k] = k % WINDOW * spacing, k // WINDOW * spacing
    hs2, hr2 = np.float32(hs * hs), np.float32(hr * hr)
    for column in range(first, last):
        for row in range(lab.shape[0]):
            light, a, b = lab[row, column, 0], lab[row, column, 1], lab[row, column, 2]
            x, y = np.float32(column), np.float32(row)
            for _ in range(MAX_STEPS):
                left, top = int(x / spacing) + 1, int(y / spacing) + 1
                lights = strips[0, left, top * WINDOW :]
                reds, yellows = strips[1, left, top * WINDOW :], strips[2, left, top * WINDOW :]
                x0 = np.float32((left - WINDOW // 2) * spacing - x)
                y0 = np.float32((top - WINDOW // 2) * spacing - y)
                count = sum_l = sum_a = sum_b = sum_x = sum_y = np.float32(0)
                for k in range(size):
                    dl, da, db = lights[k] - light, reds[k] - a, yellows[k] - b
                    dx, dy = across[k] + x0, down[k] + y0
                    near = (dl * dl + da * da + db * db <= hr2) & (dx * dx + dy * dy <= hs2)
                    weight = np.float32(1) if near else np.float32(0)
                    count += weight
                    sum_l += weight * dl
                    sum_a += weight * da
                    sum_b += weight * db
                    sum_x += weight * dx
                    sum_y += weight * dy
                if count == 0:
                    break
                light, a, b = light + sum_l / count, a + sum_a / count, b + sum_b / count
                x, y = x + sum_x / count, y + sum_y / count
                step = (sum_l**2 + sum_a**2 + sum_b**2) / hr2 + (sum_x**2 + sum_y**2) / hs2
                if step < SETTLED * count * count:
                    break
            modes[row, column, 0], modes[row, column, 1], modes[row, column, 2] = light, a, b
            modes[row, column, 3], modes[row, column, 4] = x, y


def find_modes(lab: Floats, hs: float, hr: float) -> Floats:
    """The mode (L, a, b, x, y) that each pixel climbs to, under spatial and range bandwidths `hs` and `hr`.

    Past hs = 7.5 the density is estimated from every second pixel (past 15, every third), so the cost is level.
    Each pixel climbs alone, so the result does not depend on the number of threads.
    """
    lab = np.ascontiguousarray(lab, np.float32)
    spacing = int(np.ceil(hs / (WINDOW / 2 - 0.5)))
    pad = (WINDOW // 2, WINDOW // 2 + 1)
    grid = np.pad(lab[::spacing, ::spacing].transpose(2, 0, 1), ((0, 0), pad, pad), constant_values=_FAR)
    strips = np.ascontiguousarray(sliding_window_view(grid, WINDOW, axis=2).transpose(0, 2, 1, 3))
    strips = strips.reshape(3, strips.shape[1], -1)
    modes = np.empty((*lab.shape[:2], 5), np.float32)
    bands = pairwise(np.linspace(0, lab.shape[1], 4 * thread_count() + 1).astype(int).tolist())
    list(parallel_map(lambda band: _climb(lab, strips, spacing, float(hs), float(hr), band[0], band[1], modes), bands))
    return modes
