"""Separate figure from ground in photos.

Names are imported on first use, so that importing the package loads no numerical library.
"""

import concurrent.futures.thread  # noqa: F401  # It cannot be imported once the main thread has ended.
from importlib import import_module
from typing import TYPE_CHECKING, Any

from figureground.core.errors import InputError

if TYPE_CHECKING:
    from figureground.borders import Borders as Borders
    from figureground.borders import ownership as ownership
    from figureground.core.geometry import Box as Box
    from figureground.cutting import Cut as Cut
    from figureground.cutting import cut as cut
    from figureground.cutting import cut_many as cut_many
    from figureground.cutting.many import segment as segment
    from figureground.dataset import label as label
    from figureground.discovery import objects as objects
    from figureground.evaluation import evaluate as evaluate
    from figureground.finishing import erase as erase
    from figureground.images import Photo as Photo
    from figureground.images import open as open
    from figureground.samples import sample as sample
    from figureground.stacking import Scene as Scene
    from figureground.stacking import layers as layers
    from figureground.tracking import track as track

__version__ = "0.3.0"

_HOMES = {
    "Borders": "borders",
    "ownership": "borders",
    "Cut": "cutting",
    "cut": "cutting",
    "cut_many": "cutting",
    "segment": "cutting.many",
    "label": "dataset",
    "objects": "discovery",
    "evaluate": "evaluation",
    "erase": "finishing",
    "track": "tracking",
    "Box": "core.geometry",
    "Photo": "images",
    "open": "images",
    "sample": "samples",
    "Scene": "stacking",
    "layers": "stacking",
}

__all__ = ["InputError"]
__all__ += [name for name in _HOMES if name != "open"]  # A star import must not hide the built-in.


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(["InputError", *_HOMES])
