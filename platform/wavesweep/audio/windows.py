"""Cut a recording of any length into the fixed windows that a model reads."""

import numpy as np


def window_starts(length: int, size: int) -> list[int]:
    """Evenly spaced windows that cover a recording and overlap by at least half.

    A short recording gets one window with a negative start, which pads it on both sides.
    """
    spare = length - size
    if spare <= 0:
        return [-(-spare // 2)]
    steps = -(-spare // max(size // 2, 1))
    return [spare * step // steps for step in range(steps + 1)]


def copy_window(recording: np.ndarray, start: int, zeros: np.ndarray) -> None:
    piece = recording[max(start, 0) : start + len(zeros)]
    lead = max(-start, 0)
    zeros[lead : lead + len(piece)] = piece


def cut_windows(recording: np.ndarray, size: int) -> np.ndarray:
    """(samples,) → (windows, size)."""
    starts = window_starts(len(recording), size)
    windows = np.zeros((len(starts), size), np.float32)
    for start, window in zip(starts, windows, strict=True):
        copy_window(recording, start, window)
    return windows
