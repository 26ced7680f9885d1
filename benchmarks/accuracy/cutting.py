"""The default cut beside SAM and grabCut. Run as `python -m benchmarks.accuracy.cutting`."""

from collections.abc import Callable
from unittest.mock import patch

import numpy as np
from scipy.stats import spearmanr

import figureground as fg
from benchmarks.report import mean_interval, print_table
from benchmarks.scoring import PEERS, SETS, box_with_slack, by_photo, peer_scores, scores
from figureground.core.arrays import Array
from figureground.cutting import edges, network, planes
from training.data.clicks import clicked
from training.data.sets import Example, examples

CLICKS = 3
UNSURE = 0.6


def _cuts(name: str, box_of: Callable[[Example], object] = lambda row: row.box) -> list[tuple[Example, fg.Cut]]:
    return [
        (row, fg.cut(photo, box_of(row)))
        for rows in by_photo(examples(f"eval/{name}"))
        for photo in [fg.open(rows[0].image)]
        for row in rows
    ]


def _f(cuts: list[tuple[Example, fg.Cut]]) -> list[float]:
    return [row.score(cut.mask)[0] for row, cut in cuts]


def accuracy(cuts: dict[str, list[tuple[Example, fg.Cut]]]) -> dict[str, Array]:
    ours = {name: np.array([scores(row, cut.mask) for row, cut in cuts[name]]) for name in SETS}
    results = {"figureground": ours} | {peer: {name: peer_scores(peer, name) for name in SETS} for peer in PEERS}
    for column, measure in enumerate(("mean F", "mean IoU", "mean boundary F")):
        print_table(
            [measure, *SETS],
            [[who, *(mean_interval(by_set[name][:, column]) for name in SETS)] for who, by_set in results.items()],
        )
    return ours


def robustness(coco: list[tuple[Example, fg.Cut]], overlaps: Array) -> None:
    rng, corrected = np.random.default_rng(0), coco
    rows = [["coco, standard boxes", mean_interval(_f(coco))]]
    for count in range(1, CLICKS + 1):
        corrected = [(row, clicked(cut, *row.truth())) for row, cut in corrected]
        removed = 1 - (1 - np.mean(_f(corrected))) / (1 - np.mean(_f(coco)))
        rows.append([f"coco, clicks: {count} ({removed:.0%} of 1 - F removed)", mean_interval(_f(corrected))])
    for title, name, box_of in (
        ("coco, tight boxes", "coco", lambda row: box_with_slack(row, 0)),
        ("coco, each side moved by -3% to +15%", "coco", lambda row: box_with_slack(row, rng.uniform(-0.03, 0.15, 4))),
        ("weizmann1, boxes 25% loose on each side", "weizmann1", lambda row: box_with_slack(row, 0.25)),
        ("weizmann1, no box", "weizmann1", lambda row: None),
        ("large, 6 to 18 megapixels", "large", lambda row: row.box),
    ):
        rows.append([title, mean_interval(_f(_cuts(name, box_of)))])
    rows.append(["SAM: coco, tight boxes", mean_interval(peer_scores("SAM", "coco")[:, 3])])
    print_table(["boxes and clicks", "mean F"], rows)
    confidences = np.array([cut.confidence for _, cut in coco])
    print(f"Confidence on coco: rank correlation with IoU {spearmanr(confidences, overlaps)[0]:.3f}, ", end="")
    print(f"mean {confidences.mean():.3f} against a mean IoU of {overlaps.mean():.3f}\n")


def ablation(cuts: dict[str, list[tuple[Example, fg.Cut]]]) -> None:
    def means(by_set: Callable[[str], list[tuple[Example, fg.Cut]]]) -> list[str]:
        return [f"{np.mean(_f(by_set(name))):.4f}" for name in SETS]

    def handed_over(name: str) -> list[tuple[Example, fg.Cut]]:
        return [
            (row, fg.cut(row.image, row.box, method="adaptive") if cut.confidence < UNSURE else cut)
            for row, cut in cuts[name]
        ]

    rows = [
        ["the default", *means(cuts.__getitem__)],
        [f"the adaptive method where confidence is under {UNSURE}", *means(handed_over)],
    ]
    for title, change in (
        ("without the colour plane", patch.object(planes, "colour_evidence", lambda *_: 0)),
        ("without the mirrored second look", patch.object(network, "SECOND_LOOK_BELOW", 0)),
        ("without strands", patch.object(network.Backdrop, "behind", lambda *_: None)),
        ("without the edge network", patch.object(edges, "WORTH_REDRAWING", np.inf)),
        ("without settling doubtful areas first", patch.object(network, "decided", lambda probability: probability)),
    ):
        with change:
            rows.append([title, *means(_cuts)])
    print_table(["ablation, mean F", *SETS], rows)


def main() -> None:
    cuts = {name: _cuts(name) for name in SETS}
    robustness(cuts["coco"], accuracy(cuts)["coco"][:, 1])
    ablation(cuts)


if __name__ == "__main__":
    main()
