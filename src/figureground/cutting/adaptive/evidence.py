"""What each patch's distances, colour, place and surroundings say about its being figure."""

from dataclasses import dataclass

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.morphology import dilate
from figureground.cutting.adaptive.distances import min_kl_divergence
from figureground.cutting.adaptive.gaussians import POSITION_FLOORS, fit_gaussians
from figureground.cutting.adaptive.graph import PatchGraph, patch_graph
from figureground.cutting.adaptive.labelling import THRESHOLDS, figure_limits
from figureground.cutting.adaptive.patches import Patches

COLOUR_BIN = 10.0, 5.0, 5.0  # In L, a and b. Shading changes lightness more than hue.
RARE = np.float32(1e-4)  # Added to each share of a histogram before its logarithm.
NOISE = 3.0  # A colour step that a path crosses for free.
PRIOR_OVERLAP = 0.1  # A patch with less of itself in the known background may be figure that leaks.


class Colours:
    """The colour histogram of every patch."""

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

    def _histograms(self, figures: Mask) -> list[tuple[Array, Array]]:
        """For the figure and then the ground of each row of `figures`: its colours' counts, and their log shares."""
        figure = figures.astype(np.float32) @ self._counts
        sides = figure, self._counts.sum(axis=0) - figure
        return [(side, np.log(side / side.sum(-1, keepdims=True).clip(1) + RARE)) for side in sides]

    def log_odds(self, figures: Mask) -> Array:
        """For each patch, how much better the figure's colours explain it than the ground's."""
        (_, figure), (_, ground) = self._histograms(figures)
        return (figure - ground) @ self._counts.T / self._areas

    def entropy(self, figures: Mask) -> Array:
        """The entropy of a pixel's colour, given its side."""
        return -sum((counts * logs).sum(axis=-1) for counts, logs in self._histograms(figures)) / self._areas.sum()


@dataclass(frozen=True)
class Evidence:
    """One set of patches, and what is known of each.

    Attributes
    ----------
    areas : each patch's pixels that are not known background
    cues : values for each patch, by name
    gaps : 4 x patches: how far each is from the box's four sides, as shares of its size
    severed : the length along which the box cuts through each patch, where the picture has no edge
    costs : the price of cutting each border of the graph; low where its contrast is high
    divergences : D_K across each border
    """

    patches: Patches
    graph: PatchGraph
    colours: Colours
    areas: Array
    cues: dict[str, Array]
    gaps: Array
    severed: Array
    costs: Array
    divergences: Array


def _gaps(patches: Patches, unknown: Mask) -> Array:
    labels, gaps = patches.labels[unknown], []
    for position in np.nonzero(unknown):
        present = np.zeros((patches.count, np.ptp(position) + 1), bool)
        present[labels, position - position.min()] = True
        gaps += [side.argmax(axis=1) / present.shape[1] for side in (present, present[:, ::-1])]
    return np.array(gaps, np.float32)


def gather(lab: Floats, background: Mask, patches: Patches) -> Evidence:
    """The evidence on two or more patches, of a picture that is partly known `background`."""
    graph, colours, unknown = patch_graph(lab, patches), Colours(lab, patches), ~background
    areas = patches.sums(unknown)
    outside = 1 - areas / graph.areas
    prior = outside > min(PRIOR_OVERLAP, outside.max() / 2)
    gaussians = fit_gaussians(lab, patches.labels)
    distances, wide = map(min_kl_divergence, (gaussians, gaussians.with_position_floor(POSITION_FLOORS[-1])))
    limit, wide_limit = (np.log1p(figure_limits(each, prior).clip(max=THRESHOLDS[-1])) for each in (distances, wide))
    barrier = np.log(graph.path_lengths(prior, np.maximum(graph.contrasts - NOISE, 0.1)).clip(max=1e3) + 2)
    inward = cv2.distanceTransform(np.pad(unknown, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    on_frame = unknown.copy()
    on_frame[1:-1, 1:-1] = False
    cues = {
        "trials": limit - np.average(limit, weights=areas),
        "wide trials": wide_limit,
        "barrier": barrier - np.average(barrier, weights=areas),
        "colour": colours.log_odds(~prior),
        "depth": np.sqrt(patches.sums(inward) / graph.areas / inward.max()),
        "prior": prior,
        "outside": np.sqrt(outside),
        "frame": np.minimum(patches.sums(on_frame) / np.sqrt(graph.areas), 1),
    }
    severed = patches.sums(unknown & dilate(background, 1)) * (outside > 0)
    costs = graph.lengths * graph.weakness**2 * np.sqrt(areas.sum())
    divergences = distances[graph.first, graph.second]
    return Evidence(patches, graph, colours, areas, cues, _gaps(patches, unknown), severed, costs, divergences)
