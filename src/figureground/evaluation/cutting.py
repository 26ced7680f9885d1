"""`evaluate`: cut each true object from its box, and score the result."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from figureground.core.choices import METHODS
from figureground.core.errors import InputError, check_choice
from figureground.core.files import PathLike
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.metrics import f_measure
from figureground.cutting import cut
from figureground.evaluation.grabcut import grabcut
from figureground.evaluation.result import Evaluation, Row
from figureground.evaluation.scores import compared, score_mask
from figureground.evaluation.truth import Source, Truth, find_truth
from figureground.images import Photo

GRABCUT = "grabcut"
GRABCUT_PIXELS = 1_000_000
MARGIN = 0.05
Progress = Callable[[int, int], None]
Hypotheses = Callable[[Photo, Box], Iterator[Instance]]
"""A method's answers to a box, best first, computed as they are asked for."""


def _grabcut(photo: Photo, box: Box) -> Iterator[Instance]:
    yield Instance(box, grabcut(photo.rgb, box, max_pixels=GRABCUT_PIXELS)[box.slices])


def _ours(photo: Photo, box: Box, *, method: str, quality: str, model: PathLike | None) -> Iterator[Instance]:
    return (each.instance for each in cut(photo, box, method=method, quality=quality, model=model).hypotheses)


def _methods(names: Sequence[str], quality: str, model: PathLike | None) -> dict[str, Hypotheses]:
    methods: dict[str, Hypotheses] = {}
    for name in names:
        check_choice("method", name, [*METHODS, GRABCUT])
        own = model if name == "sam" else None
        methods[name] = _grabcut if name == GRABCUT else partial(_ours, method=name, quality=quality, model=own)
    if model is not None and "sam" not in names:
        raise InputError('a model goes with the method "sam"')
    return methods


def _boxes(truth: Truth, margin: float) -> list[Box]:
    tight = [instance.bounds or instance.extent for instance in truth.instances]
    grown = (box.grown(round(margin * box.width), round(margin * box.height)) for box in tight)
    return truth.boxes or [box.intersection(truth.photo.frame) for box in grown]


def evaluate_photos(
    sources: Sequence[Source],
    methods: Sequence[str],
    *,
    quality: str = "fine",
    model: PathLike | None = None,
    margin: float = MARGIN,
    hypotheses: bool = True,
    progress: Progress | None = None,
) -> Evaluation:
    """`evaluate`, on photos from your own reader and with exactly these methods, of which one may be "grabcut".

    Each source is a name and a function that returns a `Truth`.
    """
    chosen, result = _methods(methods, quality, model), Evaluation()
    for done, (name, read) in enumerate(sources, 1):
        try:
            truth = read()
        except (InputError, OSError) as error:
            result.failures.append((name, str(error)))
            continue
        photo = truth.photo
        result.notes.update(truth.notes)
        if GRABCUT in chosen and truth.instances and photo.frame.area > GRABCUT_PIXELS:
            result.notes["photos shrunk to 1 megapixel for grabCut alone"] += 1
        for number, (wanted, box) in enumerate(zip(truth.instances, _boxes(truth, margin), strict=True), 1):
            masks = partial(compared, truth=wanted, frame=photo.frame, ignored=truth.ignored)
            warm = bool(result.rows)
            for method, answer in chosen.items():
                if not warm and method != GRABCUT:
                    next(answer(photo, box))  # Loading a model is no part of a cut's time.
                start = time.perf_counter()
                first = next(answers := answer(photo, box))
                seconds, scores = time.perf_counter() - start, score_mask(*masks(first))
                best = max([scores.f, *(f_measure(*masks(each)) for each in answers)]) if hypotheses else None
                row = Row(name, number, wanted.label, box, method, *scores, best, seconds, first.confidence)
                result.add(row, photo, first, wanted)
        if progress:
            progress(done, len(sources))
    return result


def _sampled(sources: list[Source], limit: int | None, notes: Counter[str]) -> list[Source]:
    """At most `limit` sources, drawn at random but the same each time."""
    if limit is None:
        return sources
    if limit < 1:
        raise InputError(f"limit must be at least 1, not {limit}")
    notes += Counter({"photos left out by the limit": len(sources) - limit})
    return [sources[index] for index in sorted(np.random.default_rng(0).permutation(len(sources))[:limit])]


def evaluate(
    annotations: PathLike,
    *,
    images: PathLike | None = None,
    method: str | Sequence[str] = "network",
    quality: str = "fine",
    model: PathLike | None = None,
    margin: float = MARGIN,
    limit: int | None = None,
    hypotheses: bool = True,
    progress: Progress | None = None,
) -> Evaluation:
    """Measure methods, with grabCut beside them, on your own masks.

    Parameters
    ----------
    annotations : str or path
        Masks or polygons in any format that `label` reads, or a folder of photos and mask pictures.
    images : str or path, optional
        The photos' folder, if they are elsewhere.
    method : str or sequence of str
        The methods to measure.
    quality, model
        As for `cut`.
    margin : float
        Each box is the mask's tight box, grown on each side by this share of its size.
    limit : int, optional
        Measure a random sample of this many photos.
    hypotheses : bool
        Whether to score all hypotheses too, which takes several times as long as the cut.
    progress : callable, optional
        Called with the photos done and their total.

    Returns
    -------
    Evaluation
        Photos that could not be read are in its `failures`.

    Raises
    ------
    InputError
        If an argument cannot be used, or there is no object to measure.
    """
    if not 0 <= margin <= 1:
        raise InputError(f"margin must be a share from 0 to 1, not {margin}")
    sources, notes = find_truth(annotations, images)
    names = [*([method] if isinstance(method, str) else method), GRABCUT]
    sources = _sampled(sources, limit, notes)
    result = evaluate_photos(
        sources, names, quality=quality, model=model, margin=margin, hypotheses=hypotheses, progress=progress
    )
    if not result.rows:
        cause = ": ".join(result.failures[0]) if result.failures else "every mask is empty or left out"
        raise InputError(f"nothing in {annotations} could be measured; {cause}")
    result.notes.update(notes)
    return result
