"""Alpha beside PyMatting's closed form, and edges at 24 megapixels. Run as `python -m benchmarks.accuracy.outlines`."""

import csv

import cv2
import numpy as np
from PIL import Image

import figureground as fg
from benchmarks.report import mean_interval, print_table, timed
from figureground.core.arrays import Array, Mask
from figureground.core.metrics import boundary_f, f_measure
from training.data.sets import data_root, examples
from training.data.stacks import large_photo, loose_box

BANDS = 10, 20  # Pixels on each side of our mask's edge that the trimap leaves unknown.
LARGE_COMPOSITES = 12


def trimap(mask: Mask, band: int) -> Array:
    disc, solid = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * band + 1,) * 2), mask.astype(np.uint8)
    return (cv2.erode(solid, disc) + cv2.dilate(solid, disc)) / 2


def alpha_errors() -> None:
    from pymatting import estimate_alpha_cf

    folder, results = data_root() / "matting", {}
    estimate_alpha_cf(np.random.default_rng(0).random((9, 9, 3)), np.tile(np.repeat([0, 0.5, 1], 3), (9, 1)))
    for row in csv.DictReader((folder / "boxes.csv").read_text().splitlines()):
        photo, truth = fg.open(folder / row["image"]), np.asarray(Image.open(folder / row["alpha"]).convert("L")) / 255
        cut = fg.cut(photo, [row[key] for key in ("x0", "y0", "x1", "y1")])
        jobs = {"figureground alpha": lambda cut=cut: cut.alpha, "its mask alone": lambda cut=cut: cut.mask}
        for band in BANDS:
            inputs = photo.rgb / 255, trimap(cut.mask, band)
            jobs[f"closed form, band of {band} px"] = lambda inputs=inputs: estimate_alpha_cf(*inputs)
        for name, job in jobs.items():
            alpha, time = timed(job)
            results.setdefault(name, []).append((np.abs(alpha - truth).sum() / 1000, time))
    rows = [[name, f"{np.mean(r, axis=0)[0]:.2f}", f"{np.median(r, axis=0)[1]:.0f}"] for name, r in results.items()]
    print_table(["matting", "mean SAD / 1000", "median ms"], rows)


def large_edges() -> None:
    rng, scores = np.random.default_rng(0), []
    for _ in range(LARGE_COMPOSITES):
        rgb, truth = large_photo(rng, examples("eval/grabcut"))
        mask = fg.cut(rgb, loose_box(truth)).mask
        scores.append((f_measure(mask, truth), boundary_f(mask, truth, 3)))
    print_table(
        ["24-megapixel composites", "F", "boundary F at 3 px"], [["network", *map(mean_interval, np.transpose(scores))]]
    )


if __name__ == "__main__":
    alpha_errors()
    large_edges()
