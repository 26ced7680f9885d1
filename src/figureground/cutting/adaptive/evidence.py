"""What each patch's colour, place and surroundings say about its being figure."""

from dataclasses import dataclass

import cv2
import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.cutting.adaptive.analysis import Analysis
from figureground.cutting.adaptive.graph import PatchGraph, patch_graph
from figureground.cutting.adaptive.patches import Patches

COLOUR_BIN = 10.0, 5.0, 5.0  # In L, a and b. Shading changes lightness more than hue.
NOISE = 3.0  # A colour step that a path crosses for free.


class Colours:
    """The colour histogram of every patch.

    Matrix products here are of whole numbers, so they are exact in whatever order threads add them up.
    """

    def __init__(self, lab: Array, patches: Patches) -> None:
        cells = (lab + 128) / np.array(COLOUR_BIN, np.float32)
        # Shifting every other pixel by half a bin softens the bins' walls at no cost.
        cells[::2, 1::2] += 0.5
        cells[1::2, ::2] += 0.5
        codes = cells.astype(np.int32) @ np.array([64 * 64, 64, 1], np.int32)
        numbers = np.cumsum(np.bincount(codes.ravel()) > 0)
        pairs = patches.labels * numbers[-1] + numbers[codes] - 1
        counts = np.bincount(pairs.ravel(), minlength=patches.count * numbers[-1])
        self._counts, self._areas = counts.reshape(patches.count, -1).astype(np.float32), patches.sums()

    def histograms(self, figures: Mask) -> tuple[Array, Array]:
        """The colours of the figure and of the ground, each summing to 1, for each row of `figures`."""
        figure = figures.astype(np.float32) @ self._counts
        ground = self._counts.sum(axis=0) - figure
        return figure / figure.sum(-1, keepdims=True).clip(1), ground / ground.sum(-1, keepdims=True).clip(1)

    def log_odds(self, figures: Mask) -> Array:
        """For each patch, how much better the figure's colours explain it than the ground's."""
        figure, ground = self.histograms(figures)
        return np.rint(16 * np.log((figure + 1e-4) / (ground + 1e-4))) @ self._counts.T / (16 * self._areas)


@dataclass(frozen=True)
class Evidence:
    """The initial patches, which are the units of labelling, and what is known of each.

    Attributes
    ----------
    areas : each patch's pixels that are not known background
    outside : the share of each patch that is known background
    depth : how far each patch lies from known background and from the picture's edge, from 0 to 1
    gaps : how far each patch is from the left, top, right and bottom of the box, as shares of its size
    cues : patches x 5: the soft labels under D_K and D_M, colour barrier, colour odds, root of depth
    costs : the price of cutting each border of the graph; low where its contrast is high
    severed : the length along which the box cuts through each patch, where the picture has no edge
    """

    graph: PatchGraph
    colours: Colours
    areas: Array
    outside: Array
    depth: Array
    gaps: Array
    cues: Array
    costs: Array
    severed: Array


def _gaps(patches: Patches, unknown: Mask) -> Array:
    labels, gaps = patches.labels[unknown], []
    for position in np.nonzero(unknown):
        present = np.zeros((patches.count, np.ptp(position) + 1), bool)
        present[labels, position - position.min()] = True
        gaps += [side.argmax(axis=1) / present.shape[1] for side in (present, present[:, ::-1])]
    return np.stack(gaps, axis=1)


def gather(analysis: Analysis) -> Evidence:
    patches, unknown = analysis.initial, ~analysis.background
    graph, colours, whole = patch_graph(analysis.lab, patches), Colours(analysis.lab, patches), patches.sums()
    areas = patches.sums(unknown)
    outside = 1 - areas / whole
    inward = cv2.distanceTransform(np.pad(unknown, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    depth = patches.sums(inward) / whole / inward.max()
    known = outside > min(0.1, outside.max() / 2)
    barrier = np.log(graph.reach(known, np.maximum(graph.contrasts - NOISE, 0.1)).clip(max=1e3) + 2)
    cues = [patches.sums(analysis.figure_map(name)) / whole for name in ("D_K", "D_M")]
    cues += [barrier - np.average(barrier, weights=areas), colours.log_odds(~known), np.sqrt(depth)]
    scale, rim = np.sqrt(areas.sum()) / 200, cv2.dilate(analysis.background.view(np.uint8), np.ones((3, 3), np.uint8))
    costs, severed = graph.lengths * graph.weakness * scale, patches.sums(unknown & (rim > 0)) * (outside > 0)
    return Evidence(
        graph, colours, areas, outside, depth, _gaps(patches, unknown), np.stack(cues, axis=1), costs, severed
    )
