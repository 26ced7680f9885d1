"""A photo and a method: prompts in, instances out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.core.lazy import Lazy
from figureground.core.metrics import iou
from figureground.core.resampling import resize, resize_part
from figureground.cutting.corrections import Correction, merge_alpha, with_room
from figureground.cutting.hints import KEEP, Hints
from figureground.cutting.prompt import Prompt, View, loose_box
from figureground.cutting.segmenter import Prediction, Segmenter, make_segmenter
from figureground.images import Photo

MAX_HYPOTHESES = 12
ANSWERS_KEPT = 4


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


@dataclass(frozen=True, eq=False)
class _Answers:
    """A method's predictions for one prompt, and the first of them at full size."""

    predictions: Sequence[Prediction]
    first: Result


# Those of a session's last cut, for its hypotheses. They can be far larger than a result, so few sessions keep them.
_latest: WeakKeyDictionary["Session", _Answers] = WeakKeyDictionary()


class Session:
    """Cuts objects from one photo with one method. It holds no edits, and is safe to share between threads."""

    def __init__(self, photo: Photo, segmenter: Segmenter | None = None) -> None:
        self.photo, self.segmenter = photo, segmenter or make_segmenter()

    def view(self, prompt: Prompt) -> View:
        return View(self.photo, prompt)

    def _result(
        self,
        view: View,
        mask: Mask,
        alpha: Array | None,
        confidence: float | None,
        origin: str,
        touched: Box | None = None,
    ) -> Result:
        """From arrays of the window to an instance that obeys the prompt. Outside `touched`, they already do."""
        area = view.window.intersection(touched or view.window)
        new, inner = area.within(view.window).slices, view.extent.within(view.window).slices
        view.confine(mask[new], area=area)
        if alpha is not None:
            view.confine(alpha[new], 255, area)
        mask, alpha = mask[inner], None if alpha is None else alpha[inner]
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
        if not (answers := self._answers(prompt)):
            return self.nothing(prompt)
        return (
            fallback.cut(prompt) if not answers.first.confidence and (fallback := self._fallback()) else answers.first
        )

    def _answers(self, prompt: Prompt) -> _Answers | None:
        global _latest
        view = self.view(prompt)
        if not (predictions := Lazy(self.segmenter.predict(view)))[:1]:
            return None
        answers = _Answers(predictions, self.upsampled(view, predictions[0]))
        others = [item for item in _latest.items() if item[0] is not self]
        _latest = WeakKeyDictionary([*others, (self, answers)][-ANSWERS_KEPT:])  # Replaced whole, so it needs no lock.
        return answers

    def kept_bounds(self, prompt: Prompt, hints: Hints) -> Box:
        """Roughly where the object is that hints keep, for a prompt without a box."""
        return self.refine(self.nothing(prompt), hints).instance.bounds or hints.extent

    def _clicked(self, prompt: Prompt, hints: Hints) -> Result:
        """Without a box, what is kept chooses the object: find roughly where it is, then cut a box round that."""
        rough = self.kept_bounds(prompt, hints)
        return self.reframed(prompt, self.cut(replace(prompt, box=loose_box(rough, self.photo.frame))))

    def adopt(self, prompt: Prompt, instance: Instance, frame: Box, *, outline_doubtful: bool = False) -> Result:
        """Start from a mask of a photo of size `frame`. One from a resized photo gets a new outline."""
        view = self.view(prompt)
        if frame == self.photo.frame:
            mask, alpha = instance.on(view.window), None
        else:
            scale = frame.width / self.photo.width, frame.height / self.photo.height
            edges = np.multiply(view.window, scale * 2) - instance.extent[:2] * 2
            padded = np.pad(instance.mask * np.uint8(255), 1, mode="edge" if instance.extent == frame else "constant")
            coarse = resize_part(padded, edges + 1, view.window.scaled(*scale).shape)
            mask, alpha = self.segmenter.upsample(view, Prediction(coarse, 1.0, "given"))
        return replace(self._result(view, mask, alpha, instance.confidence, "given"), outline_doubtful=outline_doubtful)

    def reframed(self, prompt: Prompt, like: Result) -> Result:
        """The same pixels, as the result of another prompt."""
        extent, instance = self.view(prompt).extent, like.instance
        alpha = None if instance.alpha is None else reframe(instance.alpha, instance.extent, extent)
        (mask := instance.on(extent)).flags.writeable = False
        return replace(like, prompt=prompt, instance=replace(instance, extent=extent, mask=mask, alpha=alpha))

    def _corrected(self, before: Result, hints: Hints) -> Result:
        view, old = self.view(before.prompt.with_hints(hints)), before.instance
        mask, alpha = old.on(view.window), None if old.alpha is None else reframe(old.alpha, old.extent, view.window)
        correction = Correction(view.rgb, mask, hints.on(view.window))
        if not correction.is_needed:
            result = self._result(view, mask, alpha, old.confidence, before.origin, hints.extent)
            return replace(result, outline_doubtful=before.outline_doubtful)
        prediction = self.segmenter.correct(view, mask, before.confidence)
        changes = correction.changes(resize(prediction.probability, correction.grid) > 127)
        touched = hints.extent
        if focus := correction.focus(changes, prediction):
            part, cropped = focus
            close, place = View(Photo(view.rgb[part.slices]), Prompt()), part.moved(*view.window[:2])
            proposal, proposed_alpha = self.segmenter.upsample(close, cropped)
            after = correction.applied(changes, part, mask[part.slices], view.confine(proposal, area=place))
            if alpha is None or proposed_alpha is None:
                alpha = None
            else:
                merge_alpha(after, mask[part.slices], alpha[part.slices], proposal, proposed_alpha, view.window)
            mask[part.slices], touched = after, touched.union(place)
        result = self._result(view, mask, alpha, prediction.confidence, prediction.origin, touched)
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
        result = self._result(view, old.on(view.window), alpha, before.confidence or 1.0, "painted", paint.extent)
        return replace(result, outline_doubtful=before.outline_doubtful)

    def with_alpha(self, result: Result) -> Instance:
        """The result's instance, with alpha."""
        if result.instance.alpha is not None:
            return result.instance
        view = self.view(result.prompt)
        alpha = view.confine(self.segmenter.matte(view, result.instance.on(view.window)), 255)
        return replace(result.instance, alpha=alpha[view.extent.within(view.window).slices])

    def _candidates(self, prompt: Prompt) -> Iterator[Result]:
        """The method's answers and then its fallback's, less those that are alike before upsampling."""
        bare, seen = replace(prompt, hints=None), list[Mask]()
        answers = _latest.get(self)
        if not answers or vars(answers.first.prompt) != vars(bare):
            answers = self._answers(bare)
        if answers:
            for prediction in answers.predictions:
                coarse = prediction.probability > 127
                if all(iou(coarse, other) <= self.segmenter.max_hypotheses_iou for other in seen):
                    yield self.upsampled(self.view(bare), prediction) if seen else answers.first
                    seen.append(coarse)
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
