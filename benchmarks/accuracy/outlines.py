"""How good outlines look: the share of clean cuts, boundary IoU and alpha error, beside SAM."""

from functools import partial

import numpy as np

import figureground as fg
from benchmarks.peers import SAM, SAM_LARGE, loaded_sam
from benchmarks.report import mean_interval, print_table, run
from benchmarks.scoring import kept_scores
from figureground.core.arrays import Array
from figureground.core.choices import QUALITIES
from figureground.core.metrics import boundary_f, f_measure, outline_scores
from figureground.core.parallel import parallel_map
from training.data.sets import Example, Matte, examples, mattes
from training.data.stacks import large_photo, loose_box

LARGE_COMPOSITES = 8
HEADER = ["clean / boundary IoU / alpha error", "studio", "portraits", "matting"]


def _sets() -> dict[str, list[Example] | list[Matte]]:
    return {"studio": examples("eval/studio"), "portraits": mattes("portraits/eval"), "matting": mattes("matting")}


def _scores(row: Example | Matte, alpha: Array) -> list[float]:
    scores = outline_scores(alpha, row.alpha() if isinstance(row, Matte) else row.truth()[0])
    return [scores.clean, scores.boundary_iou, scores.alpha_error]


def _cell(scores: Array) -> str:
    return f"{scores[:, 0].mean():.0%} / {mean_interval(scores[:, 1])} / {scores[:, 2].mean():.3f}"


def _cut(row: Example | Matte, **options: str) -> list[float]:
    cut = fg.cut(row.image, row.box, **options)
    return [*_scores(row, cut.alpha), cut.outline_doubtful]


def ours() -> None:
    """Both qualities, and how many flawed and clean outlines are flagged."""
    found = {
        quality: [np.array(list(parallel_map(partial(_cut, quality=quality), rows))) for rows in _sets().values()]
        for quality in QUALITIES
    }
    print_table(HEADER, ([quality, *map(_cell, scores)] for quality, scores in found.items()))
    clean, flagged = np.vstack(found["fine"])[:, [0, 3]].T > 0
    kinds = {"flawed": ~clean, "clean": clean}
    print_table(["outlines", "cuts", "flagged"], ([name, k.sum(), flagged[k].sum()] for name, k in kinds.items()))


def peers() -> None:
    """SAM 2.1 tiny and large."""

    def by_sam(name: str, rows: list[Example] | list[Matte]) -> list[list[float]]:
        encoded = loaded_sam(name).encode(fg.open(rows[0].image).rgb)
        return [_scores(row, loaded_sam(name).cut(encoded, row.box)) for row in rows]

    table = [
        [name, *(_cell(kept_scores(f"{name}-{key}", rows, partial(by_sam, name))) for key, rows in _sets().items())]
        for name in (SAM, SAM_LARGE)
    ]
    print_table(HEADER, table)


def sam_method() -> None:
    """method="sam" with SAM 2.1 tiny."""
    found = (np.array([_cut(row, method="sam", model=SAM) for row in rows]) for rows in _sets().values())
    print_table(HEADER, [['method="sam", tiny', *map(_cell, found)]])


def large_edges() -> None:
    """Objects of the grabcut set, enlarged and pasted with a crisp edge on 24 megapixels."""
    rng, scores = np.random.default_rng(0), []
    for _ in range(LARGE_COMPOSITES):
        rgb, truth = large_photo(rng, examples("eval/grabcut"))
        mask = fg.cut(rgb, loose_box(truth)).mask
        scores.append((f_measure(mask, truth), boundary_f(mask, truth, 3)))
    print_table(["24 megapixels", "F", "boundary F at 3 px"], [["fine", *map(mean_interval, np.transpose(scores))]])


if __name__ == "__main__":
    run(__doc__, ours, peers, sam_method, large_edges)
