"""From a coarse probability to a full-size mask and alpha."""
