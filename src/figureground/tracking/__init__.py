"""Objects through time."""

from figureground.tracking.api import track
from figureground.tracking.clip import Clip
from figureground.tracking.reading import VIDEO_SUFFIXES, open_clip
from figureground.tracking.tracker import Tracker

__all__ = ["VIDEO_SUFFIXES", "Clip", "Tracker", "open_clip", "track"]
