"""From a stream of samples to events. It needs NumPy alone, so a small board runs the same code as `detect`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wavesweep.audio.windows import windows_at_once

HOPS_A_WINDOW = 8
SMOOTHED = 3  # windows, whose mean is the middle one's score
RAW_BYTES_AT_ONCE = 2**18
NOT_EVENTS = ("none", "silence", "unknown")


class Event(NamedTuple):
    label: str
    start: float
    end: float
    """In seconds, of the window that heard it best."""
    score: float

    def rounded(self) -> dict[str, object]:
        return self._replace(start=round(self.start, 3), end=round(self.end, 3), score=round(self.score, 4))._asdict()


@dataclass(frozen=True)
class Listener:
    """An event is a moment whose smoothed score is the highest within the hold-off on either side.

    So the events at a threshold are those at any lower one that reach it, and one pass gives a whole curve.
    """

    score: Callable[[np.ndarray], np.ndarray]
    """(batch, samples) → (batch, classes)."""
    classes: Sequence[str]
    sample_rate: int
    samples: int
    threshold: float
    hold_off: float
    """In windows."""

    @classmethod
    def of(cls, spec: Mapping[str, Any], score: Callable[[np.ndarray], np.ndarray]) -> Listener:
        """From a model's description, as `model.json` and an exported graph hold it."""
        threshold, hold_off = spec["decision"]["event_threshold"], spec["decision"]["asked"]["hold_off"]
        return cls(score, spec["classes"], spec["sample_rate"], spec["samples"], threshold, hold_off)

    def events(self, blocks: Iterable[np.ndarray]) -> Iterator[Event]:
        """Blocks are mono samples at the model's rate, cut anywhere. An event comes once its hold-off has passed."""
        heard = 0

        def counted() -> Iterator[np.ndarray]:
            nonlocal heard
            for block in blocks:
                heard += len(block)
                yield block

        for number, label, score in self._peaks(map(self._scores, self._windows(counted()))):
            start = number * self._hop - self.samples // 2
            end = min(start + self.samples, heard)
            yield Event(label, max(start, 0) / self.sample_rate, end / self.sample_rate, score)

    @property
    def _hop(self) -> int:
        return max(1, self.samples // HOPS_A_WINDOW)

    def _windows(self, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """In batches. Silence is added at both ends, so that every moment is once near a window's middle."""
        size, hop = self.samples, self._hop
        held, at_once = np.zeros(size // 2, np.float32), windows_at_once(size) * hop
        for block in chain(blocks, [np.zeros(size - size // 2, np.float32)]):
            for first in range(0, len(block), at_once):
                held = np.concatenate([held, block[first : first + at_once]], dtype=np.float32)
                if len(held) >= size:
                    windows = sliding_window_view(held, size)[::hop]
                    held = held[len(windows) * hop :]
                    yield windows

    def _scores(self, windows: np.ndarray) -> np.ndarray:
        scores, has_sound = np.zeros((len(windows), len(self.classes))), windows.any(1)
        if has_sound.any():
            scores[has_sound] = np.nan_to_num(self.score(windows[has_sound]))
        return scores * [is_event(label) for label in self.classes]

    def _peaks(self, batches: Iterator[np.ndarray]) -> Iterator[tuple[int, str, float]]:
        """Each with its window's number."""
        reach = max(1, round(self.hold_off * HOPS_A_WINDOW))
        margin = np.zeros((reach + SMOOTHED // 2, len(self.classes)))
        held, done = margin, 0
        for batch in chain(batches, [margin]):
            held = np.concatenate([held, batch])
            if (ready := len(held) - 2 * len(margin)) > 0:
                smoothed = sliding_window_view(held, SMOOTHED, axis=0).mean(2)
                around = sliding_window_view(smoothed.max(1), 2 * reach + 1)
                for row in np.flatnonzero((around.argmax(1) == reach) & (around[:, reach] >= self.threshold)).tolist():
                    yield done + row, self.classes[int(smoothed[row + reach].argmax())], float(around[row, reach])
                held, done = held[ready:], done + ready


def is_event(label: str) -> bool:
    return label.strip("_").lower() not in NOT_EVENTS


def raw_blocks(stream: BinaryIO) -> Iterator[np.ndarray]:
    """Mono, signed 16-bit little-endian samples, as soon as they arrive."""
    held = b""
    while content := stream.read1(RAW_BYTES_AT_ONCE):  # type: ignore[attr-defined]
        held += content
        whole = len(held) // 2
        yield np.frombuffer(held, "<i2", whole) / np.float32(32768)
        held = held[2 * whole :]
