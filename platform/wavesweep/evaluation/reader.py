"""A data set's windows as tensors on a device."""

import numpy as np
import torch
from torch import Tensor

from wavesweep.core.tensors import to_device
from wavesweep.data.dataset import Dataset

MOST_RESIDENT_BYTES = 4 * 2**30
COPIED_AT_ONCE = 2**24


def resident_bytes(dataset: Dataset) -> int:
    """What a GPU holds of the samples: all, or of a very large set none."""
    size = dataset.store.samples.nbytes
    return size if size <= MOST_RESIDENT_BYTES and dataset.input == "sound" else 0


class Reader:
    """On a GPU, the samples are copied there once, and a batch costs the host only its windows' numbers."""

    def __init__(self, dataset: Dataset, device: torch.device) -> None:
        self.dataset, self.device = dataset, device
        self._windows: Tensor | None = None
        if device.type != "cpu" and resident_bytes(dataset):
            samples, size, places = dataset.store.samples, dataset.window, dataset.window_places
            padded = torch.zeros(len(samples) + 2 * size, dtype=torch.int16, device=device)
            for first in range(0, len(samples), COPIED_AT_ONCE):
                piece = torch.tensor(samples[first : first + COPIED_AT_ONCE])
                padded[size + first : size + first + len(piece)] = piece
            self._windows = padded.unfold(0, size, 1)
            bounds = [size + places.offset + places.start, -places.start, places.length - places.start]
            self._bounds, self._steps = to_device(np.stack(bounds, 1), device), to_device(places.step, device)
            self._position = torch.arange(size, device=device)

    def __call__(self, windows: np.ndarray) -> Tensor:
        if self._windows is None:
            return to_device(self.dataset.read_windows(windows), self.device)
        rows = to_device(windows, self.device)
        first, low, high = self._bounds[rows].unbind(1)
        is_own = (self._position >= low[:, None]) & (self._position < high[:, None])  # the rest is a neighbour's
        return self._windows[first] * (self._steps[rows, None] * is_own)
