"""The Berkeley figure/ground labels."""

from figureground.evaluation import LabelledBorders
from training.data.sets import data_root


def labelled_photos(part: str) -> list[LabelledBorders]:
    """The photos of "train" or "eval"."""
    folder = data_root() / "ownership" / part
    if not (photos := LabelledBorders.in_folder(folder)):
        raise FileNotFoundError(folder)
    return photos
