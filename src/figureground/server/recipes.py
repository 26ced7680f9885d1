"""From recipes to cuts: a quick draft on a reduced copy of the photo, and the real one at full size."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, takewhile

from cachetools import LRUCache, cached

from figureground.core.errors import InputError
from figureground.core.geometry import Box, parse_box
from figureground.core.instance import Instance
from figureground.core.parallel import parallel_map
from figureground.cutting import Cut, Prompt, Session
from figureground.cutting.prompt import loose_box
from figureground.cutting.session import Result
from figureground.server.pacing import Budget, Checkpoints
from figureground.server.schemas import Hint, Recipe
from figureground.server.settings import CUT_CACHE_BYTES, Settings
from figureground.server.strokes import overlaid, stroke_pixels
from figureground.server.tiles import on_level, reduced, reduced_hints
from figureground.server.uploads import Upload, byte_cache

DRAFT_SIDE = 530  # The longest that a box is on the copy that its draft is cut from.
HYPOTHESES_KEPT = 4
DRAWN_AT_ONCE = 25  # Strokes in one step, which a request cannot interrupt.


def _size(result: Result) -> int:
    prompt, instance = result.prompt, result.instance
    arrays = [instance.mask, instance.alpha, *(each.marks for each in (prompt.hints, prompt.painted) if each)]
    return sum(array.nbytes for array in arrays if array is not None)


def _step_keys(upload: Upload, recipe: Recipe) -> list[str]:
    """A name for the result before any hint, and after each."""
    digest = hashlib.sha256((upload.id + recipe.model_dump_json(exclude={"name", "hints"})).encode())
    keys = [digest.hexdigest()]
    for hint in recipe.hints:
        digest.update(hint.model_dump_json().encode())
        keys.append(digest.hexdigest())
    return keys


def _resumed(session: Session, level: int, result: Result) -> Result:
    """Take up a full-size result on a level."""
    frame, prompt = session.photo.frame, result.prompt
    box = prompt.box and on_level(prompt.box, level).intersection(frame)
    hints, painted = reduced_hints(prompt.hints, level), reduced_hints(prompt.painted, level)
    like = replace(result, instance=reduced(result.instance, frame, level))
    return session.reframed(replace(prompt, box=box, hints=hints, painted=painted), like)


def _recalled(result: Result, hints: Sequence[Hint], frame: Box, level: int) -> Result:
    """Put hints in force that have already shaped the instance."""
    prompt = result.prompt
    if smart := [hint for hint in hints if not hint.exact]:
        prompt = replace(prompt, hints=overlaid(smart, frame, level).over(prompt.hints))
    if exact := [hint for hint in hints if hint.exact]:
        prompt = replace(prompt, painted=overlaid(exact, frame, level).over(prompt.painted))
    return replace(result, prompt=prompt)


def _next_hints(recipe: Recipe, done: int) -> list[Hint]:
    """The hints of one step: a smart one alone, or several that only need drawing."""
    hints = recipe.hints[done : done + DRAWN_AT_ONCE]
    if done < recipe.held:
        return hints[: recipe.held - done]
    return list(takewhile(lambda hint: hint.exact, hints)) or hints[:1]


class CutCache:
    """Makes cuts from recipes, and remembers the steps, so that one more hint costs one more step.

    `stored` gives the mask that a recipe's `base` names.
    """

    def __init__(self, settings: Settings, stored: Callable[[str], Instance]) -> None:
        self._settings, self._stored, self._checkpoints = settings, stored, Checkpoints()
        self._results, self._lock = byte_cache(CUT_CACHE_BYTES, _size), threading.Condition()
        # Requests for the same result, such as its tiles, wait for the first to compute it.
        self._once = cached(self._results, lambda key, _: key, condition=self._lock)(lambda _, make: make())
        self._hypotheses = cached(LRUCache(HYPOTHESES_KEPT), lambda key, _: key, threading.Lock())(
            lambda _, first: first.hypotheses
        )

    def _latest(self, keys: Sequence[str], level: int | None) -> tuple[int, Result] | None:
        """The last step that is known, of a draft on `level` or of the real cut."""
        for step in reversed(range(len(keys))):
            with self._lock:
                result = self._results.get((keys[step], level))
            if result := result or self._checkpoints.get((keys[step], level)):
                return step, result
        return None

    def _session(self, upload: Upload, recipe: Recipe, level: int | None) -> Session:
        """For a draft on `level`, or for the real cut."""
        options = self._settings.options(recipe.chosen_method, recipe.quality if level is None else "fast")
        return upload.session(level or 0, options)

    @staticmethod
    def _prompt(upload: Upload, recipe: Recipe, level: int = 0) -> Prompt:
        box = recipe.box and on_level(parse_box(recipe.box, upload.photo.frame), level)
        frame, inverted = upload.levels[level].frame, recipe.background == "inside"
        if inverted and box in (None, frame):
            raise InputError("with the background inside the box, give a box that leaves part of the photo outside")
        return Prompt(box, inverted, recipe.select)

    def _draft_level(self, upload: Upload, recipe: Recipe, hints: Sequence[Hint] = ()) -> int:
        region = self._prompt(upload, recipe).figure_box or upload.photo.frame
        for x, y in (point for hint in hints if hint.adds for point in hint.points):
            region = region.union(Box(int(x), int(y), int(x) + 1, int(y) + 1))
        return upload.level_for(region, DRAFT_SIDE)

    def _best(self, upload: Upload, recipe: Recipe, level: int | None) -> Cut:
        """The method's first answer to the box."""
        plain, session = recipe.unedited(), self._session(upload, recipe, level)
        prompt = self._prompt(upload, plain, level or 0)
        return Cut(session, self._once((_step_keys(upload, plain)[0], level), lambda: session.cut(prompt)))

    def hypotheses(self, upload: Upload, recipe: Recipe) -> Sequence[Cut]:
        """The drafts that `pick` chooses among."""
        best = self._best(upload, recipe, self._draft_level(upload, recipe))
        return self._hypotheses(_step_keys(upload, recipe.unedited())[0], best)

    def _picked(self, upload: Upload, recipe: Recipe) -> Cut:
        hypotheses = self.hypotheses(upload, recipe)
        numbered = hypotheses[: recipe.pick][-1]
        named = (each for each in chain([numbered], hypotheses) if each.origin == recipe.origin)
        return next(named, numbered) if recipe.origin else numbered

    def _start(self, upload: Upload, recipe: Recipe, level: int | None) -> Result:
        """The result before any hint."""
        session = self._session(upload, recipe, level)
        if recipe.base:
            instance, prompt = self._stored(recipe.base), self._prompt(upload, recipe)
            if prompt.figure_box and instance.extent.area:
                prompt = replace(prompt, box=prompt.figure_box.union(instance.extent).intersection(upload.photo.frame))
            return _resumed(session, level or 0, Result(prompt, instance, "given"))
        if recipe.pick == 1:
            return self._best(upload, recipe, level).result
        picked = self._picked(upload, recipe)
        prompt = self._prompt(upload, recipe, level or 0)
        return session.adopt(prompt, picked.instance, picked.photo.frame, outline_doubtful=picked.outline_doubtful)

    def _matted(self, session: Session, key: str, level: int | None, result: Result) -> Result:
        if result.instance.alpha is not None:
            return result
        if level is not None:  # A draft has a hard edge.
            return replace(result, instance=replace(result.instance, alpha=result.instance.opacity))
        return self._once((key, level, "alpha"), lambda: replace(result, instance=session.with_alpha(result)))

    def _follow(self, upload: Upload, recipe: Recipe, level: int | None, soft: bool, budget: Budget) -> Cut:
        keys, session = _step_keys(upload, recipe), self._session(upload, recipe, level)
        known = self._latest(keys, level)
        if level is not None and (real := self._latest(keys, None)) and (not known or real[0] >= known[0]):
            # A draft goes on from the real cut that is on screen, so that only the new hint's part changes.
            known = real[0], _resumed(session, level, real[1])
        if not known:
            budget.begin_step()
            first = self._start(upload, recipe, level)
            known = 0, self._once((keys[0], level), lambda: first)
        done, result = known

        def step(before: Result, done: int, hints: list[Hint]) -> Result:
            if done < recipe.held:
                return _recalled(before, hints, session.photo.frame, level or 0)
            pixels = overlaid(hints, session.photo.frame, level or 0)
            if hints[0].exact:
                return session.paint(self._matted(session, keys[done], level, before), pixels)
            return session.refine(before, pixels)

        try:
            while hints := _next_hints(recipe, done):
                budget.begin_step()
                result = self._once((keys[done + len(hints)], level), partial(step, result, done, hints))
                done += len(hints)
        finally:
            if budget.is_worth_saving:
                self._checkpoints.add((keys[done], level), result)
        if soft:
            return Cut(session, self._matted(session, keys[done], level, result))
        return Cut(session, replace(result, instance=replace(result.instance, alpha=None)))

    def cut(self, upload: Upload, recipe: Recipe, *, soft: bool = False, budget: Budget | None = None) -> Cut:
        """The real cut, which the page shows and exports. Its instance has alpha only with `soft`."""
        return self._follow(upload, recipe, None, soft, budget or Budget())

    def cuts(
        self, upload: Upload, recipes: Sequence[Recipe], *, soft: bool = False, budget: Budget | None = None
    ) -> list[Cut]:
        return list(parallel_map(partial(self.cut, upload, soft=soft, budget=budget or Budget()), recipes))

    def draft(self, upload: Upload, recipe: Recipe) -> tuple[Cut, int]:
        """A quick likeness of the cut, and the level that it is on."""
        level = self._draft_level(upload, recipe, recipe.hints)
        return self._follow(upload, recipe, level, False, Budget()), level

    def pointed_at(self, upload: Upload, recipe: Recipe, x: float, y: float, visible: Box) -> Recipe:
        """A recipe for the object under a point, as it appears in the visible part of the photo."""
        level = upload.level_for(visible, DRAFT_SIDE // 2)
        session, click = self._session(upload, recipe, level), Hint(kind="keep", points=[(x, y)])
        pixel = stroke_pixels(click, session.photo.frame, level)
        window = on_level(visible, level).union(pixel.extent).intersection(session.photo.frame)
        part = Session(session.photo.crop(window), session.segmenter)
        rough = part.kept_bounds(Prompt(), replace(pixel, extent=pixel.extent.within(window)))
        box = loose_box(rough.moved(window.x0, window.y0).scaled(2**level, 2**level), upload.photo.frame)
        boxed = recipe.model_copy(update={"box": tuple(map(float, box)), "select": "one"})
        found, level = self.draft(upload, boxed)
        holds_point = found.instance.on(stroke_pixels(click, found.photo.frame, level).extent).any()
        return boxed if holds_point else boxed.model_copy(update={"hints": [click]})
