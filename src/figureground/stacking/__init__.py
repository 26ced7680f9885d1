"""Several cuts, stacked by ownership."""

from figureground.stacking.scene import Layer, Scene, layers, scene_format
from figureground.stacking.settling import stack_order

__all__ = ["Layer", "Scene", "layers", "scene_format", "stack_order"]
