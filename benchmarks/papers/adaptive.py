"""Table 1 and the claims of Chen, Cui and Chan. Run as `python -m benchmarks.papers.adaptive`."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import figureground as fg
from benchmarks.report import mean_interval, print_table, run, timed
from benchmarks.speed.cuts import GRABCUT_SCRIPT
from figureground import evaluation
from figureground.core.instance import Instance
from figureground.core.resampling import resize
from figureground.cutting import Prompt
from figureground.cutting.adaptive import analyse, selected
from figureground.cutting.adaptive.window import working_window
from figureground.cutting.prompt import View
from training.data.sets import Example, examples

SETS = "grabcut", "weizmann1", "weizmann2"


def _truth(example: Example) -> evaluation.Truth:
    photo, (mask, counted) = fg.open(example.image), example.truth()
    return evaluation.Truth(photo, [Instance.trimmed(mask, photo.frame)], ~counted, [example.box])


def _table(methods: list[str], limit: int | None) -> None:
    sources = [[(row.image.name, partial(_truth, row)) for row in examples(f"eval/{name}")[:limit]] for name in SETS]
    results = [evaluation.evaluate_photos(each, methods) for each in sources]
    rows = [
        [f"{method}, {title}", *(result.scores(method)[score] for result in results)]
        for method in methods
        for score, title in (("f", "first"), ("best_f", "best of the hypotheses"))[: 1 if method == "grabcut" else 2]
    ]
    print_table(["mean F", *SETS], rows)


def table(limit: int | None = None) -> None:
    """Table 1 for method="paper" and method="adaptive"."""
    _table(["paper", "adaptive"], limit)


def grabcut(limit: int | None = None) -> None:
    """Its row for grabCut."""
    _table(["grabcut"], limit)


def _best_selections(example: Example) -> dict[str, float]:
    """The best F among the paper's selections, with one ingredient taken away at a time."""
    view, (truth, counted) = View(fg.open(example.image), Prompt(example.box)), example.truth()
    analysis = analyse(*working_window(view))
    trials, adapted = analysis.candidates, [each for each in analysis.candidates if each.patches is analysis.patches]
    by_distance = [[each for each in adapted if each.distance == name] for name in ("D_K", "D_M")]
    cases = {
        "as built": selected(trials),
        "D_K alone": selected([each for each in trials if each.distance == "D_K"]),
        "D_M alone": selected([each for each in trials if each.distance == "D_M"]),
        "adapted bandwidths alone": selected(adapted),
        "initial bandwidths alone": selected([each for each in trials if each.patches is analysis.initial]),
        "the 4 maxima of equations 5 and 6, with no vote": [
            max(own, key=lambda each: getattr(each, score))
            for own in by_distance
            if own
            for score in ("score", "margin")
        ],
        "every trial": trials,
    }
    wanted, counted, size = truth[view.window.slices], counted[view.window.slices], np.count_nonzero(truth)

    def f_of(mask: np.ndarray) -> float:
        found = view.confine(resize(mask * np.uint8(255), wanted.shape) > 127) & counted
        return 2 * np.count_nonzero(found & wanted) / (np.count_nonzero(found) + size)

    known = {(each.patches, each.figure.tobytes()): f_of(analysis.mask_of(each)) for each in trials}
    return {name: max((known[c.patches, c.figure.tobytes()] for c in own), default=0) for name, own in cases.items()}


def claims(limit: int | None = None) -> None:
    """What D_M, the adapted bandwidths and the vote each add to the paper's best selection."""
    results = [[_best_selections(example) for example in examples(f"eval/{name}")[:limit]] for name in SETS]
    everything = [row for rows in results for row in rows]
    print_table(
        ["best F of the selections", *SETS, "change, all sets"],
        [
            [
                case,
                *(f"{np.mean([row[case] for row in rows]):.3f}" for rows in results),
                mean_interval([row[case] - row["as built"] for row in everything]),
            ]
            for case in everything[0]
        ],
    )


def speed(limit: int | None = None) -> None:
    """The whole command beside a minimal grabCut script, on every fifth photo of the grabcut set."""
    times: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for number, row in enumerate(examples("eval/grabcut")[::5][:limit]):
            box, command = ",".join(map(str, row.box)), ["-m", "figureground", "cut", row.image, "--box"]
            programs = {"grabCut script": ["-c", GRABCUT_SCRIPT, row.image, box]}
            programs |= {name: [*command, box, "--method", name, "-o"] for name in ("adaptive", "paper")}
            for name, arguments in programs.items():
                line = [sys.executable, *arguments, Path(folder, f"{name}{number}.png")]
                times.setdefault(name, []).append(
                    timed(partial(subprocess.run, line, check=True, capture_output=True))[1]
                )
    print_table(["whole process", "median ms"], [[name, f"{np.median(own):.0f}"] for name, own in times.items()])


if __name__ == "__main__":
    run(__doc__, table, grabcut, claims, speed)
