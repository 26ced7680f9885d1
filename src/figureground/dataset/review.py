"""A job's masks for people to check, the least sure first."""

import base64
import csv
import heapq
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

import cv2
import numpy as np

from figureground import images
from figureground.core.errors import InputError
from figureground.core.geometry import Box, parse_box
from figureground.core.parallel import parallel_map
from figureground.core.resampling import resize
from figureground.core.text import csv_safe
from figureground.dataset import photos
from figureground.dataset.formats.common import extent
from figureground.dataset.model import Item, Json, Outcome
from figureground.dataset.placing import Placement
from figureground.dataset.state import Job, unpack
from figureground.dataset.summary import Summary
from figureground.images import Photo
from figureground.images.drawing import fitted, highlighted

REPORTED = 200  # Masks pictured in the report; review.csv lists all.
THUMBNAIL = 220
_STYLE = """body{font:15px system-ui,sans-serif;margin:2rem;color-scheme:light dark}
main{display:grid;grid-template-columns:repeat(auto-fill,220px);gap:1.25rem}
figure{margin:0;overflow-wrap:anywhere}img{width:220px;height:220px;object-fit:contain;background:#8882;border-radius:8px}
small{opacity:.7}"""


@dataclass(frozen=True)
class Entry:
    """One cut box: shape `number` of the photo whose `record` is in `part`."""

    part: int
    record: Json
    number: int
    label: str

    @property
    def reviewed(self) -> bool:
        return str(self.number) in self.record["corrections"]

    @property
    def packed(self) -> Json:
        return self.record["corrections" if self.reviewed else "masks"][str(self.number)]

    @property
    def rank(self) -> tuple[float, int, int]:
        return self.packed["confidence"], self.record["index"], self.number

    def photo_bytes(self) -> bytes:
        return photos.photo_bytes(Item.from_json(self.record["item"]), self.record["photo"])

    def box(self, photo: Photo) -> Box:
        """The annotation's box on the upright photo; the whole photo if it has none there."""
        item = Item.from_json(self.record["item"])
        try:
            return parse_box(
                extent(Outcome(Placement.of(item, photo, Counter()).shape(item.shapes[self.number]))), photo.frame
            )
        except InputError:
            return photo.frame


def entries_of(job: Job, part: int) -> Iterator[Entry]:
    for record in job.part(part):
        for number in map(int, record["masks"]):
            yield Entry(part, record, number, job.head.categories[record["item"]["shapes"][number]["category"]]["name"])


def entries(job: Job) -> Iterator[Entry]:
    return (entry for part in range(job.parts) for entry in entries_of(job, part))


def least_sure(job: Job, count: int) -> list[Entry]:
    return heapq.nsmallest(count, entries(job), key=lambda entry: entry.rank)


def table(job: Job) -> Iterator[str]:
    """review.csv: every mask and its confidence."""
    yield "photo,annotation,label,confidence,reviewed\r\n"
    for entry in entries(job):
        item = entry.record["item"]
        texts = item["name"], str(item["shapes"][entry.number]["id"]), entry.label
        csv.writer(line := io.StringIO()).writerow(
            [*map(csv_safe, texts), entry.packed["confidence"], int(entry.reviewed)]
        )
        yield line.getvalue()


def _card(entry: Entry, photo: Photo) -> str:
    box = entry.box(photo)
    margin = 4 + max(box.shape) // 6
    view = box.with_halo(margin, photo.frame.shape)
    shape = fitted(view.shape, THUMBNAIL)
    picture = highlighted(
        resize(photo.rgb[view.slices], shape), resize(unpack(entry.packed).on(view) * np.uint8(255), shape) > 127
    )
    drawn = box.within(view).scaled(shape[1] / view.width, shape[0] / view.height)
    cv2.rectangle(picture, drawn[:2], (drawn.x1 - 1, drawn.y1 - 1), (255, 255, 255))
    data = base64.b64encode(
        cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
    ).decode()
    caption = f"<b>{entry.packed['confidence']:.2f}</b> {escape(entry.label)}<br>"
    caption += f"<small>{escape(entry.record['item']['name'])}</small>"
    return f'<figure><img alt="" src="data:image/jpeg;base64,{data}"><figcaption>{caption}</figcaption></figure>\n'


def _cards(shown: list[Entry]) -> list[tuple[tuple[float, int, int], str]]:
    """The cards of one photo's entries."""
    try:
        photo = images.open(shown[0].photo_bytes())
    except InputError:
        return []
    return [(entry.rank, _card(entry, photo)) for entry in shown]


def report(job: Job, summary: Summary) -> Iterator[str]:
    """report.html: one file, with no scripts."""
    by_photo: dict[int, list[Entry]] = {}
    for entry in least_sure(job, REPORTED):
        by_photo.setdefault(entry.record["index"], []).append(entry)
    yield '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    yield f"<title>Mask review</title><style>{_STYLE}</style><h1>Mask review</h1>\n"
    yield f"<p>{'<br>'.join(map(escape, summary.lines()))}</p>\n"
    if summary.failures:
        yield f"<details><summary>{len(summary.failures):,} photos failed</summary><ul>\n"
        yield from (f"<li>{escape(name)}: {escape(cause)}</li>\n" for name, cause in summary.failures)
        yield "</ul></details>\n"
    yield f"<h2>The least sure masks</h2><p>Up to {REPORTED}, each with its expected IoU; review.csv lists all. "
    yield "To correct them, run <code>figureground serve</code> on this folder.</p><main>\n"
    yield from (card for _, card in sorted(card for cards in parallel_map(_cards, by_photo.values()) for card in cards))
    yield "</main></html>\n"
