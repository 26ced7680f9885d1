"""One cut's time beside the peers', from one run. Run as `python -m benchmarks.speed.cuts`."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import figureground as fg
from benchmarks.peers import Sam, grabcut
from benchmarks.report import half_interval, print_table, timed
from benchmarks.scoring import PEERS, peer_scores
from figureground.core.arrays import Mask
from training.data.sets import Example, examples
from training.data.stacks import large_photo, loose_box

PLOT = "docs/pictures/accuracy-time.png"
SAM_ONE_IN, PROCESS_ONE_IN = 8, 3  # SAM's time hardly depends on the photo.
GRABCUT_SCRIPT = """
import sys, cv2, numpy as np
image, (x0, y0, x1, y1) = cv2.imread(sys.argv[1]), map(int, sys.argv[2].split(","))
labels = np.zeros(image.shape[:2], np.uint8)
cv2.grabCut(image, labels, (x0, y0, x1 - x0 - 1, y1 - y0 - 1), None, None, 5, cv2.GC_INIT_WITH_RECT)
cv2.imwrite(sys.argv[3], np.dstack([image, (labels & 1) * 255]))
"""
PILLOW_SCRIPT = "import sys; from PIL import Image; Image.open(sys.argv[1]).convert('RGBA').save(sys.argv[3])"


def cut_speed(methods: Sequence[str], *, with_sam: bool) -> None:
    """From the file to the mask, on the grabcut set. Programs take turns on each photo, so drift hits all alike."""
    rows = examples("eval/grabcut")
    jobs: dict[str, Callable[[Example], Mask]] = {"grabCut": lambda row: grabcut(row.rgb(), row.box)}
    jobs |= {method: lambda row, method=method: fg.cut(row.image, row.box, method=method).mask for method in methods}
    if with_sam:
        sam = Sam()
        jobs["SAM"] = lambda row: sam.cut(sam.encode(row.rgb()), row.box)
    for job in jobs.values():
        job(rows[0])
    times: dict[str, list[float]] = {name: [] for name in jobs}
    scores: dict[str, list[float]] = {name: [] for name in jobs}
    for index, row in enumerate(rows):
        for name, job in jobs.items():
            if name != "SAM" or index % SAM_ONE_IN == 0:
                mask, time = timed(lambda job=job, row=row: job(row))
                times[name].append(time)
                scores[name].append(row.score(mask)[0])
    medians = {name: np.median(each) for name, each in times.items()}
    table = [[name, f"{time:.1f}", f"{medians['grabCut'] / time:.2f}"] for name, time in medians.items()]
    print_table(["one cut", "median ms", "times grabCut's speed"], table)
    if with_sam:
        _plot(medians, scores | {"SAM": peer_scores("SAM", "grabcut")[:, 0].tolist()})


def _plot(medians: dict[str, float], scores: dict[str, list[float]]) -> None:
    figure = Figure(figsize=(6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, time in medians.items():
        mean, ours = np.mean(scores[name]), name not in PEERS
        axes.errorbar(time, mean, half_interval(scores[name]), fmt="o", color="#4f46e5" if ours else "grey")
        axes.annotate(f"figureground, {name}" if ours else name, (time, mean), (8, -3), textcoords="offset points")
    axes.set(
        xscale="log", xlim=(10, 10_000), xlabel="median milliseconds for a photo", ylabel="mean F on the grabcut set"
    )
    figure.savefig(PLOT, dpi=100)


def process(*arguments: object) -> tuple[float, float]:
    """The milliseconds and peak megabytes of a Python process."""

    def run() -> float:
        # GNU time, because a child of this process would count our memory as its own.
        done = subprocess.run(
            ["time", "-f", "%M", sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True
        )
        return int(done.stderr.split()[-1]) / 1024

    megabytes, time = timed(run)
    return time, megabytes


def _compare(title: str, peer: str, script: str, photos: list[tuple[Path, fg.Box]], out: Path) -> None:
    ours, theirs = [], []
    for photo, box in photos:
        corners = ",".join(map(str, box))
        ours.append(process("-m", "figureground", "cut", photo, "--box", corners, "-o", out))
        theirs.append(process("-c", script, photo, corners, out))
    base = np.median(theirs, axis=0)[0]
    rows = [
        [
            name,
            f"{np.median(runs, axis=0)[0]:.0f}",
            f"{base / np.median(runs, axis=0)[0]:.2f}",
            f"{np.max(runs, axis=0)[1]:.0f}",
        ]
        for name, runs in (("figureground cut", ours), (peer, theirs))
    ]
    print_table([title, "median ms", "times the peer's speed", "peak MB"], rows)


def process_speed() -> None:
    rows, rng = examples("eval/grabcut"), np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as name:
        out, large = Path(name, "out.png"), []
        _compare(
            "whole process, ordinary photo",
            "minimal grabCut script",
            GRABCUT_SCRIPT,
            [(r.image, r.box) for r in rows[::PROCESS_ONE_IN]],
            out,
        )
        for number in range(3):
            rgb, mask = large_photo(rng, rows)
            Image.fromarray(rgb).save(path := Path(name, f"{number}.jpg"), quality=92)
            large.append((path, loose_box(mask)))
        _compare("whole process, 24 megapixels", "Pillow: open, convert, save", PILLOW_SCRIPT, large, out)


if __name__ == "__main__":
    cut_speed(["network", "adaptive"], with_sam=True)
    process_speed()
