"""The old home of `write_tracks`, until the server imports it from the new one."""

from figureground.dataset.output.tracks import write_tracks

__all__ = ["write_tracks"]
