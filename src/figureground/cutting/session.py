"""A photo and a method: prompts in, instances out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from figureground.core.resampling import resize_part
from figureground.cutting.corrections import apply_locally, merge_alpha, with_room
from figureground.cutting.hints import KEEP, Hints
from figureground.cutting.prompt import Prompt, View, loose_box
from figureground.cutting.segmenter import Prediction, Segmenter, make_segmenter
from figureground.images import Photo

MAX_HYPOTHESES = 12
COARSE_IOU_MARGIN = 0.01  # Coarse masks this far past the limit of overlap nearly always pass it at full size too.


@dataclass(frozen=True, eq=False)
class Result:
    """An instance, the prompt that it answers, and how it came about."""

    prompt: Prompt
    instance: Instance
    origin: str
    outline_doubtful: bool = False

    @property
    def confidence(self) -> float:
        return 1.0 if self.instance.confidence is None else self.instance.confidence


class Session:
    """Cuts objects from one photo with one method. It holds no edits, and is safe to share between threads."""

    def __init__(self, photo: Photo, segmenter: Segmenter | None = None) -> None:
        self.photo, self.segmenter = photo, segmenter or make_segmenter()

    def view(self, prompt: Prompt) -> View:
        return View(self.photo, prompt)

    def _result(self, view: View, mask: Mask, alpha: Array | None, confidence: float | None, origin: str) -> Result:
        """From arrays of the window to an instance that obeys the prompt."""
        inner = view.extent.within(view.window).slices
        mask = view.confine(mask)[inner]
        alpha = None if alpha is None else view.confine(alpha, 255)[inner]
        if confidence is not None:
            confidence = min(float(confidence), 1.0) if mask.any() else 0.0
        mask.flags.writeable = False
        return Result(view.prompt, Instance(view.extent, mask, alpha, confidence), origin)

    def upsampled(self, view: View, prediction: Prediction) -> Result:
        """A prediction with its outline drawn at full size."""
        mask, alpha = self.segmenter.upsample(view, prediction)
        result = self._result(view, mask, alpha, prediction.confidence, prediction.origin)
        return replace(result, outline_doubtful=prediction.outline_doubtful)

    def _fallback(self) -> "Session | None":
        name = self.segmenter.fallback
        return Session(self.photo, make_segmenter(name, "fast")) if name else None

    def nothing(self, prompt: Prompt) -> Result:
        view = self.view(prompt)
        return self._result(view, np.zeros(view.window.shape, bool), None, 0.0, "nothing found")

    def cut(self, prompt: Prompt) -> Result:
        """The method's best answer to a prompt, which may have hints but no paint."""
        if hints := prompt.hints:
            bare = replace(prompt, hints=None)
            clicked = prompt.box is None and self.segmenter.reads_hints and (hints.marks == KEEP).any()
            return self.refine(self._clicked(bare, hints) if clicked else self.cut(bare), hints)
        view = self.view(prompt)
        for prediction in islice(self.segmenter.predict(view), 1):
            result = self.upsampled(view, prediction)
            return fallback.cut(prompt) if not result.confidence and (fallback := self._fallback()) else result
        return self.nothing(prompt)

    def _clicked(self, prompt: Prompt, hints: Hints) -> Result:
        """Without a box, what is kept chooses the object: find roughly where it is, then cut a box round that."""
        rough = self.refine(self.nothing(prompt), hints).instance.bounds
        assert rough
        return self.reframed(prompt, self.cut(replace(prompt, box=loose_box(rough, self.photo.frame))))

    def adopt(self, prompt: Prompt, instance: Instance, frame: Box | None = None) -> Result:
        """Start from a given mask. One from a resized photo, of size `frame`, gets a new outline."""
        view = self.view(prompt)
        if frame in (None, self.photo.frame):
            return self._result(view, instance.on(view.window), None, instance.confidence, "given")
        assert frame
        scale = frame.width / self.photo.width, frame.height / self.photo.height
        edges = np.multiply(view.window, scale * 2) - instance.extent[:2] * 2
        padded = np.pad(instance.mask * np.uint8(255), 1, mode="edge" if instance.extent == frame else "constant")
        coarse = resize_part(padded, edges + 1, view.window.scaled(*scale).shape)
        mask, alpha = self.segmenter.upsample(view, Prediction(coarse, 1.0, "given"))
        return self._result(view, mask, alpha, instance.confidence, "given")

    def reframed(self, prompt: Prompt, like: Result) -> Result:
        """The same pixels, as the result of another prompt."""
        extent, instance = self.view(prompt).extent, like.instance
        alpha = None if instance.alpha is None else reframe(instance.alpha, instance.extent, extent)
        (mask := instance.on(extent)).flags.writeable = False
        return replace(like, prompt=prompt, instance=replace(instance, extent=extent, mask=mask, alpha=alpha))

    def _corrected(self, before: Result, hints: Hints) -> Result:
        view, old = self.view(before.prompt.with_hints(hints)), before.instance
        previous = old.on(view.window)
        prediction = self.segmenter.correct(view, previous, before.confidence)
        proposal, proposed_alpha = self.segmenter.upsample(view, prediction)
        mask, alpha = apply_locally(view.rgb, previous, view.confine(proposal), hints.on(view.window)), None
        if old.alpha is not None and proposed_alpha is not None:
            alpha = merge_alpha(mask, previous, reframe(old.alpha, old.extent, view.window), proposal, proposed_alpha)
        result = self._result(view, mask, alpha, prediction.confidence, prediction.origin)
        return replace(result, outline_doubtful=prediction.outline_doubtful)

    def refine(self, before: Result, hints: Hints) -> Result:
        """Obey further hints, changing only what they point at. The box grows to hold all of a part that is kept."""
        box, frame = before.prompt.figure_box, self.photo.frame
        if box is None or (needed := hints.holding_kept(box)) == box:
            return self._corrected(before, hints)
        roomy = with_room(box, needed, frame)
        after = self._corrected(replace(before, prompt=replace(before.prompt, box=roomy)), hints)
        grown = box.union(loose_box((after.instance.bounds or needed).union(needed), frame)).intersection(roomy)
        return self.reframed(replace(after.prompt, box=grown), after)

    def paint(self, before: Result, paint: Hints) -> Result:
        """Set exactly these pixels, in the mask and in alpha."""
        view = self.view(before.prompt.with_paint(paint))
        old = self.with_alpha(before)
        alpha = reframe(old.opacity, old.extent, view.window)
        return self._result(view, old.on(view.window), alpha, before.confidence or 1.0, "painted")

    def with_alpha(self, result: Result) -> Instance:
        """The result's instance, with alpha."""
        if result.instance.alpha is not None:
            return result.instance
        view = self.view(result.prompt)
        alpha = view.confine(self.segmenter.matte(view, result.instance.on(view.window)), 255)
        return replace(result.instance, alpha=alpha[view.extent.within(view.window).slices])

    def _candidates(self, prompt: Prompt) -> Iterator[Result]:
        """The method's answers and then its fallback's, less those that are alike before upsampling."""
        view, seen = self.view(replace(prompt, hints=None)), list[Mask]()
        for prediction in self.segmenter.predict(view):
            coarse = prediction.probability > 127
            if all(iou(coarse, other) <= self.segmenter.max_hypotheses_iou + COARSE_IOU_MARGIN for other in seen):
                seen.append(coarse)
                yield self.upsampled(view, prediction)
        if fallback := self._fallback():
            yield from fallback._candidates(prompt)

    def alternatives(self, first: Result) -> Iterator[Result]:
        """Answers that differ from the first and from each other. Each obeys the first's hints."""
        limit, hints = self.segmenter.max_hypotheses_iou, first.prompt.hints
        known, ceiling = [(first.instance.mask, first.instance.area)], first.confidence or 1.0
        for candidate in self._candidates(first.prompt):
            result = self.refine(candidate, hints) if hints else candidate
            mask, area = result.instance.mask, result.instance.area
            # Masks whose areas differ enough cannot be alike, which spares most comparisons of large ones.
            rivals = (other for other, size in known if min(area, size) > limit * max(area, size))
            if area and all(iou(mask, other) <= limit for other in rivals):
                known.append((mask, area))
                # Either the first is right, and this is as right as it overlaps that, or the first is wrong.
                overlap = iou(mask, first.instance.mask)
                ceiling = min(ceiling, result.confidence, 1 - first.confidence * (1 - overlap * first.confidence))
                yield replace(result, instance=replace(result.instance, confidence=ceiling), origin=candidate.origin)
                if len(known) == MAX_HYPOTHESES:
                    return
