"""What the operator chose, and the service's limits."""

from dataclasses import dataclass, field
from pathlib import Path

MAX_UPLOAD_BYTES = 200 * 2**20
MAX_JSON_BYTES = 4 * 2**20
MAX_PIXELS = 110_000_000  # Medium-format cameras have 100 megapixels.
MAX_WAITING = 32  # Requests being read, queued or worked on.
PHOTO_CACHE_BYTES = 768 * 2**20
CUT_CACHE_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Settings:
    """`source` is a photo, a folder of photos or a labelled dataset. `public` is set off loopback."""

    source: Path | None = None
    token: str | None = field(default=None, repr=False)
    label_studio: str | None = None
    label_studio_token: str | None = field(default=None, repr=False)
    public: bool = False
