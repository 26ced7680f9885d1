"""Batches of samples, made by other processes while the network trains."""

import queue
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, default_collate

from figureground.core.parallel import available_cores, single_threaded
from training.cutting.samples import PROMPT_SCALE, random_sample
from training.data.stock import Stock
from training.loop import fastest_device

Batch = dict[str, Tensor]
USES = 8  # Of each drawing, in different combinations.
ECHOED = 200  # So many recent batches are kept for a GPU that would otherwise wait (Choi et al., 2019).


@dataclass
class Group(IterableDataset):
    """Batches of `size` samples with one of these sides, made on a share of the cores."""

    sides: tuple[int, ...]
    size: int
    large: bool
    cores: float

    def __iter__(self) -> Iterator[Batch]:
        cv2.setNumThreads(1)
        stock, waiting = Stock(np.random.default_rng(torch.initial_seed()), USES), defaultdict(list)
        with single_threaded():
            while True:
                side, alike = int(stock.rng.choice(self.sides)), []
                while len(alike) < self.size:
                    sample = random_sample(stock, side, large=self.large)
                    (alike := waiting[sample["planes"].shape]).append(sample)
                yield default_collate(waiting.pop(sample["planes"].shape))


def decoded(stored: Batch, *, mirrored: bool = False) -> Batch:
    """A batch in floats: planes as the network takes them, targets from 0 to 1, and tiles from 0 to 255."""
    batch = {name: value.to(torch.float32, copy=True) for name, value in stored.items()}
    batch["planes"][:, 3:] = batch["planes"][:, 3:] / PROMPT_SCALE - 1
    batch["targets"] /= 255
    if "tiles" in batch:
        batch["tiles"] = batch["tiles"].movedim(4, 2)
    if mirrored:
        batch |= {name: batch[name].flip(-1) for name in ("planes", "targets", "tiles") if name in batch}
        if "places" in batch:
            batch["places"][..., 0] = 1 - batch["places"][..., 0] - batch["places"][..., 2]
    return batch


class Feed:
    """One group's batches, on the fastest device."""

    def __init__(self, group: Group) -> None:
        self.on_gpu, workers = fastest_device().type == "cuda", max(1, int(group.cores * available_cores()))
        self.ready: queue.Queue[Batch | Exception] = queue.Queue(4)
        self.recent: deque[Batch] = deque(maxlen=ECHOED if self.on_gpu else 1)
        loader = DataLoader(group, None, num_workers=workers, pin_memory=self.on_gpu, in_order=False)
        threading.Thread(target=self._fill, args=[iter(loader)], daemon=True).start()

    def _fill(self, batches: Iterator[Batch]) -> None:
        try:
            for batch in batches:
                self.ready.put({name: value.to(fastest_device(), non_blocking=True) for name, value in batch.items()})
        except Exception as error:
            self.ready.put(error)

    def take(self, rng: Generator) -> Batch:
        if self.on_gpu and self.ready.empty() and len(self.recent) > ECHOED / 10:
            stored = self.recent[rng.integers(len(self.recent))]
        elif isinstance(stored := self.ready.get(), Exception):
            raise stored
        else:
            self.recent.append(stored)
        return decoded(stored, mirrored=rng.random() < 0.5)
