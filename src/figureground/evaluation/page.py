"""Results for people to read: a table as text, and a page with pictures."""

import base64
from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

import cv2
import numpy as np

from figureground import images
from figureground.core.errors import InputError
from figureground.core.files import PathLike, write_atomically
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.resampling import resize
from figureground.core.text import one_line
from figureground.cutting.prompt import window_round
from figureground.images import Photo
from figureground.images.drawing import thumbnail

TRUTH_COLOUR = (0, 230, 255)
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="generator" content="figureground evaluate">
"""
_STYLE = """<meta name="viewport" content="width=device-width, initial-scale=1"><title>figureground evaluation</title>
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 84rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; display: block; overflow-x: auto; font-variant-numeric: tabular-nums }
th, td { padding: .3rem 1.5rem .3rem 0; text-align: left; white-space: nowrap; border-bottom: 1px solid #8886 }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); gap: 1rem }
figure { margin: 0; overflow-wrap: anywhere; font-size: .85rem }
img { width: 100%; height: 200px; object-fit: contain; background: #8882 }
</style><h1>figureground evaluation</h1>
"""


def text_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def remarks(failures: Sequence[tuple[str, str]], notes: Counter[str]) -> list[str]:
    """A line for each failure and each note."""
    return [f"failed: {name}: {cause}" for name, cause in failures] + [f"{note} ({n:,})" for note, n in notes.items()]


def comparison(photo: Photo, box: Box, found: Instance, truth: Instance) -> bytes:
    """A small JPEG of a cut, with the true outline drawn over it."""
    window = window_round(box, photo.frame)
    picture = thumbnail(photo.rgb[window.slices], found.on(window))
    wanted = resize(truth.on(window) * np.uint8(255), picture.shape[:2]) > 127
    outlines = cv2.findContours(wanted.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return images.encode(cv2.drawContours(picture, outlines, -1, TRUTH_COLOUR, 1, cv2.LINE_AA), "JPEG")


def check_target(path: PathLike) -> None:
    """Refuse a path that holds anything but an earlier page."""
    if Path(path).exists():
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                if file.read(len(_HEAD)) == _HEAD.encode():
                    return
        raise InputError(f"{path} exists, and is not a page that evaluate wrote; choose another name")


def _text(text: str) -> str:
    return escape(one_line(text))


def write(
    path: PathLike,
    table: Sequence[Sequence[str]],
    lines: Sequence[str],
    galleries: Mapping[str, Sequence[tuple[str, bytes]]],
) -> Path:
    """`galleries` has captioned JPEGs for each method."""
    check_target(path)
    parts = [_HEAD, _STYLE, "<table>"]
    for row, tag in zip(table, ["th"] + ["td"] * (len(table) - 1), strict=True):
        parts.append("<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in row) + "</tr>\n")
    parts.append("</table><p>Means over objects, with 95% intervals. The cut is yellow, and the true outline blue.</p>")
    parts += ["<ul>", *(f"<li>{_text(line)}</li>\n" for line in lines), "</ul>"]
    for method, gallery in galleries.items():
        parts.append(f"<h2>The worst cuts of {_text(method)}</h2><section>")
        for caption, jpeg in gallery:
            source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
            parts.append(f'<figure><img alt="" src="{source}"><figcaption>{_text(caption)}</figcaption></figure>\n')
        parts.append("</section>")
    return write_atomically(path, "".join(parts).encode())
