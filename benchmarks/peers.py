"""SAM 2.1, as the peer that figureground is measured against. grabCut is in `figureground.evaluation`."""

import warnings
from functools import cache
from pathlib import Path
from typing import Any

import cv2

from benchmarks.report import timed
from figureground.core.arrays import RGB, Mask
from figureground.core.geometry import Box
from figureground.core.parallel import available_cores

SAM, SAM_LARGE = "facebook/sam2.1-hiera-tiny", "facebook/sam2.1-hiera-large"
PEERS = Path("runs/peers")


def _onnx_encoder(sam: Any, name: str) -> Any:
    """A function like the model's `get_image_embeddings` that runs its exported graph. The graph is kept."""
    import onnxruntime
    import torch

    class Encoder(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = sam.model

        def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
            return self.model.get_image_embeddings(pixels)

    if not (path := PEERS / f"{Path(name).name}.onnx").exists():
        PEERS.mkdir(parents=True, exist_ok=True)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(Encoder().eval(), torch.zeros(1, 3, sam.side, sam.side), path, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = available_cores()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options)
    return lambda pixels: list(map(torch.from_numpy, session.run(None, {session.get_inputs()[0].name: pixels.numpy()})))


class Sam:
    """SAM in floating point: one encoding for each photo, then one box prompt for each object.

    Its encoder runs in PyTorch or as an ONNX graph, whichever is faster on this machine.
    """

    def __init__(self, name: str = SAM) -> None:
        import torch

        from figureground.cutting.sam.model import Sam as Model

        self.sam = Model(name)
        encoders = {"PyTorch": self.sam.model.get_image_embeddings, "ONNX": _onnx_encoder(self.sam, name)}
        blank = torch.zeros(1, 3, self.sam.side, self.sam.side)
        times = {key: min(timed(lambda f=encode: f(blank))[1] for _ in range(2)) for key, encode in encoders.items()}
        self.sam.model.get_image_embeddings = encoders[min(times, key=times.get)]
        print(f"{name} encodes in", ", ".join(f"{time:.0f} ms with {key}" for key, time in times.items()), end="\n\n")

    def encode(self, rgb: RGB) -> Any:
        return self.sam.encode(rgb), Box.of(rgb.shape)

    def cut(self, encoded: Any, box: Box) -> Mask:
        return cv2.resize(self.sam.decode(*encoded, box)[0][0], encoded[1][2:]) > 0


@cache
def loaded_sam(name: str = SAM) -> Sam:
    return Sam(name)
