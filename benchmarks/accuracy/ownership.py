"""Ownership and layers: accuracy, calibration, ablation and speed. Run as `python -m benchmarks.accuracy.ownership`."""

from unittest.mock import patch

import cv2
import numpy as np

import figureground as fg
from benchmarks.report import print_table, run, timed
from figureground.borders import classifier
from figureground.core.arrays import Array
from figureground.evaluation import LabelledBorders, grabcut, share_interval
from training.data.borders import labelled_photos
from training.data.sets import examples
from training.data.stacks import loose_box, stack

COMPOSITES = 200
CONFIDENCE_STEPS = 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1.001


def _scored(photos: list[LabelledBorders], method: str = "combined") -> list[tuple[Array, Array]]:
    """For each photo's labelled points: whether the answer is right, and its confidence."""
    results = []
    for photo in photos:
        borders = fg.ownership(photo.rgb, photo.regions, method=method)
        right, nearest = photo.score(borders.points, borders.front, borders.back)
        results.append((right, borders.confidence[nearest]))
    return results


def accuracy(limit: int | None = None) -> None:
    """The share of labelled points that are right, and the calibration of confidence."""
    photos = labelled_photos("eval")[:limit]
    results = {method: _scored(photos, method) for method in ("combined", "spectral")}
    print_table(
        ["method", "border points right"], [[m, share_interval([right for right, _ in r])] for m, r in results.items()]
    )
    right, confidence = map(np.concatenate, zip(*results["combined"], strict=True))
    groups = [np.digitize(confidence, CONFIDENCE_STEPS) == step for step in range(1, len(CONFIDENCE_STEPS))]
    rows = [[f"{confidence[g].mean():.2f}", f"{right[g].mean():.2f}", f"{g.mean():.0%}"] for g in groups if g.any()]
    print_table(["mean confidence", "share right", "share of points"], rows)


def ablation() -> None:
    """Each cue alone and left out. The classifier is trained again for each row, which takes minutes."""
    from training.ownership import classifier as training

    samples = [sample for group in training.training_samples() for sample in group]
    tests = [training.photo_sample(photo) for photo in labelled_photos("eval")]

    def share(used: set[str]) -> str:
        weights = training.fit(samples, used)
        return f"{training.accuracy((training.odds_of(test, weights, used) for test in tests), tests):.3f}"

    names = list(tests[0].cues)
    rows = [[name, share({name}), share(set(names) - {name})] for name in names]
    with patch.object(classifier, "CONSISTENCY", 0):
        rows.append(["consistency at junctions", "", share(set(names))])
    print_table(["cue", "alone", "all but this"], [*rows, ["all", share(set(names)), ""]])


def layer_order(limit: int | None = None) -> None:
    """The order that `layers` gives to composites of two or three objects."""
    rng, objects, results = np.random.default_rng(0), examples("eval/grabcut") + examples("eval/weizmann1"), []
    for _ in range(limit or COMPOSITES):
        scene = stack(rng, objects)
        shuffled = rng.permutation(scene.labels.max()) + 1
        order = shuffled[list(fg.layers(scene.rgb, [loose_box(scene.labels == n) for n in shuffled]).order)].tolist()
        results.append(np.array([order.index(behind) < order.index(ahead) for behind, ahead in scene.overlapping]))
    print_table(
        ["layers", "overlapping pairs in the right order"], [[f"{len(results)} composites", share_interval(results)]]
    )


def cells(count: int, shape: tuple[int, int]) -> Array:
    """A label image of about `count` compact regions."""
    seeds = np.ones(shape, np.uint8)
    seeds[tuple(np.random.default_rng(0).integers(shape, size=(count, 2)).T)] = 0
    return cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 3)[1]


def speed(limit: int | None = None) -> None:
    """Time beside grabCut, and against the size of the photo and the number of regions."""
    photos, times = labelled_photos("eval")[:limit], []
    for photo in photos[::2]:
        rows, columns = photo.regions.shape
        box = fg.Box(0, 0, columns, rows).grown(-columns // 6, -rows // 6)
        jobs = (lambda p=photo, b=box: grabcut(p.rgb, b), lambda p=photo: fg.ownership(p.rgb, p.regions).order)
        times.append([timed(job)[1] for job in jobs])
    theirs, ours = np.median(times, axis=0)
    print(
        f"A 481 x 321 photo: {ours:.1f} ms, against {theirs:.0f} ms for one box of grabCut: {theirs / ours:.1f} times\n"
    )
    rows = []
    for shape in ((321, 481), (3456, 5184)):
        rgb = cv2.resize(photos[0].rgb, shape[::-1])
        for count in (20, 200, 2000):
            labels = cells(count, shape)
            (borders, _), time = min(
                (timed(lambda r=rgb, c=labels: (b := fg.ownership(r, c), b.order)) for _ in range(2)),
                key=lambda run: run[1],
            )
            rows.append([f"{shape[1]} x {shape[0]}", count, f"{len(borders.points):,}", f"{time:.0f}"])
    print_table(["photo", "regions", "border points", "ms"], rows)


if __name__ == "__main__":
    run(__doc__, accuracy, speed, layer_order, ablation)
