"""What a job did."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Summary:
    """The result of `label`.

    Attributes
    ----------
    format : the format that was read
    photos, masks : how many photos there were, and how many boxes were cut
    failures : the name of each photo that failed, with the cause
    notes : counts of special cases, such as crowd boxes
    dropped : counts of what the output format has no place for
    """

    out: str
    format: str
    photos: int = 0
    masks: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)

    def lines(self) -> list[str]:
        done = self.photos - len(self.failures)
        return [
            f"Cut {self.masks:,} boxes on {done:,} of {self.photos:,} photos, read as {self.format}.",
            *(f"{what}: {count:,}" for what, count in sorted((+self.notes).items())),
            *(f"left out, {what}: {count:,}" for what, count in sorted((+self.dropped).items())),
        ]
