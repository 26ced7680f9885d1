"""Which method answers a task, and in what order alternatives are offered."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import islice
from types import ModuleType

import numpy as np

from figureground.arrays import Array, Mask
from figureground.cutting.corrections import apply_locally
from figureground.cutting.task import Answer, Draft, Task
from figureground.metrics import iou

MAX_HYPOTHESES = 12
ALIKE = 0.95  # Hypotheses with a higher IoU than this count as the same.
SURELY_ALIKE = 0.96  # Sketches with a higher IoU than this are nearly always the same once finished.
# Each module has `drafts(task)` and `propose(task, before)`. Imported on use: the adaptive method loads Numba.
METHODS = {"network": "figureground.cutting.network", "adaptive": "figureground.cutting.adaptive.method"}


def _module(name: str) -> ModuleType:
    return import_module(METHODS[name])


def _confined(task: Task, answer: Answer) -> Answer:
    mask = task.confine(answer.mask)
    return replace(answer, mask=mask, confidence=answer.confidence if mask.any() else 0.0)


def nothing(task: Task) -> Answer:
    return _confined(task, Answer(np.zeros(task.window.shape, bool), 0.0, "nothing found"))


def first_answer(task: Task) -> Answer:
    """The method's best answer. Where the network sees no object, the photo's colours may still show one."""
    for draft in islice(_module(task.method).drafts(task), 1):
        answer = _confined(task, draft.finished())
        if task.method == "network" and not answer.mask.any():
            return first_answer(replace(task, method="adaptive"))
        return answer
    return nothing(task)


def corrected(task: Task, before: Answer, new_marks: Array) -> Answer:
    """Obey the task's hints, changing only what the newest of them point at."""
    proposal = _module(task.method).propose(task, before)
    mask = apply_locally(task.photo.rgb, before.mask, task.confine(proposal.mask), new_marks)
    return _confined(task, replace(proposal, mask=mask))


def _worth_finishing(task: Task, name: str) -> Iterator[Draft]:
    """A method's drafts, less those that are alike already as sketches."""
    sketches: list[Mask] = []
    for draft in _module(name).drafts(task):
        sketch = draft.sketch > 127
        if all(iou(sketch, other) <= SURELY_ALIKE for other in sketches):
            sketches.append(sketch)
            yield draft


def alternatives(task: Task, first: Answer) -> Iterator[Answer]:
    """Answers that differ from the first and from each other, the network's before the adaptive method's."""
    known, ceiling = [(first.mask, np.count_nonzero(first.mask))], first.confidence or 1.0
    for name in METHODS if task.method == "network" else [task.method]:
        for draft in _worth_finishing(task, name):
            answer = _confined(task, draft.finished())
            area = np.count_nonzero(answer.mask)
            # Masks whose areas differ enough cannot be alike, which spares most comparisons of large ones.
            rivals = (mask for mask, size in known if min(area, size) > ALIKE * max(area, size))
            if area and all(iou(answer.mask, mask) <= ALIKE for mask in rivals):
                known.append((answer.mask, area))
                # Either the first is right, and this is as right as it overlaps that, or the first is wrong.
                overlap = iou(answer.mask, first.mask)
                ceiling = min(ceiling, answer.confidence, 1 - first.confidence * (1 - overlap * first.confidence))
                yield replace(answer, confidence=ceiling)
                if len(known) == MAX_HYPOTHESES:
                    return
