"""Candidate masks for all that a photo holds: one encoding, and many prompts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from figureground.core.arrays import RGB, Array, Floats
from figureground.core.geometry import Box
from figureground.core.parallel import parallel_map
from figureground.discovery.embeddings import token_centres
from figureground.discovery.network import SIDES, Encoding, box_prompts, decode, encode, point_prompts
from figureground.discovery.outlines import bounds_of, box_iou

# All were chosen on COCO's training photos.
PIXELS = 448 * 640  # The photo is resized to about this area.
ROUNDS, POINTS_A_ROUND, BOXES = 8, 16, 24
BATCH = 4  # Prompts to a call of the decoder.
POSITION_WEIGHT = 2.0  # The distance between opposite sides of the photo, where features have length 1.
SHORTLIST = 256  # The worst represented tokens, among which the next point is chosen.
GOOD = 0.7  # Expected IoU times stability.
WORTH = (0.0, 0.02, 0.2), (0.1, 0.25, 0.4)  # By its share of the photo, what a point inside a good mask is still worth.
SAME_BOX = 0.7  # IoU.
MIN_QUALITY = 0.3
MIN_CELLS = 8


@dataclass(frozen=True)
class Proposals:
    """N masks: their logits over the whole photo, their expected IoUs, and how little they depend on the threshold."""

    logits: Floats
    qualities: Floats
    stabilities: Floats

    @classmethod
    def joined(cls, parts: Sequence["Proposals"]) -> "Proposals":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def scores(self) -> Floats:
        return self.qualities * self.stabilities


def shape_for(frame: Box) -> tuple[int, int]:
    """The encoder's input that is nearest to the photo's proportions at the area of `PIXELS`."""
    wanted = np.log(frame.shape) + np.log(PIXELS / frame.area) / 2
    rows, columns = min(product(SIDES, SIDES), key=lambda shape: np.square(np.log(shape) - wanted).sum())
    return rows, columns


def _decoded(encoding: Encoding, outputs: slice, prompts: Floats) -> Proposals:
    masks = decode(encoding, prompts)
    logits, qualities = (
        masks.logits[:, outputs].reshape(-1, *masks.logits.shape[2:]),
        masks.qualities[:, outputs].ravel(),
    )
    sure, possible = (np.array([np.count_nonzero(each > level) for each in logits]) for level in (1, -1))
    kept = (qualities >= MIN_QUALITY) & (sure >= MIN_CELLS)
    return Proposals(logits[kept], qualities[kept], (sure / np.maximum(possible, 1))[kept].astype(np.float32))


def _prompted(encoding: Encoding, outputs: slice, prompts: Floats) -> Proposals:
    batches = np.split(prompts, range(BATCH, len(prompts), BATCH))
    return Proposals.joined(list(parallel_map(partial(_decoded, encoding, outputs), batches)))


def _token_distances(encoding: Encoding, centres: Array) -> Floats:
    """Squared distances between all tokens, by their features and their places."""
    features: Array = encoding.at16.reshape(len(centres), -1)
    features = features - features.mean(axis=0)
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-6
    features = np.hstack([features, POSITION_WEIGHT / max(encoding.shape) * centres], dtype=np.float32)
    lengths = np.square(features).sum(axis=1)
    return lengths + lengths[:, None] - 2 * features @ features.T


def _from_points(encoding: Encoding) -> Proposals:
    """Points are chosen as in greedy k-medoids on the tokens. Tokens that a good mask holds count for less."""
    centres = token_centres(encoding.shape)
    between = _token_distances(encoding, centres)
    distances: Array = between.max(axis=1)
    worth, found = np.ones(len(centres), np.float32), []
    for _ in range(ROUNDS):
        chosen = []
        for _ in range(POINTS_A_ROUND):
            shortlist = np.argsort(-distances * worth)[:SHORTLIST]
            token = shortlist[np.argmax(np.maximum(distances - between[shortlist], 0) @ worth)]
            distances = np.minimum(distances, between[token])
            chosen.append(token)
        found.append(new := _prompted(encoding, slice(1, 4), point_prompts(encoding, centres[chosen])))
        for logits in new.logits[new.scores > GOOD]:
            inside = logits[2::4, 2::4].ravel() > 0
            worth[inside] = np.minimum(worth[inside], np.interp(inside.mean(), *WORTH))
    return Proposals.joined(found)


def _doubtful_boxes(proposals: Proposals, frame: Box) -> list[Box]:
    """Round the best masks that are not good, and have no good one in their place."""
    seen, doubtful = list[Box](), list[Box]()
    for index in np.argsort(-proposals.scores, kind="stable"):
        box = bounds_of(proposals.logits[index], frame)
        if box and all(box_iou(box, other) < SAME_BOX for other in seen):
            seen.append(box)
            doubtful += [box] * bool(proposals.scores[index] <= GOOD)
    return doubtful[:BOXES]


def propose(rgb: RGB) -> Proposals:
    """A point gives a blurred mask of an object with many parts, so doubtful masks are asked for again by box."""
    frame = Box.of(rgb.shape)
    encoding = encode(rgb, frame, shape_for(frame))
    found = _from_points(encoding)
    boxes = _doubtful_boxes(found, frame)
    return Proposals.joined([found, _prompted(encoding, slice(0, 1), box_prompts(encoding, boxes))]) if boxes else found
