"""Run a model over the recordings of a data set."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor

from wavesweep.audio.windows import windows_at_once
from wavesweep.core.encoder import FramedEncoder
from wavesweep.core.model import Model
from wavesweep.core.prepare import Prepare
from wavesweep.core.spec import ModelSpec
from wavesweep.core.tensors import to_device
from wavesweep.core.text import posts_in
from wavesweep.core.text_step import TextStep
from wavesweep.data.dataset import Dataset
from wavesweep.evaluation.frame_store import FrameStore
from wavesweep.evaluation.reader import Reader

KINDS_OF_FRAMES_KEPT = 4


class Feed:
    """Batches of prepared windows. It remembers each window's offset and gain, for every model that it feeds."""

    def __init__(self, dataset: Dataset, device: torch.device) -> None:
        self.dataset = dataset
        self.device = device
        self.read = Reader(dataset, device)
        self.read_background = Reader(dataset.background, device) if dataset.background else None
        self._measured: dict[bool, tuple[np.ndarray, Tensor, Tensor]] = {}
        self._stores: dict[str, FrameStore] = {}

    def keep_frames(self, encoder: FramedEncoder) -> None:
        """Where there is room. The last few kinds are kept."""
        key, starts = encoder.frames_key, self.dataset.window_places.start
        if key in self._stores:
            self._stores[key] = self._stores.pop(key)  # now the latest
            return

        def compute(windows: np.ndarray) -> np.ndarray:
            return encoder.frames(self.prepared(encoder.prepare, windows), then_silence=True).cpu().numpy()

        name = hashlib.sha256(f"{self.dataset.fingerprint} {key}".encode() + starts.tobytes()).hexdigest()[:32]
        with suppress(OSError):
            shape, block = (len(starts), *compute(np.arange(1)).shape[1:]), windows_at_once(self.dataset.window)
            self._stores[key] = FrameStore(name, shape, block, compute)
        self._stores = dict(list(self._stores.items())[-KINDS_OF_FRAMES_KEPT:])

    def frames(self, encoder: FramedEncoder, windows: np.ndarray) -> Tensor:
        """With a last frame of silence."""
        if store := self._stores.get(encoder.frames_key):
            return to_device(store.rows[windows], self.device)
        return encoder.frames(self.prepared(encoder.prepare, windows), then_silence=True)

    def frames_in_order(self, encoder: FramedEncoder, windows: np.ndarray) -> Iterator[Tensor]:
        return (self.frames(encoder, batch)[..., :-1] for batch in self._batches(windows))

    def prepared(self, prepare: Prepare | TextStep, windows: np.ndarray) -> Tensor:
        if isinstance(prepare, TextStep):
            return prepare.signal(self.posts(windows)).to(self.device)
        if prepare.centre not in self._measured:
            count = len(self.dataset.window_places.start)
            with torch.inference_mode(False):
                zeros = torch.zeros(count, device=self.device)
                self._measured[prepare.centre] = np.zeros(count, bool), zeros.long(), zeros
        known, offsets, gains = self._measured[prepare.centre]
        waveform, rows = self.read(windows), to_device(windows, self.device)
        if not known[windows].all():
            offsets[rows], gains[rows] = prepare.measure(waveform)
            known[windows] = True
        return prepare.place(waveform, offsets[rows], gains[rows])

    def posts(self, windows: np.ndarray) -> list[str]:
        return [post for batch in self._batches(windows) for post in posts_in(self.dataset.read_windows(batch))]

    def _batches(self, windows: np.ndarray) -> list[np.ndarray]:
        size = windows_at_once(self.dataset.window)
        return [windows[first : first + size] for first in range(0, len(windows), size)]

    def in_order(self, prepare: Prepare | TextStep, windows: np.ndarray) -> Iterator[Tensor]:
        return (self.prepared(prepare, batch) for batch in self._batches(windows))

    def codes(self, model: Model, windows: np.ndarray, from_frames: bool = False) -> Iterator[Tensor]:
        """`from_frames` reads those that are kept."""
        encoder = model.encoder
        if from_frames and isinstance(encoder, FramedEncoder):
            features = map(encoder.from_frames, self.frames_in_order(encoder, windows))
        else:
            features = map(encoder.features, self.in_order(encoder.prepare, windows))
        return map(encoder.learned, features)

    @torch.no_grad()
    def logits(self, model: Model, recordings: np.ndarray, from_frames: bool = False) -> Tensor:
        """(windows, classes), in float32 as a bundle computes them."""
        model.eval()
        return torch.cat(
            [model.classifier(code) for code in self.codes(model, self.dataset.windows_of(recordings), from_frames)]
        ).cpu()

    def pooled(self, spec: ModelSpec, logits: Tensor, recordings: np.ndarray, temperature: float) -> np.ndarray:
        return spec.pool((logits / temperature).softmax(1).numpy(), self.dataset.window_counts[recordings])

    def scores(self, model: Model, recordings: np.ndarray) -> np.ndarray:
        """(recordings, classes)."""
        return self.pooled(model.spec, self.logits(model, recordings), recordings, model.spec.temperature)
