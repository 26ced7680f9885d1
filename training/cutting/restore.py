"""A checkpoint from the shipped weights, to train further without starting again from SAM."""

import re

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.utils.data import default_collate

from figureground.cutting.detail.refiner import REFINER
from figureground.cutting.network.segmenter import SEGMENTATION
from training.cutting.feed import decoded
from training.cutting.samples import random_sample
from training.cutting.tiles import refiner_inputs
from training.cutting.train import Networks
from training.data.stock import Stock
from training.loop import save
from training.refiner.network import Refiner
from training.segmentation.network import SegmentationNetwork

PREFIX = "network."
WEIGHT_DEVIATION = 0.15  # Before a batch normalisation, where the weights' size only sets how fast they learn.
CALIBRATION_SAMPLES, CALIBRATION_SIDE = 40, 352


def _restore_network(network: SegmentationNetwork, graph: onnx.GraphProto) -> None:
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
    state = {name: torch.tensor(found[name]) for name in network.state_dict() if name in found}
    print("Left as they start:", *network.load_state_dict(state, strict=False).missing_keys)


def _restore_refiner(refiner: Refiner, graph: onnx.GraphProto) -> None:
    """Export folded each batch normalisation into its convolution. Here it takes over the scale and the bias."""
    stored, layers = (
        {each.name: numpy_helper.to_array(each) for each in graph.initializer},
        dict(refiner.named_modules()),
    )
    for node in graph.node:
        if node.op_type == "Conv" and (name := node.name.split("/")[-2]) in layers:
            weight, bias = (torch.tensor(stored[each]) for each in node.input[1:])
            last = layers[name]
            if last.bias is None:
                last, scale = (
                    layers[name.removesuffix("0") + "1"],
                    weight.flatten(1).std(dim=1) / WEIGHT_DEVIATION + 1e-8,
                )
                last.weight.copy_(scale)
                weight /= scale.view(-1, 1, 1, 1)
            layers[name].weight.copy_(weight)
            last.bias.copy_(bias)


def _measure_statistics(model: Networks) -> None:
    """Give each batch normalisation the statistics of its input, and undo them by its scale and bias."""
    stock, inputs = Stock(np.random.default_rng(0)), []
    for _ in range(CALIBRATION_SAMPLES):
        batch = decoded(default_collate([random_sample(stock, CALIBRATION_SIDE, large=True)]))
        logits, _, features = model.network(batch["planes"])
        inputs.append(refiner_inputs(stock.rng, batch["tiles"][0], batch["places"], logits[:, :1].sigmoid(), features))

    def measure(layer: nn.BatchNorm2d, given: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(given[0], dim=(0, 2, 3))
        layer.running_mean, layer.running_var = mean, variance
        layer.bias += layer.weight * mean
        layer.weight *= (variance + layer.eps).sqrt()

    for layer in model.refiner.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.register_forward_pre_hook(measure)
    model.refiner(*map(torch.cat, zip(*inputs, strict=True)))


@torch.no_grad()
def restore() -> None:
    """Write the shipped networks, with their 8-bit rounding, as the start of training."""
    model = Networks().eval()
    _restore_network(model.network, onnx.load(SEGMENTATION.path).graph)
    _restore_refiner(model.refiner, onnx.load(REFINER.path).graph)
    _measure_statistics(model)
    save("cutting-start", model=model.state_dict())


if __name__ == "__main__":
    restore()
