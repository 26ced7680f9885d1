"""What a job did."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Summary:
    """The result of `label`, or of writing a job's output.

    Attributes
    ----------
    out : str
        The output folder.
    format : str
        The format that was read.
    photos, masks : int
        How many photos there are, and how many masks that were cut or corrected.
    cut : int
        How many of those masks this run made.
    doubtful, doubtful_outlines : int
        How many unreviewed masks a person should look at, and how many of those for their outline.
    failures : list of (str, str)
        The name of each photo that failed, with the cause.
    guesses : list of (str, str)
        Each name that was matched to a photo loosely, and how.
    copies : list of str
        Where output files that someone had edited were kept.
    photo_folder : str or None
        The folder from which the photos' names in the output lead.
    notes : Counter
        Counts of special cases, such as crowd boxes.
    dropped : Counter
        Counts of what the output format has no place for.
    """

    out: str
    format: str
    photos: int = 0
    masks: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    cut: int = 0
    doubtful: int = 0
    doubtful_outlines: int = 0
    guesses: list[tuple[str, str]] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)
    photo_folder: str | None = None

    def lines(self) -> list[str]:
        """The summary in words, apart from the lists of failures and guesses."""
        photos = f"{self.photos - len(self.failures):,} of {self.photos:,} photos"
        counts = +self.notes + Counter(
            {
                "doubtful masks": self.doubtful,
                "doubtful outlines": self.doubtful_outlines,
                "photos matched loosely": len(self.guesses),
            }
        )
        kept = f" and kept {self.masks - self.cut:,} finished masks" * (self.masks > self.cut)
        return [
            f"Cut {self.cut:,} boxes{kept} on {photos}, read as {self.format}.",
            *(f"{what}: {count:,}" for what, count in sorted(counts.items())),
            *(f"left out, {what}: {count:,}" for what, count in sorted((+self.dropped).items())),
            *(f"An output file had been edited; that version is kept as {name}" for name in self.copies),
        ]
