"""The eight EXIF orientations."""

from figureground.core.arrays import Array

# How each turns stored samples: swap the axes, then step along rows and columns.
TURNS = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1), 7: (1, -1, -1), 8: (1, -1, 1)}
QUARTER_TURNS = 5, 6, 7, 8  # These swap width and height.


def upright(samples: Array, orientation: int) -> Array:
    """Stored samples as a viewer shows them."""
    swap, down, across = TURNS.get(orientation, (0, 1, 1))
    return (samples.swapaxes(0, 1) if swap else samples)[::down, ::across]
