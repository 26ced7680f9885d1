"""The embedded weights: a `ModelSpec` for each file, and ONNX sessions."""

from figureground.models.runtime import preload, run
from figureground.models.spec import WEIGHTS, ModelSpec

__all__ = ["WEIGHTS", "ModelSpec", "preload", "run"]
