"""Every feature's time through each interface, beside its floor."""

import io
import tempfile
from collections.abc import Callable
from pathlib import Path

import httpx
from PIL import Image

import figureground as fg
from benchmarks.report import print_table, run, timed
from benchmarks.speed.cuts import process
from tests.processes import serving
from training.data.sets import examples

SIZES = {"thumbnail": 128, "ordinary": 800, "24 megapixels": 6000}


def fastest(job: Callable[[], object]) -> str:
    """The best of three runs, or of one if that is slow."""
    first = timed(job)[1]
    return f"{min([first, *(timed(job)[1] for _ in range(2 * (first < 1000)))]):.0f}"


def photo_times(path: Path, side: int, http: httpx.Client) -> dict[str, str]:
    row = examples("eval/weizmann1")[7]
    original = Image.fromarray(row.rgb())
    size, scale = (side, side * 2 // 3), (side / original.width, side * 2 // 3 / original.height)
    original.resize(size, Image.Resampling.BICUBIC).save(path, quality=92)
    photo, box = fg.open(path), row.box.scaled(*scale)
    cut, middle = fg.cut(photo, box), ((box.x0 + box.x1) // 2, (box.y0 + box.y1) // 2)
    boxes = [box, box.moved(-box.width // 3, 0)]
    many = [box.grown(-shrink % (box.width // 3), 0) for shrink in range(50)]
    scene, corners, out = (
        fg.layers(photo, boxes),
        [",".join(map(str, each)) for each in boxes],
        path.with_suffix(".png"),
    )
    Image.fromarray(scene.labels).save(labels := path.with_name("labels.png"))
    click = ",".join(map(str, middle))
    upload = {"image": path.read_bytes()}

    def command(*arguments: object) -> Callable[[], object]:
        return lambda: process("-m", "figureground", arguments[0], path, *arguments[1:])

    def post(route: str, files: dict[str, bytes], **data: object) -> Callable[[], object]:
        return lambda: http.post(f"/api/{route}", files=upload | files, data=data).raise_for_status()

    jobs = {
        "floor: Pillow decodes, and encodes a fast PNG": lambda: (
            Image.open(path).convert("RGBA").save(io.BytesIO(), "PNG", compress_level=1)
        ),
        "open": lambda: fg.open(path),
        "cut, fine, with alpha": lambda: fg.cut(photo, box).box_alpha,
        "cut, fast": lambda: fg.cut(photo, box, quality="fast").mask,
        "cut, adaptive": lambda: fg.cut(photo, box, method="adaptive").mask,
        "50 boxes, fast": lambda: fg.cut_many(photo, many, quality="fast"),
        "every object": lambda: fg.objects(photo),
        "one click": lambda: cut.refine(drop=[middle]),
        "all hypotheses": lambda: len(cut.refine().hypotheses),
        **{f"save {format}": lambda format=format: cut.to_bytes(format) for format in ("PNG", "WEBP", "TIFF", "JPEG")},
        **{
            f"ownership, {m}": lambda m=m: fg.ownership(photo, scene.labels, method=m).order
            for m in ("combined", "spectral")
        },
        "ownership, no regions": lambda: fg.ownership(photo).order,
        "layers, 2 boxes": lambda: fg.layers(photo, boxes),
        **{f"save {suffix}": lambda suffix=suffix: scene.to_bytes(suffix) for suffix in (".ora", ".psd")},
        "command: cut": command("cut", "--box", corners[0], "-o", out),
        "command: cut, adaptive": command("cut", "--box", corners[0], "-o", out, "--method=adaptive"),
        "command: cut, one click": command("cut", "--box", corners[0], "-o", out, "--drop", click),
        "command: hypotheses": command("cut", "--box", corners[0], "--hypotheses", out),
        "command: order": command("order", "--regions", labels),
        "command: layers": command("layers", *(f"--box={each}" for each in corners), "-o", out.with_suffix(".ora")),
        "HTTP: cut": post("cut", {}, box=corners[0]),
        "HTTP: cut, adaptive": post("cut", {}, box=corners[0], method="adaptive"),
        "HTTP: cut, one click": post("cut", {}, box=corners[0], drop=click),
        "HTTP: ownership": post("ownership", {"regions": labels.read_bytes()}),
        "HTTP: layers": post("layers", {}, box=corners),
    }
    return {name: fastest(job) for name, job in jobs.items()}


def features() -> None:
    """One photo at three sizes."""
    with (
        tempfile.TemporaryDirectory() as name,
        serving() as (address, _),
        httpx.Client(base_url=address, timeout=120) as http,
    ):
        http.get("/health")
        columns = [photo_times(Path(name, "photo.jpg"), side, http) for side in SIZES.values()]
        print_table(["ms", *SIZES], [[feature, *(column[feature] for column in columns)] for feature in columns[0]])


if __name__ == "__main__":
    run(__doc__, features)
