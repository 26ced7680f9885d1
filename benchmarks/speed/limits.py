"""Each stated limit, reached and passed, with memory and time capped."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import httpx
import numpy as np

import figureground as fg
from benchmarks.accuracy.ownership import cells
from benchmarks.report import print_table, run, timed
from figureground import images
from figureground.core.arrays import Array
from tests.processes import serving

CAP_BYTES, CAP_SECONDS = 6 * 2**30, 300
CUP = fg.Box(70, 10, 490, 395)
Row = list[object]


def _photo(path: Path, columns: int, rows: int) -> tuple[Path, fg.Box]:
    """The sample photo at another size, and the box of its cup."""
    cv2.imwrite(str(path), cv2.resize(cv2.imread(str(fg.sample())), (columns, rows)))
    return path, CUP.scaled(columns / 600, rows / 400)


def _text(box: fg.Box) -> str:
    return ",".join(map(str, box))


def _crowd(frame: fg.Box, count: int) -> list[fg.Box]:
    """Boxes of a twentieth to a fifth of the photo's sides, many of which overlap."""
    rng = np.random.default_rng(0)
    sizes = rng.uniform(0.05, 0.2, (count, 2)) * frame[2:]
    corners = rng.random((count, 2)) * (frame[2:] - sizes)
    return [fg.Box(*box) for box in np.hstack([corners, corners + sizes]).astype(int).tolist()]


def _commands(folder: Path) -> Iterator[tuple[str, Callable[[], list[Any]]]]:
    """A title, and a function that writes the inputs and gives the command's arguments."""

    def cut(columns: int, rows: int, *more: str, suffix: str = "jpg") -> list[Any]:
        path, box = _photo(folder / f"photo.{suffix}", columns, rows)
        return ["cut", path, "--box", _text(box), "-o", folder / "out.png", *more]

    def order(labels: Array) -> list[Any]:
        path = _photo(folder / "photo.jpg", *labels.shape[::-1])[0]
        return ["order", path, "--regions", images.save(labels.astype(np.uint16), folder / "labels.png")]

    def layers(suffix: str) -> list[Any]:
        boxes = (f"--box={_text(box)}" for box in _crowd(fg.Box(0, 0, 6000, 4000), 500))
        return ["layers", _photo(folder / "photo.jpg", 6000, 4000)[0], *boxes, "-o", folder / f"scene.{suffix}"]

    def label(to: str, *, categories: int = 1, depth: int = 0, size: int = 0) -> list[Any]:
        coco = {
            "categories": [{"id": n, "name": f"kind {n}"} for n in range(categories)],
            "images": [{"id": 1, "file_name": str(fg.sample())}],
            "annotations": [{"id": 1, "image_id": 1, "category_id": categories - 1, "bbox": [70, 10, 420, 385]}],
        }
        with (folder / "boxes.json").open("w") as file:
            file.write(json.dumps(coco)[:-1] + f', "notes": {"[" * depth}0{"]" * depth}}}')
            file.truncate(size or None)
        return ["label", folder / "boxes.json", "--to", to, "-o", tempfile.mkdtemp(dir=folder)]

    yield "cut, 250 megapixels", lambda: cut(19_360, 12_900)
    yield "cut, 251 megapixels", lambda: cut(19_400, 12_940)
    yield "cut, 1,000,000 x 8 pixels", lambda: cut(1_000_000, 8, suffix="png")
    yield "cut, adaptive, 8 x 1,000,000 pixels", lambda: cut(8, 1_000_000, "--method=adaptive", suffix="png")
    yield "cut, a canvas of 400 megapixels", lambda: cut(600, 400, "--canvas=20000x20000")
    yield "order, 19,900 regions", lambda: order(cells(19_950, (3456, 5184)))
    yield "order, 21,000 regions", lambda: order(cells(21_000, (3456, 5184)))
    yield "order, 9.9 million border points", lambda: order(np.indices((2000, 5000))[0] % 2)
    yield "order, 36 million border points", lambda: order(np.indices((3456, 5184)).sum(axis=0) % 2)
    yield "layers, 500 boxes on 24 megapixels, PSD", lambda: layers("psd")
    for to in ("coco", "yolo", "labelme", "cvat", "png"):
        yield f"label, 30,000 categories, to {to}", lambda to=to: label(to, categories=30_000)
    yield "label, 30,001 categories", lambda: label("coco", categories=30_001)
    yield "label, 45 levels of nesting", lambda: label("coco", depth=45)
    yield "label, a million levels of nesting", lambda: label("coco", depth=10**6)
    yield "label, a file of 2.1 GB", lambda: label("coco", size=2100 * 2**20)


def _growth(folder: Path) -> Iterator[tuple[str, Callable[[], list[Any]]]]:
    """Each job at a usual size, and at ten times that."""

    def track(frames: int, columns: int, rows: int) -> list[Any]:
        path, box = _photo(folder / "photo.jpg", columns, rows)
        picture, clip = cv2.imread(str(path)), Path(tempfile.mkdtemp(dir=folder))
        for number in range(frames):
            cv2.imwrite(str(clip / f"{number}.jpg"), np.roll(picture, number % 20, axis=1))
        return ["track", clip, "--box", _text(box), "-o", clip.with_suffix(".out")]

    def erase(width: int, height: int) -> list[Any]:
        path = _photo(folder / "photo.jpg", 3000, 2000)[0]
        box = fg.Box(0, 0, width, height).moved(1450 - width // 2, 1000 - height // 2)
        return ["erase", path, "--box", _text(box), "-o", folder / "out.jpg"]

    def canvas(side: int) -> list[Any]:
        finish = f"--canvas={side}x{side}", "--fill=0.85", "--shadow", "--outline=12"
        return ["cut", fg.sample(), "--box", _text(CUP), *finish, "-o", folder / "out.png"]

    def boxes(count: int) -> list[Any]:
        crowd = (f"--box={_text(box)}" for box in _crowd(fg.Box(0, 0, 3000, 2000), count))
        return ["layers", _photo(folder / "photo.jpg", 3000, 2000)[0], *crowd, "-o", folder / "labels.png"]

    yield "track, 20 frames of 0.4 megapixels", lambda: track(20, 780, 520)
    yield "track, 200 frames", lambda: track(200, 780, 520)
    yield "track, 20 frames of 4 megapixels", lambda: track(20, 2460, 1640)
    yield "erase, a box of 0.2 megapixels", lambda: erase(450, 450)
    yield "erase, a box of 2 megapixels", lambda: erase(1420, 1420)
    yield "a finished canvas of 4 megapixels", lambda: canvas(2000)
    yield "a finished canvas of 40 megapixels", lambda: canvas(6325)
    yield "layers, 10 boxes on 6 megapixels", lambda: boxes(10)
    yield "layers, 100 boxes", lambda: boxes(100)


def _run(arguments: list[Any]) -> Row:
    caps = ["timeout", str(CAP_SECONDS), "prlimit", f"--data={CAP_BYTES}"]
    command = ["time", "-q", "-f", "%M", *caps, sys.executable, "-m", "figureground", *map(str, arguments)]
    done, time = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    *messages, kilobytes = done.stderr.splitlines()
    outcome = {0: "done", 2: "refused"}.get(done.returncode, "FAILED")
    if done.returncode:
        print(*messages[-1:], file=sys.stderr)
    return ["FAILED" if "memory" in done.stderr else outcome, f"{time / 1000:.1f}", int(kilobytes) // 1024]


def _requests(folder: Path, http: httpx.Client) -> Iterator[tuple[str, Callable[[], httpx.Request]]]:
    def cut(columns: int, rows: int) -> httpx.Request:
        path, box = _photo(folder / "photo.jpg", columns, rows)
        return http.build_request("POST", "/api/cut", files={"image": path.read_bytes()}, data={"box": _text(box)})

    def export(objects: list[dict[str, Any]], format: str) -> httpx.Request:
        photo = http.post("/api/photos", files={"image": _photo(folder / "photo.jpg", 6000, 4000)[0].read_bytes()})
        wanted = {"objects": objects, "format": format}
        return http.build_request("POST", f"/api/photos/{photo.json()['id']}/export", json=wanted)

    def hinted(count: int) -> list[dict[str, Any]]:
        strokes = np.random.default_rng(0).integers(100, 3900, (count, 2, 2)).tolist()
        hints = [{"kind": ("keep", "drop")[n % 2], "points": each, "radius": 20} for n, each in enumerate(strokes)]
        # Each count has its own box, so that none goes on from the steps that the service remembers of another.
        return [{"box": CUP.scaled(10, 10).moved(count // 1000, 0), "hints": hints}]

    def crowd(count: int) -> list[dict[str, Any]]:
        return [{"box": box} for box in _crowd(fg.Box(0, 0, 6000, 4000), count)]

    yield "HTTP, 110 megapixels", lambda: cut(12_840, 8560)
    yield "HTTP, 111 megapixels", lambda: cut(12_900, 8600)
    yield "HTTP, an upload of 201 MB", lambda: http.build_request("POST", "/api/cut", files={"image": bytes(201 << 20)})
    yield "HTTP, 500 objects on 24 megapixels", lambda: export(crowd(500), "coco")
    yield "HTTP, 501 objects", lambda: export(crowd(501), "coco")
    yield "HTTP, 100 strokes on 24 megapixels", lambda: export(hinted(100), "png")
    yield "HTTP, 2,000 strokes", lambda: export(hinted(2000), "png")
    yield "HTTP, 2,001 strokes", lambda: export(hinted(2001), "png")


def _until_finished(http: httpx.Client, request: httpx.Request) -> tuple[httpx.Response, int]:
    """The last answer, and how often the service had the request sent."""
    sent = 1
    while (answer := http.send(request)).headers.get("Retry-After") == "0":
        sent += 1
    return answer, sent


def _service_rows(folder: Path) -> Iterator[Row]:
    with serving() as (address, server), httpx.Client(base_url=address, timeout=CAP_SECONDS) as http:
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        for title, make in _requests(folder, http):
            request = make()
            Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # Starts the peak anew.
            (answer, sent), time = timed(partial(_until_finished, http, request))
            peak = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
            outcome = "done" if answer.is_success else "refused" if answer.is_client_error else "FAILED"
            yield [title, outcome + f", in {sent} requests" * (sent > 1), f"{time / 1000:.1f}", int(peak) // 1024]


def _table(rows_in: Callable[[Path], Iterator[Row]]) -> None:
    with tempfile.TemporaryDirectory() as name:
        print_table(["input", "outcome", "seconds", "peak MB"], rows_in(Path(name)))


def commands() -> None:
    """The command at each limit, and past it."""
    _table(lambda folder: ([title, *_run(arguments())] for title, arguments in _commands(folder)))


def growth() -> None:
    """Tracking, erasing, finishing and layers, at a usual size and at ten times that."""
    _table(lambda folder: ([title, *_run(arguments())] for title, arguments in _growth(folder)))


def service() -> None:
    """The service at each limit, and past it."""
    _table(_service_rows)


if __name__ == "__main__":
    run(__doc__, commands, growth, service)
