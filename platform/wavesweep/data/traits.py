"""What a data set is like, as far as settings should follow from it. No label is looked at."""

import math
from dataclasses import dataclass

import numpy as np

from wavesweep.core.spec import Input, Sound
from wavesweep.data.dataset import Dataset

WINDOWS_HEARD = 200
FRAME_SECONDS = 0.064
EMPTY_DB = 50
"""A band this far below a window's loudest is empty. A clue can be faint beside a rumble, so less would cut clues."""
FILLING_SHARE = 0.02
"""Of the windows, which keep a band in the range. One class in fifty may be alone in it."""


@dataclass(frozen=True)
class Traits:
    """The defaults are those of spoken words, and stand in for text and until the data is read."""

    input: Input = "sound"
    sound: Sound = "event"
    sample_rate: int = 16_000
    samples: int = 16_000
    training_windows: int = 1000
    low_hz: float = 0
    middle_hz: float = 600
    """A usual window has half of its energy below this."""
    high_hz: float = 8000

    @classmethod
    def of(cls, dataset: Dataset, recordings: np.ndarray) -> Traits:
        windows, rate = dataset.windows_of(recordings), dataset.sample_rate
        if dataset.input == "text":
            return cls("text", training_windows=len(windows))
        band = _band(dataset, windows[:: math.ceil(len(windows) / WINDOWS_HEARD)])
        return cls(dataset.input, dataset.sound, rate, dataset.window, len(windows), *band)


def _band(dataset: Dataset, windows: np.ndarray) -> tuple[float, float, float]:
    rate = dataset.sample_rate
    size = max(1, min(round(FRAME_SECONDS * rate), dataset.window))
    spectra = np.array([_power(dataset.read_windows(window)[0], size) for window in windows[:, None]])
    spectra, hertz = spectra[spectra.any(1)], np.fft.rfftfreq(size, 1 / rate)
    if not len(spectra):
        return 0, rate / 4, rate / 2
    filling = np.mean(spectra >= spectra.max(1, keepdims=True) / 10 ** (EMPTY_DB / 10), 0)
    filled = hertz[filling >= min(FILLING_SHARE, filling.max())]
    middles = hertz[(spectra.cumsum(1) >= spectra.sum(1, keepdims=True) / 2).argmax(1)]
    return float(filled[0]), float(np.median(middles)), float(filled[-1])


def _power(window: np.ndarray, size: int) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(window, size)[:: max(1, size // 2)]
    centred = frames - frames.mean(1, keepdims=True, dtype=float)
    return np.square(abs(np.fft.rfft(centred * np.hanning(size)))).mean(0)
