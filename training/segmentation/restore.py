"""A checkpoint from the shipped weights, to train further without starting again from SAM."""

import re

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from figureground.cutting.network.segmenter import SEGMENTATION
from training.loop import save
from training.segmentation.network import SegmentationNetwork
from training.segmentation.train import SMALL_STEPS

PREFIX = "network."


def restore() -> None:
    """Write the shipped network, with its 8-bit rounding, as the finished first stage."""
    graph = onnx.load(SEGMENTATION.path).graph
    stored = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    found = {name.removeprefix(PREFIX): value for name, value in stored.items()}
    thirds: dict[str, dict[str, tuple[np.ndarray, np.ndarray]]] = {}
    for node in graph.node:
        for name in (each.removesuffix("_quantized") for each in node.input if each in stored and "_quantized" in each):
            weight = (stored[f"{name}_quantized"].astype(np.float32) - stored[f"{name}_zero_point"]) * stored[
                f"{name}_scale"
            ]
            # Only the biases keep their names, and not those of attention's three split products.
            if third := re.fullmatch(r"/network/blocks.(\d+)/MatMul(_\d)?_quant.*", node.name):
                thirds.setdefault(third[1], {})[third[2] or ""] = weight.T, stored[node.input[-1]]
            else:
                found[node.input[-1].removeprefix(PREFIX).replace(".bias", ".weight")] = weight.T
    for block, parts in thirds.items():
        weights, biases = zip(*(parts[key] for key in sorted(parts)), strict=True)
        found[f"encoder.blocks.{block}.attn.qkv.weight"] = np.vstack(weights)
        found[f"encoder.blocks.{block}.attn.qkv.bias"] = np.hstack(biases)
    pairs = [value for value in stored.values() if value.shape == (2, 256) and value.dtype == np.float32]
    hints = next(value for name, value in stored.items() if "tokens/Slice" in name and value.shape == (2, 256))
    found["decoder.tokens.kinds"] = np.vstack([hints[::-1], *(each for each in pairs if each is not hints)])
    found["decoder.tokens.outputs"] = next(each for each in stored.values() if each.shape[-2:] == (6, 256)).reshape(
        6, -1
    )
    state = SegmentationNetwork().state_dict()
    print("Left as they start:", *(name for name in state if name not in found))
    save(
        "segmentation-small",
        model=state | {name: torch.tensor(found[name]) for name in state if name in found},
        step=SMALL_STEPS,
    )


if __name__ == "__main__":
    restore()
