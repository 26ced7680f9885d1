"""Following a recipe: quickly on a reduced copy of the photo, and in full for export."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from figureground.core.errors import InputError
from figureground.core.geometry import Box, parse_box
from figureground.core.parallel import parallel_map
from figureground.cutting import Cut, Prompt, Session, cut
from figureground.cutting.hints import DROP, KEEP, Hints
from figureground.images import Photo
from figureground.server.cache import Cache, Upload
from figureground.server.schemas import Hint, Recipe
from figureground.server.settings import CUT_CACHE_BYTES

PREVIEW_SIDE = 530  # The longest that a box is on the copy that previews are cut from: one pass of the edge network.


def scale_between(source: Box, target: Box) -> tuple[float, float]:
    return target.width / source.width, target.height / source.height


def _stroke(hint: Hint, whole: Box, frame: Box) -> Hints:
    """A hint's pixels on a copy of the photo."""
    scale = scale_between(whole, frame)
    points, radius = np.floor(np.multiply(hint.points, scale)).astype(np.int32), int(hint.radius * scale[0])
    extent = Box(*points.min(axis=0).tolist(), *(points.max(axis=0) + 1).tolist()).with_halo(radius, frame.shape)
    if not extent.area:
        raise InputError(f"a {hint.kind} hint lies outside the {whole.width} x {whole.height} photo")
    marks, line = (np.zeros(extent.shape, np.uint8), (np.vstack([points[:1], points]) - extent[:2]).astype(np.int32))
    cv2.polylines(marks, [line], False, (1,), max(1, 2 * radius))
    return Hints(extent, marks.view(np.int8) * np.int8(KEEP if hint.kind == "keep" else DROP))


def _cache(budget: int, per_pixel: int) -> Cache[Cut]:
    """Each cut counts with its window, and with its way back to the photo."""
    return Cache(budget, lambda result: per_pixel * result.view.window.area + result.photo.pixels.nbytes)


class Kitchen:
    """Makes cuts from recipes, and remembers the steps, so that one more hint costs one more step."""

    def __init__(self, base_of: Callable[[str, Photo], Cut]) -> None:
        self._base_of = base_of
        self._cuts, self._with_hypotheses = _cache(CUT_CACHE_BYTES * 3 // 4, 7), _cache(CUT_CACHE_BYTES // 4, 18)

    def _first(self, upload: Upload, recipe: Recipe) -> Cut:
        if recipe.base:
            return self._base_of(recipe.base, upload.photo)
        whole = upload.photo.frame
        box = parse_box(recipe.box, whole) if recipe.box else None
        level = upload.level_for(box if box and recipe.background == "outside" else whole, PREVIEW_SIDE)
        scaled = box and box.scaled(*scale_between(whole, level.frame))
        return cut(level, scaled, method=recipe.method, background=recipe.background, select=recipe.select)

    def _best(self, upload: Upload, recipe: Recipe) -> Cut:
        return self._cuts.get(self._key(upload, recipe), lambda: self._first(upload, recipe))

    def hypotheses(self, upload: Upload, recipe: Recipe) -> Sequence[Cut]:
        # They hang on a copy of the cut, so that they do not crowd other objects' cuts out of the cache.
        return self._with_hypotheses.get(self._key(upload, recipe), self._best(upload, recipe).refine).hypotheses

    @staticmethod
    def _key(upload: Upload, recipe: Recipe) -> str:
        return upload.id + recipe.model_dump_json(exclude={"name", "pick", "hints"})

    def preview(self, upload: Upload, recipe: Recipe) -> Cut:
        def picked() -> Cut:
            return self.hypotheses(upload, recipe)[: recipe.pick][-1] if recipe.pick > 1 else self._best(upload, recipe)

        digest = hashlib.sha256(f"{self._key(upload, recipe)}{recipe.pick}".encode())
        keys = [digest.digest()]
        for hint in recipe.hints:
            digest.update(hint.model_dump_json().encode())
            keys.append(digest.digest())
        known = ((done, self._cuts.find(keys[done])) for done in range(len(recipe.hints), 0, -1))
        done, result = next(((done, found) for done, found in known if found), None) or (0, picked())
        for hint, key in zip(recipe.hints[done:], keys[done + 1 :], strict=True):
            result = result.corrected(_stroke(hint, upload.photo.frame, result.photo.frame))
            self._cuts.put(key, result)
        return result

    def previews(self, upload: Upload, recipes: Sequence[Recipe]) -> list[Cut]:
        return list(parallel_map(partial(self.preview, upload), recipes))

    def in_full(self, upload: Upload, recipe: Recipe, small: Cut | None = None) -> Cut:
        """The recipe's preview, `small`, with its edges redrawn on the full photo."""
        small, photo = small or self.preview(upload, recipe), upload.photo
        if small.photo.frame == photo.frame:
            return small
        strokes = [_stroke(hint, photo.frame, photo.frame) for hint in recipe.hints]
        box = parse_box(recipe.box, photo.frame) if recipe.box else None
        prompt = Prompt(box, small.result.prompt.inverted, recipe.select)
        prompt = prompt.with_hints(Hints.overlaid(strokes)) if strokes else prompt
        session = Session(photo, small.session.segmenter)
        return Cut(session, session.adopt(prompt, small.instance, small.photo.frame))
