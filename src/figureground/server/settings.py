"""What the operator chose, and the service's limits."""

from dataclasses import dataclass, field
from typing import TypedDict

from figureground.core.errors import InputError
from figureground.core.files import PathLike

MAX_UPLOAD_BYTES = 200 * 2**20
MAX_JSON_BYTES = 16 * 2**20
MAX_PIXELS = 110_000_000  # Medium-format cameras have 100 megapixels.
MAX_FRAMES = 20_000  # Of a clip, each of which becomes a file.
MAX_WAITING = 32  # Requests that have arrived whole, and are queued or being worked on.
MAX_ARRIVING_BYTES = MAX_WAITING * MAX_UPLOAD_BYTES  # Of all bodies together, which wait in temporary files.
STALL_SECONDS = 30.0
WORK_SECONDS = 120.0  # That one request spends on recipes.
PHOTO_CACHE_BYTES = 768 * 2**20
CUT_CACHE_BYTES = 512 * 2**20
CHECKPOINT_BYTES = 128 * 2**20
MASK_CACHE_BYTES = 128 * 2**20  # Of a dataset's stored masks.


class MethodOptions(TypedDict):
    """The options of `cut` that choose a segmenter."""

    method: str | None
    quality: str
    model: str | None


@dataclass(frozen=True)
class Settings:
    """How the service runs.

    Attributes
    ----------
    source : a photo, a folder of photos, the output of `label`, or a clip
    token : required of every request; without one, only requests to a loopback address are answered
    label_studio, label_studio_token : the one address from which photos may be fetched, and its access token
    method, quality : for requests that name none
    model : for the method "sam". Requests never name a model.
    """

    source: PathLike | None = None
    token: str | None = field(default=None, repr=False)
    label_studio: str | None = None
    label_studio_token: str | None = field(default=None, repr=False)
    method: str | None = None
    quality: str = "fine"
    model: str | None = None

    def options(self, method: str | None = None, quality: str | None = None) -> MethodOptions:
        """A request's choices, with the operator's for those that it leaves out."""
        method = method or self.method
        if method == "sam" and self.method != "sam":  # It would download weights.
            raise InputError('the method "sam" is off; start the service with --method sam')
        return {"method": method, "quality": quality or self.quality, "model": self.model if method == "sam" else None}
