"""`erase` beside OpenCV's `inpaint`, on holes punched in known backgrounds."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
import torch
from transformers import ResNetModel

import figureground as fg
from benchmarks.report import mean_interval, print_table, run
from benchmarks.scoring import by_photo
from figureground import images
from figureground.core.arrays import RGB, Mask
from figureground.core.geometry import Box, bounding_box
from figureground.core.instance import Instance
from figureground.finishing.erasing import hole_round
from figureground.images.drawing import contact_sheet
from training.data.sets import examples

HOLE_SHARE, PLACES_TRIED, SIDE = 0.05, 200, 192
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of ImageNet.


def blob(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> Mask:
    """A rounded shape at a random place, with about this share of a picture's area."""
    radius, angles = np.sqrt(share * shape[0] * shape[1] / np.pi), np.linspace(0, 2 * np.pi, 90)
    radii = radius * (1 + sum(0.3 / n * np.sin(n * angles + rng.uniform(0, 7)) for n in (2, 3, 5)))
    centre = rng.uniform(radius, np.subtract(shape[::-1], radius))
    outline = centre + radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [outline.astype(np.int32)], (1,)).view(bool)


def punched(name: str, count: int) -> Iterator[tuple[RGB, Mask]]:
    """Photos at even steps through a set, each with a hole that misses its labelled objects, if there is room."""
    rng, photos = np.random.default_rng(0), by_photo(examples(name))
    for rows in photos[:: max(1, len(photos) // count)][:count]:
        objects = np.any([row.truth()[0] for row in rows], axis=0)
        places = (blob(objects.shape, HOLE_SHARE, rng) for _ in range(PLACES_TRIED))
        if (mask := next((mask for mask in places if not objects[mask].any()), None)) is not None:
            yield rows[0].rgb(), mask


def fills(rgb: RGB, mask: Mask) -> tuple[Mask, dict[str, RGB]]:
    """The hole that `erase` makes of a mask, and each method's filling of it. None sees what was there."""
    frame = Box.of(mask.shape)
    hole = hole_round([Instance(frame, mask)], frame)
    damaged = rgb * ~hole[..., None]
    peers = {"OpenCV, Telea": cv2.INPAINT_TELEA, "OpenCV, Navier-Stokes": cv2.INPAINT_NS}
    results = {name: cv2.inpaint(damaged, hole.view(np.uint8), 3, flag) for name, flag in peers.items()}
    return hole, {"figureground": fg.erase(damaged, mask).pixels} | results


def perceptual_distance() -> Callable[[list[RGB]], list[float]]:
    """From the first picture to each other one: LPIPS without its learned weights (Zhang and others, 2018)."""
    network = ResNetModel.from_pretrained("microsoft/resnet-50").eval()
    del network.encoder.stages[3]

    @torch.no_grad()
    def distances(pictures: list[RGB]) -> list[float]:
        batch = torch.from_numpy((np.stack(pictures) / 255 - MEAN) / DEVIATION).float().permute(0, 3, 1, 2)
        units = [
            torch.nn.functional.normalize(each) for each in network(batch, output_hidden_states=True).hidden_states
        ]
        return torch.stack([(each[1:] - each[0]).square().sum(1).mean((1, 2)) for each in units]).mean(0).tolist()

    return distances


def holes(limit: int = 40) -> None:
    """Perceptual distance and PSNR. The pictures go to runs/erasing.jpg."""
    distances, perceptual, psnr, panels = perceptual_distance(), [], [], []
    for rgb, mask in punched("eval/weizmann1", limit):
        hole, results = fills(rgb, mask)
        window = bounding_box(hole).with_halo(12, hole.shape)
        crops = [cv2.resize(each[window.slices], (SIDE, SIDE)) for each in (rgb, *results.values())]
        perceptual.append(distances(crops))
        psnr.append([cv2.PSNR(rgb[hole], each[hole]) for each in results.values()])
        panels += zip(("truth", *results), crops[:3], strict=False)
    scores, rows = np.array(perceptual), []
    for index, method in enumerate(results):
        lead = scores[:, index] - scores[:, 0]
        versus = [mean_interval(lead), f"{np.sum(lead > 0)} of {len(lead)}"] if index else ["", ""]
        rows.append([method, mean_interval(scores[:, index]), *versus, f"{np.median(psnr, axis=0)[index]:.1f}"])
    print_table(["method", "perceptual distance", "minus ours", "ours is nearer", "median PSNR, dB"], rows)
    images.save(contact_sheet(panels, 9), "runs/erasing.jpg")


if __name__ == "__main__":
    run(__doc__, holes)
