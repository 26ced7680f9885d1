"""One cut's time beside the peers', from one run. The programs take turns on each photo, so drift hits all alike."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

import figureground as fg
from benchmarks.peers import SAM, SAM_LARGE, loaded_sam
from benchmarks.report import print_table, run, timed
from figureground.evaluation import grabcut
from training.data.sets import Example, examples
from training.data.stacks import large_photo, loose_box

SAM_ONE_IN, PROCESS_ONE_IN = 10, 4  # SAM's time hardly depends on the photo.
OURS = {"fine": {}, "fast": {"quality": "fast"}, "adaptive": {"method": "adaptive"}}
GRABCUT_SCRIPT = """
import sys, cv2, numpy as np
image, (x0, y0, x1, y1) = cv2.imread(sys.argv[1]), map(int, sys.argv[2].split(","))
labels = np.zeros(image.shape[:2], np.uint8)
cv2.grabCut(image, labels, (x0, y0, x1 - x0 - 1, y1 - y0 - 1), None, None, 5, cv2.GC_INIT_WITH_RECT)
cv2.imwrite(sys.argv[3], np.dstack([image, (labels & 1) * 255]))
"""
PILLOW_SCRIPT = """
import sys; from PIL import Image
Image.open(sys.argv[1]).convert("RGBA").save(sys.argv[3], compress_level=1)
"""


def _by_sam(name: str, row: Example) -> object:
    return loaded_sam(name).cut(loaded_sam(name).encode(row.rgb()), row.box)


def _take_turns(name: str, peers: dict[str, Callable[[Example], object]]) -> None:
    rows = examples(f"eval/{name}")
    jobs = {key: lambda row, own=own: fg.cut(row.image, row.box, **own).mask for key, own in OURS.items()} | peers
    times: dict[str, list[float]] = {key: [] for key in jobs}
    for index, row in enumerate([rows[0], *rows]):  # The first turn loads the models, and is not counted.
        for key, job in jobs.items():
            if not key.startswith("SAM") or index % SAM_ONE_IN == 0:
                times[key].append(timed(partial(job, row))[1])
    medians = {key: np.median(each[1:]) for key, each in times.items()}
    table = [[key, f"{time:.1f}", *(f"{medians[peer] / time:.1f}" for peer in peers)] for key, time in medians.items()]
    print_table([name, "median ms", *(f"times {peer}'s speed" for peer in peers)], table)


def ordinary() -> None:
    """From the file to the mask on the grabcut set, beside grabCut and SAM tiny."""
    _take_turns("grabcut", {"grabCut": lambda row: grabcut(row.rgb(), row.box), "SAM tiny": partial(_by_sam, SAM)})


def studio() -> None:
    """From the file to the mask on the studio set, beside both SAMs."""
    _take_turns("studio", {"SAM tiny": partial(_by_sam, SAM), "SAM large": partial(_by_sam, SAM_LARGE)})


@cache
def _compile_package() -> None:
    """As pip does for the peers' libraries, and for ours unless it is installed as editable."""
    compileall.compile_dir(Path(fg.__file__).parent, quiet=1)


def process(*arguments: object) -> tuple[float, float]:
    """The milliseconds and peak megabytes of a Python process."""
    _compile_package()
    # GNU time, because a child of this process would count our memory as its own.
    command = ["time", "-f", "%M", sys.executable, *map(str, arguments)]
    done, time = timed(lambda: subprocess.run(command, capture_output=True, text=True, check=True))
    return time, int(done.stderr.split()[-1]) / 1024


def _compare(title: str, peer: str, script: str, photos: Sequence[tuple[Path, fg.Box]], out: Path) -> None:
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in (*OURS, peer)}
    for photo, box in photos:
        corners = ",".join(map(str, box))
        for name, options in OURS.items():
            flags = [f"--{key}={value}" for key, value in options.items()]
            runs[name].append(process("-m", "figureground", "cut", photo, "--box", corners, "-o", out, *flags))
        runs[peer].append(process("-c", script, photo, corners, out))
    medians = {name: np.median(each, axis=0) for name, each in runs.items()}
    rows = [[name, f"{ms:.0f}", f"{medians[peer][0] / ms:.2f}", f"{mb:.0f}"] for name, (ms, mb) in medians.items()]
    print_table([title, "median ms", "times the peer's speed", "peak MB"], rows)


def commands() -> None:
    """The whole command, beside a grabCut script and, at 24 megapixels, Pillow's decoding and fastest PNG."""
    rows, rng = examples("eval/grabcut"), np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as name:
        out, large = Path(name, "out.png"), []
        photos = [(row.image, row.box) for row in rows[::PROCESS_ONE_IN]]
        _compare("ordinary photo", "a minimal grabCut script", GRABCUT_SCRIPT, photos, out)
        for number in range(3):
            rgb, mask = large_photo(rng, rows)
            Image.fromarray(rgb).save(path := Path(name, f"{number}.jpg"), quality=92)
            large.append((path, loose_box(mask)))
        _compare("24 megapixels", "Pillow: decode, and encode at level 1", PILLOW_SCRIPT, large, out)


if __name__ == "__main__":
    run(__doc__, ordinary, studio, commands)
