"""The adaptive method beside grabCut, and the paper's claims. Run as `python -m benchmarks.papers.adaptive`."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import figureground as fg
from benchmarks.report import mean_interval, print_table
from benchmarks.scoring import SETS, peer_scores
from benchmarks.speed.cuts import cut_speed
from figureground import images
from figureground.core.geometry import reframe
from figureground.core.resampling import resize
from figureground.cutting.adaptive import Analysis, Candidate, selected
from figureground.cutting.adaptive.method import analysis_of
from figureground.images.drawing import contact_sheet, highlighted
from training.data.sets import Example, data_root, examples

PAPER_SETS = SETS[:3]
FIGURE_3 = "runs/figure3.png"


def _patch_level(example: Example, cut: fg.Cut, analysis: Analysis, candidates: list[Candidate]) -> float:
    """The best F among the paper's own candidates."""
    window, frame = cut.view.window, cut.photo.frame
    masks = (resize(analysis.mask_of(c) * np.uint8(255), window.shape) > 127 for c in candidates)
    return max((example.score(reframe(mask, window, frame))[0] for mask in masks), default=0)


def measure(example: Example) -> dict[str, float]:
    cut = fg.cut(example.image, example.box, method="adaptive")
    ours = [example.score(hypothesis.mask)[0] for hypothesis in cut.hypotheses]
    result = {"first hypothesis, nobody picking": ours[0], "best of at most 12 hypotheses": max(ours)}
    adapted, fixed = analysis_of(cut.view), analysis_of(cut.view, adapt=False)
    claims = {
        "the 4 that its scores select": (adapted, selected(adapted.candidates)),
        "all trials, both distances": (adapted, adapted.candidates),
        "all trials, D_K alone": (adapted, [c for c in adapted.candidates if c.distance == "D_K"]),
        "all trials, D_M alone": (adapted, [c for c in adapted.candidates if c.distance == "D_M"]),
        "all trials, fixed bandwidths": (fixed, fixed.candidates),
    }
    return result | {f"paper only, best of {name}": _patch_level(example, cut, *of) for name, of in claims.items()}


def figure_3() -> None:
    """Cut the Berkeley photos whose largest inner regions have the most holes and parts."""

    def outlines(path: Path) -> int:
        labels = np.asarray(Image.open(path))
        rim = np.unique(np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]))
        return len(cv2.findContours((~np.isin(labels, rim)).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0])

    panels = []
    for path in sorted((data_root() / "ownership").glob("*/*.regions.png"), key=outlines, reverse=True)[:8]:
        photo = fg.open(path.with_name(path.name.replace(".regions.png", ".jpg")))
        cut = fg.cut(photo, photo.frame.grown(-6, -6), method="adaptive")
        analysis, ours = analysis_of(cut.view), cut.thumbnail()
        for candidate in selected(analysis.candidates)[:1]:
            mask = resize(analysis.mask_of(candidate) * np.uint8(255), ours.shape[:2]) > 127
            panels.append((f"{photo.path.stem}: the paper's", highlighted(resize(photo.rgb, mask.shape), mask)))
        panels.append((f"{photo.path.stem}: first hypothesis", ours))
    print("Figure 3:", images.save(contact_sheet(panels), FIGURE_3))


def main() -> None:
    results = [[measure(example) for example in examples(f"eval/{name}")] for name in PAPER_SETS]
    rows = [[key, *(mean_interval([row[key] for row in rows]) for rows in results)] for key in results[0][0]]
    rows.append(["grabCut", *(mean_interval(peer_scores("grabCut", name)[:, 0]) for name in PAPER_SETS)])
    print_table(["mean F", *PAPER_SETS], rows)
    cut_speed(["adaptive"], with_sam=False)
    figure_3()


if __name__ == "__main__":
    main()
