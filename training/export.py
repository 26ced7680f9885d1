"""From checkpoints to the ONNX files that ship in the package."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from figureground.core.files import write_atomically
from figureground.models import ModelSpec


class WithSigmoid(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model(*inputs).sigmoid()


def _optimised(path: Path, level: str) -> Path:
    """Folding and fusing now shortens every later start. Up to the extended level, the result suits any processor."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, f"ORT_ENABLE_{level}")
    options.optimized_model_filepath = str(path.with_stem(level))
    onnxruntime.InferenceSession(path, options, disabled_optimizers=["MatMulAddFusion"])
    return path.with_stem(level)


def _store_in_bytes(graph: onnx.GraphProto) -> None:
    for tensor in [each for each in graph.initializer if len(each.dims) == 4 and np.prod(each.dims) > 10_000]:
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        scale = np.abs(weights).max(axis=(1, 2, 3), keepdims=True) / 127 + 1e-12
        tensor.CopyFrom(numpy_helper.from_array(np.rint(weights / scale).astype(np.int8), f"{name}.bytes"))
        graph.initializer.append(numpy_helper.from_array(scale, f"{name}.scale"))
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.floats", f"{name}.scale"], [name]))
        graph.node.insert(0, helper.make_node("Cast", [f"{name}.bytes"], [f"{name}.floats"], to=onnx.TensorProto.FLOAT))


def export(
    spec: ModelSpec,
    model: nn.Module,
    inputs: Sequence[Tensor],
    free_axes: Sequence[tuple[int, ...]] = (),
    *,
    int8: bool = False,
    shrink: bool = False,
) -> None:
    """Write a model's weights file, traced on `inputs`. `free_axes` has, for each input, those of any length.

    With `int8`, the weights of matrix products are stored and used in 8 bits. With `shrink`, large convolutions are
    stored in 8 bits, and become floats again as the model loads.
    """
    names = [f"input{number}" for number in range(len(inputs))]
    axes = {name: {axis: f"{name}_{axis}" for axis in free} for name, free in zip(names, free_axes, strict=False)}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "model.onnx")
        torch.onnx.export(
            model.eval(), tuple(inputs), path, input_names=names, dynamic_axes=axes, opset_version=20, dynamo=False
        )
        path = _optimised(path, "BASIC")
        if int8:
            # Seven bits, because processors without VNNI overflow on eight.
            quantize_dynamic(path, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
            path = _optimised(path, "EXTENDED")
        graph = onnx.load(path)
    if shrink:
        _store_in_bytes(graph.graph)
    used = [entry for entry in graph.opset_import if entry.domain in {node.domain for node in graph.graph.node}]
    graph.ClearField("opset_import")
    graph.opset_import.extend(used)
    graph.graph.ClearField("value_info")
    for output in graph.graph.output:
        output.type.tensor_type.ClearField("shape")
    write_atomically(spec.path, graph.SerializeToString())
