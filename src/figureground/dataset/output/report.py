"""report.html and review.csv: a job's masks for people to check, the doubtful first."""

import base64
import csv
import heapq
import io
from collections import defaultdict
from collections.abc import Callable, Iterator
from html import escape

import cv2
import numpy as np

from figureground import images
from figureground.core.errors import InputError
from figureground.core.geometry import parse_box
from figureground.core.parallel import parallel_map
from figureground.core.resampling import resize
from figureground.core.text import csv_safe
from figureground.dataset.output.files import OutputFiles
from figureground.dataset.output.writing import Source
from figureground.dataset.records import APPROVED, EDITED, Annotation, Json
from figureground.dataset.summary import Summary
from figureground.images import Photo
from figureground.images.drawing import highlighted
from figureground.images.pixels import fitted

REPORT, REPORT_FILES = "report", ("report.html", "review.csv")
PICTURED = 200  # Masks in the report; review.csv lists all.
THUMBNAIL = 220
_STYLE = """body{font:15px system-ui,sans-serif;margin:2rem;color-scheme:light dark}
main{display:grid;grid-template-columns:repeat(auto-fill,220px);gap:1.25rem}
figure{margin:0;overflow-wrap:anywhere}img{width:220px;height:220px;object-fit:contain;background:#8882;border-radius:8px}
small{opacity:.7}"""

Lines = Callable[[], Iterator[Json]]


def _table(lines: Lines) -> Iterator[str]:
    yield "photo,annotation,label,confidence,reviewed,outline_doubtful\r\n"
    for line in lines():
        writer = csv.writer(rows := io.StringIO())
        for _, id, label, confidence, state, _, outline_doubtful in line["masks"]:
            texts = map(csv_safe, (line["name"], str(id), label))
            writer.writerow([*texts, confidence, int(state in (EDITED, APPROVED)), int(outline_doubtful)])
        yield rows.getvalue()


def _card(photo: Photo, name: str, annotation: Annotation) -> str:
    assert annotation.instance
    try:
        box = parse_box(annotation.box, photo.frame)
    except InputError:
        box = photo.frame
    view = box.with_halo(4 + max(box.shape) // 6, photo.frame.shape)
    shape = fitted(view.shape, THUMBNAIL)
    mask = resize(annotation.instance.on(view) * np.uint8(255), shape) > 127
    picture = highlighted(resize(photo.rgb[view.slices], shape), mask)
    drawn = box.within(view).scaled(shape[1] / view.width, shape[0] / view.height)
    cv2.rectangle(picture, drawn[:2], (drawn.x1 - 1, drawn.y1 - 1), (255, 255, 255))
    data = base64.b64encode(cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes())
    flag = " <mark>doubtful outline</mark>" * annotation.outline_doubtful
    caption = f"<b>{annotation.confidence:.2f}</b> {escape(annotation.label)}{flag}<br><small>{escape(name)}</small>"
    image = f'<img alt="" src="data:image/jpeg;base64,{data.decode()}">'
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>\n"


def _cards(lines: Lines, source_of: Callable[[int], Source]) -> list[str]:
    ranked = (
        (not doubtful, confidence, place, number, line["key"], key)
        for place, line in enumerate(lines())
        for number, (key, _, _, confidence, _, doubtful, _) in enumerate(line["masks"])
    )
    ranks: dict[int, dict[int, int]] = defaultdict(dict)
    for rank, (*_, photo_key, key) in enumerate(heapq.nsmallest(PICTURED, ranked)):
        ranks[photo_key][key] = rank

    def cards(source: Source) -> list[tuple[int, str]]:
        labelled, own = source.prepare(None).photo, ranks[source.key]
        if labelled.data is None:
            return []
        photo = images.open(labelled.data)
        return [(own[each.key], _card(photo, labelled.name, each)) for each in labelled.annotations if each.key in own]

    return [card for _, card in sorted(card for each in parallel_map(cards, map(source_of, ranks)) for card in each)]


def _listing(title: str, entries: list[tuple[str, str]]) -> Iterator[str]:
    if entries:
        yield f"<details><summary>{len(entries):,} {title}</summary><ul>\n"
        yield from (f"<li>{escape(name)}: {escape(text)}</li>\n" for name, text in entries)
        yield "</ul></details>\n"


def _page(summary: Summary, cards: list[str]) -> Iterator[str]:
    yield '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    yield f"<title>Mask review</title><style>{_STYLE}</style><h1>Mask review</h1>\n"
    yield f"<p>{'<br>'.join(map(escape, summary.lines()))}</p>\n"
    yield from _listing("photos failed", summary.failures)
    yield from _listing("photos were matched loosely", summary.guesses)
    yield f"<h2>The least sure masks</h2><p>Up to {PICTURED}, the doubtful first, each with its expected IoU; "
    yield "review.csv lists all. To correct them, run <code>figureground serve</code> on the job's folder.</p><main>\n"
    yield from cards
    yield "</main></html>\n"


def write(files: OutputFiles, summary: Summary, lines: Lines, source_of: Callable[[int], Source]) -> None:
    """The page is one file, with no scripts."""
    files.write_text("review.csv", _table(lines))
    files.write_text("report.html", _page(summary, _cards(lines, source_of)))
    files.finish()
