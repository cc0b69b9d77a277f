"""Cut a recording of any length into the fixed windows that a model reads."""

from typing import TYPE_CHECKING

import numpy as np

from wavesweep.audio.events import event_starts

if TYPE_CHECKING:  # a board that only listens has no pydantic
    from wavesweep.core.spec import Sound

SAMPLES_AT_ONCE = 1_000_000  # about what stays in a processor's cache
MOST_WINDOWS_AT_ONCE = 256  # a few bytes of text can become a large signal


def windows_at_once(samples: int) -> int:
    return min(max(1, SAMPLES_AT_ONCE // samples), MOST_WINDOWS_AT_ONCE)


def window_starts(recording: np.ndarray, sample_rate: int, size: int, sound: Sound) -> list[int]:
    """Windows around a recording's events, or else evenly spaced ones that cover it and overlap by at least half.

    A short recording gets one window with a negative start, which pads it on both sides.
    """
    spare = len(recording) - size
    if spare <= 0:
        return [-(-spare // 2)]
    if sound == "event" and (starts := event_starts(recording, sample_rate, size)):
        return starts
    steps = -(-spare // max(size // 2, 1))
    return [spare * step // steps for step in range(steps + 1)]


def copy_window(recording: np.ndarray, start: int, zeros: np.ndarray) -> None:
    piece = recording[max(start, 0) : start + len(zeros)]
    lead = max(-start, 0)
    zeros[lead : lead + len(piece)] = piece


def cut_windows(recording: np.ndarray, starts: list[int], size: int) -> np.ndarray:
    """(samples,) → (windows, size)."""
    windows = np.zeros((len(starts), size), np.float32)
    for start, window in zip(starts, windows, strict=True):
        copy_window(recording, start, window)
    return windows
