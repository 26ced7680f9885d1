"""Export the networks of `track` and `objects`.

They are SAM 2.1 hiera-tiny as published. Nothing is trained: the widest MLPs are narrowed and refitted
to their own outputs on unlabelled photos, and matrix products are stored in 8 bits.
"""

import io
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn

from figureground import models
from figureground.core.arrays import Array
from figureground.core.files import write_atomically
from figureground.core.geometry import Box
from figureground.discovery import network
from figureground.discovery.embeddings import EMBEDDINGS
from figureground.models import ModelSpec
from figureground.tracking import memory
from training.data.sets import examples
from training.export import export
from training.segmentation.hiera import sam_weights
from training.segmentation.pruning import prune
from training.tracker.decoder import Decoder
from training.tracker.encoder import Encoder
from training.tracker.memory import MemoryAttention, MemoryEncoder

ENCODER_SHARE, MEMORY_SHARE = 0.4, 0.5  # Of the neurons that stay: as many as fit 33 MB.
CROPS, WHOLE_PHOTOS = 90, 12
CROP_SHAPE = 288, 288  # Between the sizes that the tracker uses.
TABLES = {
    "background": "vision_encoder.backbone.pos_embed",
    "window": "vision_encoder.backbone.pos_embed_window",
    "frequencies": "shared_image_embedding.positional_embedding",
    "point_kinds": "prompt_encoder.point_embed.weight",
    "no_point": "prompt_encoder.not_a_point_embed.weight",
    "no_memory": "no_memory_embedding",
    "ages": "memory_temporal_positional_encoding",
    "pointer_age_weight": "temporal_positional_encoding_projection_layer.weight",
    "pointer_age_bias": "temporal_positional_encoding_projection_layer.bias",
}


def export_embeddings() -> None:
    sam, file = sam_weights(""), io.BytesIO()
    np.savez_compressed(file, **{name: sam[key].squeeze().numpy() for name, key in TABLES.items()})
    write_atomically(EMBEDDINGS.path, file.getvalue())


def run_examples() -> None:
    """Cut objects from crops, and find each again in another crop, as the tracker would."""
    rng, rows = np.random.default_rng(0), examples("train/coco")
    for index in rng.choice(len(rows), CROPS, replace=False):
        row = rows[index]
        rgb, reach = row.rgb(), max(row.box.shape)
        windows = [
            Box(*(row.box + rng.uniform(0.05, 0.5, 4) * (-reach, -reach, reach, reach)).astype(int)) for _ in "ab"
        ]
        first, second = (network.encode(rgb, each.intersection(Box.of(rgb.shape)), CROP_SHAPE) for each in windows)
        masks = network.decode(first, network.box_prompts(first, [row.box] * 2))
        probability = (masks.logits[0, 0] > 0).astype(np.float32)
        memory.recall(second, [memory.remember(first, probability, masks.pointers[0, 0])])
    for index in rng.choice(len(rows), WHOLE_PHOTOS, replace=False):
        rgb = rows[index].rgb()
        network.encode(rgb, Box.of(rgb.shape), (448, 672))


def in_torch(modules: dict[ModelSpec, nn.Module], seen: dict[ModelSpec, list[Tensor]]) -> Callable[..., list[Array]]:
    """A stand-in for `models.run`, so that the examples pass through the package's own code."""

    def run(spec: ModelSpec, *inputs: Array) -> list[Array]:
        tensors = [torch.tensor(each) for each in inputs]
        seen.setdefault(spec, tensors)
        outputs = modules[spec](*tensors)
        return [each.numpy() for each in (outputs if isinstance(outputs, tuple) else [outputs])]

    return run


@torch.no_grad()
def export_tracker() -> None:
    export_embeddings()
    encoder, attention = Encoder(), MemoryAttention()
    graphs = {
        network.ENCODER: (encoder, [(1, 2)] * 2),
        network.DECODER: (Decoder(), [(1, 2)] * 3 + [(0,), (0, 1)]),
        memory.MEMORY_ENCODER: (MemoryEncoder(), [(1, 2)] * 2),
        memory.MEMORY_ATTENTION: (attention, [(0,)] * 5),
    }
    shares = {block.mlp: ENCODER_SHARE for block in encoder.blocks[-2:]}
    shares |= {layer.mlp: MEMORY_SHARE for layer in attention.layers}
    seen: dict[ModelSpec, list[Tensor]] = {}
    with patch.object(models, "run", in_torch({spec: module.eval() for spec, (module, _) in graphs.items()}, seen)):
        prune(shares, run_examples)
    for spec, (module, free_axes) in graphs.items():
        export(spec, module, seen[spec], free_axes, int8=True)
