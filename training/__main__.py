"""Train and export every model: `python -m training [NAME ...]`. Run it again to resume."""

from collections.abc import Callable

import click
import torch

from figureground.borders.view import NETWORK_SHAPE, SCENE
from figureground.cutting.detail.refiner import FEATURES, REFINER
from figureground.cutting.network.planes import FAST_SIDE
from figureground.cutting.network.segmenter import SEGMENTATION
from figureground.stacking.occlusion import OCCLUSION
from figureground.stacking.occlusion import SIDE as OCCLUSION_SIDE
from training.confidence.train import train_confidence
from training.cutting.tiles import TILE
from training.cutting.train import Networks, train_cutting
from training.data.teacher import teach
from training.export import WithSigmoid, export
from training.loop import trained
from training.occlusion.train import OcclusionNetwork, train_occlusion_network
from training.ownership.classifier import train_ownership
from training.ownership.scene_network import SceneNetwork, train_scene_network
from training.ownership.spectral import train_spectral
from training.segmentation.network import Exported
from training.tracker.export import export_tracker

PICTURE = (2, 3)  # The axes of a picture's rows and columns.


def export_cutting(model: Networks) -> None:
    planes = torch.zeros(1, len(SEGMENTATION.planes), FAST_SIDE, 2 * FAST_SIDE)
    export(SEGMENTATION, Exported(model.network), [planes], [PICTURE], int8=True)
    cells = TILE // REFINER.stride
    inputs = torch.zeros(1, len(REFINER.planes), TILE, TILE), torch.zeros(1, FEATURES, cells, cells)
    export(REFINER, WithSigmoid(model.refiner), inputs, [PICTURE] * 2)


def cutting() -> None:
    train_cutting()
    export_cutting(trained("cutting", Networks()))


def scene() -> None:
    train_scene_network()
    export(SCENE, trained("scene", SceneNetwork()), [torch.zeros(1, 3, *NETWORK_SHAPE)], [PICTURE], shrink=True)


def occlusion() -> None:
    train_occlusion_network()
    export(OCCLUSION, trained("occlusion", OcclusionNetwork()), [torch.zeros(1, 3, OCCLUSION_SIDE, OCCLUSION_SIDE)])


# Each may use the results of those before it.
STAGES: dict[str, Callable[[], None]] = {
    "teacher": teach,
    "cutting": cutting,
    "confidence": train_confidence,
    "scene": scene,
    "ownership": train_ownership,
    "occlusion": occlusion,
    "spectral": train_spectral,
    "tracker": export_tracker,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(STAGES)))
def main(names: tuple[str, ...]) -> None:
    for name in names or STAGES:
        STAGES[name]()


if __name__ == "__main__":
    main()
