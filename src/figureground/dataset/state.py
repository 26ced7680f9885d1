"""A job's record in its output folder, from which it resumes.

.figureground/job.json             the format version, options, a fingerprint of the annotations, categories
.figureground/parts/N.json         the finished photos of part N: their items, masks and entries
.figureground/corrections/I.json   masks of photo I that were corrected in the editor; a job only reads these
"""

import base64
import json
import shutil
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.dataset import storage
from figureground.dataset.formats.common import Options
from figureground.dataset.model import Head, Json
from figureground.dataset.storage import JOB_FILE, STATE_FOLDER

VERSION = 1


def pack(region: Instance, confidence: float) -> Json:
    bits = base64.b64encode(zlib.compress(np.packbits(region.mask).tobytes())).decode()
    return {"box": list(region.extent), "bits": bits, "confidence": round(confidence, 4)}


def unpack(record: Json) -> Instance:
    box, bits = (Box(*record["box"]), np.frombuffer(zlib.decompress(base64.b64decode(record["bits"])), np.uint8))
    return Instance(box, np.unpackbits(bits, count=box.area).reshape(box.shape).view(bool))


@dataclass(frozen=True)
class Job:
    """All that a worker needs besides its items."""

    out: str
    images: str | None
    options: Options
    head: Head
    fingerprint: str
    parts: int

    @staticmethod
    def is_in(out: str) -> bool:
        return storage.exists(storage.join(out, JOB_FILE))

    @classmethod
    def load(cls, out: str) -> "Job":
        try:
            saved = json.loads(storage.read(storage.join(out, JOB_FILE)))
            if saved["version"] != VERSION:
                raise InputError(f"its state has version {saved['version']}; upgrade figureground")
            return cls(
                out,
                saved["images"],
                Options(**saved["options"]),
                Head(**saved["head"]),
                saved["fingerprint"],
                saved["parts"],
            )
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"cannot resume the job in {out}: {error}") from error

    def begin(self, owned: Iterable[str]) -> None:
        """Claim the output folder, or check that the job in it is this one."""
        if self.is_in(self.out):
            before = self.load(self.out)
            for what, changed in (
                ("options", before.options != self.options),
                ("annotations", before.fingerprint != self.fingerprint),
            ):
                if changed:
                    raise InputError(f"{self.out} holds a job with other {what}; choose another output folder")
        elif taken := [name for name in owned if storage.exists(storage.join(self.out, name))]:
            raise InputError(
                f"{storage.join(self.out, taken[0])} exists and is not from this job; choose another output folder"
            )
        head = {"format": self.head.format, "categories": self.head.categories, "fields": self.head.fields}
        saved = {"images": self.images, "options": asdict(self.options), "head": head, "fingerprint": self.fingerprint}
        self.put("job.json", {"version": VERSION, "parts": self.parts} | saved)

    def tidy(self) -> None:
        """Remove the half-written files that a killed run left."""
        shutil.rmtree(storage.join(self.out, STATE_FOLDER, "partial"), ignore_errors=True)

    def write(self, name: str, pieces: Iterable[bytes]) -> None:
        storage.write(storage.join(self.out, name), pieces, scratch=storage.join(self.out, STATE_FOLDER, "partial"))

    def put(self, name: str, value: Any) -> None:
        self.write(f"{STATE_FOLDER}/{name}", [json.dumps(value, separators=(",", ":")).encode()])

    def get(self, name: str) -> Any:
        try:
            return json.loads(storage.read(storage.join(self.out, STATE_FOLDER, name)))
        except FileNotFoundError:
            return None

    def part(self, number: int) -> list[Json]:
        """The records of a part. None if it is unfinished, or was damaged by a power cut."""
        try:
            return self.get(f"parts/{number}.json") or []
        except ValueError:
            return []

    def records(self) -> Iterator[Json]:
        return (record for number in range(self.parts) for record in self.part(number))

    def corrections(self, index: int) -> Json:
        """Packed masks by the number of their shape."""
        return self.get(f"corrections/{index}.json") or {}
