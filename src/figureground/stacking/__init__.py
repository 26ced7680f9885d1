"""Several cuts, stacked by ownership."""

from figureground.stacking.depth_order import stack_order
from figureground.stacking.scene import Layer, Scene, layers, scene_format

__all__ = ["Layer", "Scene", "layers", "scene_format", "stack_order"]
