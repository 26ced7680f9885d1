"""Train and export every model: `python -m training [NAME ...]`. Run it again to resume."""

import sys
from collections.abc import Callable

from figureground.borders.view import NETWORK_SHAPE
from figureground.cutting.network.planes import PLANES, SIDE
from figureground.stacking import occlusion as outlines
from training.confidence.train import train_confidence
from training.export import WithSigmoid, export
from training.loop import trained
from training.occlusion.train import OutlineNetwork, train_outline_network
from training.ownership.classifier import train_judge
from training.ownership.scene_network import SceneNetwork, train_scene_network
from training.ownership.spectral import train_spectral
from training.refiner.network import mask_edger, matte_edger
from training.refiner.samples import TILE
from training.refiner.train import train_mask_edger, train_matte_edger
from training.segmentation.train import train_cutter


def cutter() -> None:
    export("cutter", WithSigmoid(train_cutter()), (1, len(PLANES), SIDE, SIDE), int8=True)


def edge() -> None:
    train_mask_edger()
    export("edge", WithSigmoid(trained("edge", mask_edger())), (1, 4, TILE, TILE), any_size=True)


def matte() -> None:
    train_matte_edger()
    export("matte", WithSigmoid(trained("matte", matte_edger())), (1, 4, TILE, TILE), any_size=True)


def scene() -> None:
    train_scene_network()
    export("scene", trained("scene", SceneNetwork()), (1, 3, *NETWORK_SHAPE), any_size=True, shrink=True)


def outline() -> None:
    train_outline_network()
    export("occlusion", trained("outline", OutlineNetwork()), (1, 3, outlines.SIDE, outlines.SIDE))


# Each may use the exports of those before it.
STAGES: dict[str, Callable[[], None]] = {
    "cutter": cutter,
    "edge": edge,
    "matte": matte,
    "confidence": train_confidence,
    "scene": scene,
    "judge": train_judge,
    "outline": outline,
    "spectral": train_spectral,
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(STAGES):
        raise SystemExit(f"the models are: {' '.join(STAGES)}")
    for name in sys.argv[1:] or STAGES:
        STAGES[name]()
