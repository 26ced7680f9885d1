"""Finishes, file formats and `erase`, each beside its floor."""

import io
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import tifffile
from PIL import Image

import figureground as fg
from benchmarks.report import print_table, run, timed
from figureground import finishing, images
from figureground.core.arrays import Array
from figureground.core.instance import Instance
from figureground.images import Photo, writing
from figureground.images.pixels import fitted

CUP_AND_SAUCER, ERASED_SHARE = (70, 10, 490, 395), 0.1


def best(job: Callable[[], object], repeats: int = 3) -> float:
    return min(timed(job)[1] for _ in range(repeats))


def enlarged_sample(megapixels: float) -> tuple[Photo, Instance, bytes]:
    """The sample photo with a camera's grain, the cut of its cup and saucer, and its JPEG file."""
    cut = fg.cut(fg.sample(), CUP_AND_SAUCER)
    size = fitted(cut.photo.frame.shape, round(cut.photo.width * np.sqrt(megapixels * 1e6 / cut.photo.frame.area)))[
        ::-1
    ]
    pixels = cv2.resize(cut.photo.pixels, size, interpolation=cv2.INTER_CUBIC)
    pixels = cv2.add(pixels, np.random.default_rng(0).integers(6, size=pixels.shape, dtype=np.uint8))
    # An edge that is soft over about 4 pixels, at any size.
    alpha = cv2.blur(cv2.threshold(cv2.resize(cut.mask * np.uint8(255), size), 127, 255, cv2.THRESH_BINARY)[1], (4, 4))
    photo = fg.open(data := images.encode(pixels, "JPEG"))
    box = fg.Box(*CUP_AND_SAUCER).scaled(*np.divide(size, cut.photo.frame[2:])).intersection(photo.frame)
    return photo, Instance(box, alpha[box.slices] > 127, alpha[box.slices].copy()), data


def _pillow(samples: Array, format: str, **options: object) -> bytes:
    Image.fromarray(samples).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def _tifffile(samples: Array) -> bytes:
    tifffile.imwrite(buffer := io.BytesIO(), samples, photometric="rgb", **writing.TIFF_OPTIONS)
    return buffer.getvalue()


def finishes(photo: Photo, instance: Instance, data: bytes) -> None:
    """What each finish adds to a plain cut-out on white, as a share of Pillow's time to decode and encode the JPEG."""
    floor = best(lambda: _pillow(np.asarray(Image.open(io.BytesIO(data))), "JPEG", **writing.JPEG_OPTIONS))
    styles: dict[str, finishing.Style] = {
        "fill, at the photo's size": {"fill": 0.85},
        "1,000 px listing with shadow": {"canvas": (1000, 1000), "fill": 0.85, "shadow": True},
        "shadow": {"shadow": True},
        "outline of 12 px": {"outline": 12, "background": "teal"},
        "outline of 100 px": {"outline": 100, "background": "teal"},
        "blurred background": {"background": "blur"},
        "picture as background": {"background": fg.open(fg.sample())},
    }
    plain = best(partial(finishing.render, photo, instance, background="white"))
    rows = [["floor: decode and encode", f"{floor:.0f}", ""], ["plain, on white", f"{plain:.0f}", ""]]
    for name, style in styles.items():
        time = best(partial(finishing.render, photo, instance, **({"background": "white"} | style)))
        rows.append([name, f"{time:.0f}", f"{(time - plain) / floor:.2f}"])
    print_table([f"{photo.width} x {photo.height}", "ms", "added, as a share of the floor"], rows)


def formats(photo: Photo, instance: Instance) -> None:
    """From alpha to a file, beside encoding the finished array with the same settings."""
    rgba, rgb = (finishing.render(photo, instance, background=each) for each in (None, "white"))
    encoders = [
        ("PNG", "ours, ISA-L", partial(images.encode, rgba)),
        ("PNG", "Pillow, level 1", partial(_pillow, rgba, "PNG", compress_level=1)),
        ("WEBP", "Pillow", partial(_pillow, rgba, "WEBP", **writing.WEBP_OPTIONS)),
        ("TIFF", "tifffile", partial(_tifffile, rgba)),
        ("JPEG", "Pillow", partial(_pillow, rgb, "JPEG", **writing.JPEG_OPTIONS)),
    ]
    rows = []
    for format, name, alone in encoders:
        jobs = partial(finishing.encode, photo, instance, format), alone
        (ours, whole), (theirs, floor) = (min((timed(job) for _ in range(2)), key=lambda run: run[1]) for job in jobs)
        sizes = f"{len(ours) / 1e6:.1f}, {len(theirs) / 1e6:.1f}"
        rows.append([format, name, f"{whole:.0f}", f"{floor:.0f}", f"{whole / floor:.2f}", sizes])
    print_table(["format", "encoder", "ours, ms", "encoder alone, ms", "ratio", "MB of each"], rows)


def erasing(photo: Photo) -> None:
    radius = round(np.sqrt(ERASED_SHARE * photo.frame.area / np.pi))
    mask = cv2.circle(
        np.zeros(photo.frame.shape, np.uint8), (photo.width * 4 // 5, photo.height // 2), radius, (1,), -1
    )
    print(f"erase, a tenth of the photo: {best(partial(fg.erase, photo, mask.view(bool)), 1):.0f} ms\n")


def both_sizes() -> None:
    """At 2 and at 24 megapixels."""
    for megapixels in (2, 24):
        photo, instance, data = enlarged_sample(megapixels)
        finishes(photo, instance, data)
        formats(photo, instance)
        erasing(photo)


if __name__ == "__main__":
    run(__doc__, both_sizes)
