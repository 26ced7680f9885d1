"""SAM 2.1 chooses the object, and our refiner draws its outline and alpha."""

import threading
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from cachetools import LRUCache

from figureground.core.arrays import Array, Mask
from figureground.core.geometry import Box
from figureground.core.resampling import resize_part
from figureground.cutting.detail.specks import without_specks
from figureground.cutting.hints import DROP, KEEP
from figureground.cutting.network.planes import shape_for
from figureground.cutting.network.segmenter import NetworkSegmenter, main_object
from figureground.cutting.prompt import View, window_round
from figureground.cutting.sam.model import load
from figureground.cutting.segmenter import Prediction
from figureground.images import Photo

DEFAULT_MODEL = "facebook/sam2.1-hiera-large"
ENCODINGS_KEPT = 4  # For each photo; one takes 16 MB.
MAX_CLICKS = 12  # Of each kind; a scribble is sampled evenly.
_lock = threading.Lock()  # PyTorch uses every core for one call.
_encodings: WeakKeyDictionary[Photo, LRUCache[tuple[str, Box], Any]] = WeakKeyDictionary()


def _clicks(marks: Array) -> Array:
    """Rows of x, y and 1 to keep or 0 to drop."""
    rows = []
    for mark in (KEEP, DROP):
        places = np.argwhere(marks == mark)[:, ::-1]
        chosen = places[np.linspace(0, len(places) - 1, min(len(places), MAX_CLICKS)).astype(int)]
        rows.append(np.column_stack([chosen, np.full(len(chosen), mark == KEEP)]))
    return np.vstack(rows)


class SamSegmenter(NetworkSegmenter):
    fallback = "network"
    takes_model = True

    def __init__(self, quality: str = "fine", model: str | None = None) -> None:
        super().__init__(quality, model or DEFAULT_MODEL)
        with _lock:
            load(str(self.model))  # A model that cannot be loaded is an error of the options, not of each photo.

    def _answers(self, view: View, box: Box | None, clicks: Array | None, *, several: bool) -> Iterator[Prediction]:
        """SAM's masks for a box and clicks in the view's coordinates, best first.

        It sees the whole photo, whose encoding then serves every box, unless the object would be too small in that.
        """
        name, photo = str(self.model), view.whole
        extent = window_round(box, view.frame) if box else view.frame
        place = extent.moved(view.window.x0, view.window.y0)
        with _lock:
            sam = load(name)
            close = max(photo.frame.shape) > max(sam.side, 3 * max(place.shape))
            seen = place.grown(place.width // 2, place.height // 2).intersection(photo.frame) if close else photo.frame
            known = _encodings.setdefault(photo, LRUCache(ENCODINGS_KEPT))
            if (name, seen) not in known:
                known[name, seen] = sam.encode(photo.brightened[seen.slices])
            dx, dy = view.window.within(seen)[:2]
            moved = None if clicks is None else np.add(clicks, (dx, dy, 0))
            logits, expected = sam.decode(known[name, seen], seen, box and box.moved(dx, dy), moved, several=several)
        edges = np.multiply(place.within(seen), (logits.shape[2] / seen.width, logits.shape[1] / seen.height) * 2)
        for index in np.argsort(-expected):
            near = resize_part(logits[index].clip(-12, 12), edges, shape_for(extent, "fine"))
            probability = without_specks(cv2.convertScaleAbs(1 / (1 + np.exp(-near)), alpha=255))
            yield Prediction(probability, float(expected[index].clip(0, 1)), "sam", extent)

    def predict(self, view: View) -> Iterator[Prediction]:
        if box := view.figure_box or main_object(view):
            for several in (False, True):
                yield from self._answers(view, box, None, several=several)

    def correct(self, view: View, previous: Mask, confidence: float) -> Prediction:
        marks = view.marks
        assert marks is not None
        return next(self._answers(view, view.figure_box, _clicks(marks), several=not view.figure_box))
