"""`objects`: every object of a photo."""

import numpy as np

from figureground.core.errors import InputError
from figureground.core.files import PathLike
from figureground.core.parallel import parallel_map
from figureground.cutting import Cut, Session, open_session
from figureground.cutting.session import Result
from figureground.discovery.embeddings import EMBEDDINGS
from figureground.discovery.network import DECODER, ENCODER
from figureground.discovery.outlines import outlined, without_strays
from figureground.discovery.proposals import propose
from figureground.discovery.selection import select
from figureground.images import ImageLike

SPECS = ENCODER, DECODER, EMBEDDINGS
FLAT = 3  # A photo whose colours differ by less than this, of 255, holds nothing.


def find_objects(session: Session, limit: int | None = None) -> list[Result]:
    """A result for each object of the session's photo, the surest first."""
    if np.ptp(session.photo.rgb, axis=(0, 1)).max() < FLAT:
        return []
    proposals = propose(session.photo.rgb)

    def result(chosen: tuple[int, float]) -> Result:
        return outlined(
            session,
            without_strays(proposals.logits[chosen[0]]),
            session.photo.frame,
            chosen[1],
            "found without a prompt",
        )

    return [each for each in parallel_map(result, select(proposals)[:limit]) if each.instance.area]


def objects(
    image: ImageLike,
    *,
    limit: int | None = None,
    method: str | None = None,
    quality: str = "fast",
    model: PathLike | None = None,
) -> list[Cut]:
    """Find every object of a photo, without prompts.

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image, array or Photo
        The photo.
    limit : int, optional
        Return no more than this many.
    method, quality, model
        As for `cut`. They draw each object's outline; the search uses its own network with every method.

    Returns
    -------
    list of Cut
        The surest first, without duplicates. Confidence is also lower for what may be ground, a part or a group.
    """
    if limit is not None and (not hasattr(limit, "__index__") or limit < 0):
        raise InputError(f"limit must be a whole number from 0, not {limit!r}")
    session = open_session(image, method=method, quality=quality, model=model)
    return [Cut(session, result) for result in find_objects(session, limit)]
