"""Area accuracy, boxes, clicks and confidence of the default method, beside SAM and grabCut."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.stats import spearmanr

import figureground as fg
from benchmarks.peers import loaded_sam
from benchmarks.report import mean_interval, print_table, run
from benchmarks.scoring import box_with_slack, by_photo, kept_scores
from figureground.core.choices import QUALITIES
from figureground.core.parallel import parallel_map
from figureground.evaluation import grabcut
from training.data.clicks import clicked
from training.data.sets import Example, examples

SETS = ("grabcut", "weizmann1", "weizmann2", "coco")
CLICKS = 3
Cuts = list[tuple[Example, fg.Cut]]


@cache
def _cuts(name: str, quality: str = "fine", box_of: Callable[[Example], object] = lambda row: row.box) -> Cuts:
    def cut_photo(rows: list[Example]) -> Cuts:
        photo = fg.open(rows[0].image)
        return [(row, fg.cut(photo, box_of(row), quality=quality)) for row in rows]

    return [pair for pairs in parallel_map(cut_photo, by_photo(examples(f"eval/{name}"))) for pair in pairs]


def _scores(cuts: Cuts) -> np.ndarray:
    """F and IoU, as two rows."""
    return np.transpose([row.score(cut.mask) for row, cut in cuts])


def ours() -> None:
    """Mean F of both qualities."""
    rows = [[quality, *(mean_interval(_scores(_cuts(name, quality))[0]) for name in SETS)] for quality in QUALITIES]
    print_table(["mean F", *SETS], rows)


def peers() -> None:
    """Mean F of SAM 2.1 tiny and grabCut."""

    def by_sam(rows: list[Example]) -> list[tuple[float, float]]:
        encoded = loaded_sam().encode(rows[0].rgb())
        return [row.score(loaded_sam().cut(encoded, row.box)) for row in rows]

    def by_grabcut(rows: list[Example]) -> list[tuple[float, float]]:
        return [row.score(grabcut(row.rgb(), row.box)) for row in rows]

    rows = [
        [peer, *(mean_interval(kept_scores(f"{peer}-{name}", examples(f"eval/{name}"), score)[:, 0]) for name in SETS)]
        for peer, score in (("SAM tiny", by_sam), ("grabCut", by_grabcut))
    ]
    print_table(["mean F", *SETS], rows)


def boxes() -> None:
    """Tight, irregular, loose and missing boxes, and very large photos."""

    def jittered(row: Example) -> fg.Box:
        return box_with_slack(row, np.random.default_rng(row.box).uniform(-0.03, 0.15, 4))

    cases = {
        "coco, tight boxes": ("coco", lambda row: box_with_slack(row, 0)),
        "coco, each side moved by -3% to +15%": ("coco", jittered),
        "weizmann1, boxes 25% loose on each side": ("weizmann1", lambda row: box_with_slack(row, 0.25)),
        "weizmann1, no box": ("weizmann1", lambda row: None),
        "large, 6 to 18 megapixels": ("large", lambda row: row.box),
    }
    rows = ([title, mean_interval(_scores(_cuts(name, "fine", box))[0])] for title, (name, box) in cases.items())
    print_table(["boxes", "mean F"], rows)


def clicks() -> None:
    """F and confidence on coco, before and after simulated clicks."""
    cuts, rows = _cuts("coco", "fine"), []
    error = 1 - _scores(cuts)[0].mean()
    for count in range(CLICKS + 1):
        if count:
            cuts = list(parallel_map(lambda pair: (pair[0], clicked(pair[1], *pair[0].truth())), cuts))
        (f, overlaps), confidences = _scores(cuts), [cut.confidence for _, cut in cuts]
        calibration = (
            f"{overlaps.mean():.3f}",
            f"{np.mean(confidences):.3f}",
            f"{spearmanr(confidences, overlaps)[0]:.3f}",
        )
        rows.append([count, mean_interval(f), f"{1 - (1 - f.mean()) / error:.1%}", *calibration])
    print_table(["clicks", "mean F", "of 1 - F removed", "mean IoU", "mean confidence", "rank correlation"], rows)


if __name__ == "__main__":
    run(__doc__, ours, peers, boxes, clicks)
