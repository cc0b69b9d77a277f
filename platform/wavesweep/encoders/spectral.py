"""What the mel encoders share: a spectrogram that suits the sample rate, and standardised rows."""

import warnings
from collections.abc import Iterator
from typing import Any

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from wavesweep.core.encoder import EncoderConfig, FramedEncoder, Signal
from wavesweep.core.errors import IncompatibleError
from wavesweep.core.libraries import library
from wavesweep.core.tensors import mean_and_deviation

MAX_FFT = 2**15


class SpectralConfig(EncoderConfig):
    bands: int = Field(40, ge=2, le=512)
    """Mel bands, from `low_hz` to `high_hz`."""
    low_hz: float = Field(20, ge=0)
    """The lower edge of the first band."""
    high_hz: float | None = Field(None, gt=0)
    """The upper edge of the last band. By default, and at most, half the sample rate."""
    window_ms: float = Field(30, gt=0)
    """The length of a frame."""
    hop_ms: float = Field(10, gt=0)
    """The time from one frame to the next."""
    standardise: bool = True
    """Give each row zero mean and unit variance over the training data."""


DECIDING_FRAMES = set(SpectralConfig.model_fields) - {"standardise"}


class SpectralEncoder(FramedEncoder):
    """(batch, samples) → (batch, 1, rows, frames). A subclass turns mel power into its rows."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, config: SpectralConfig, signal: Signal, rows: int, slaney: bool, power_of_two: bool) -> None:
        super().__init__(config, signal)
        window, hop = (round(ms * signal.sample_rate / 1000) for ms in (config.window_ms, config.hop_ms))
        if not (2 <= window <= signal.samples and hop and config.low_hz < _highest(config, signal.sample_rate)):
            raise IncompatibleError(
                f"Frames of {config.window_ms:g} ms every {config.hop_ms:g} ms from {config.low_hz:g} Hz do not fit "
                f"{signal.samples} samples at {signal.sample_rate} Hz. Change window_ms, hop_ms or the range."
            )
        fft = 2 ** (window - 1).bit_length() if power_of_two else window
        self.mel = _mel_without_empty_bands(config, signal.sample_rate, window, hop, fft, slaney)
        self.standardise, self.hop = config.standardise, hop
        self.frames_key = f"{self.rows.__qualname__} {rows} {config.model_dump(include=DECIDING_FRAMES)}"
        frames = (signal.samples + 2 * self.mel.pad - self.mel.n_fft) // hop + 1
        self.code_shape = (1, rows, frames)
        self.register_buffer("mean", torch.zeros(rows, 1))
        self.register_buffer("deviation", torch.ones(rows, 1))

    def rows(self, power: Tensor) -> Tensor:
        """(batch, 1, bands, frames) → (batch, 1, rows, frames)."""
        raise NotImplementedError

    def frames(self, waveform: Tensor, then_silence: bool = False) -> Tensor:
        real, imaginary = torch.view_as_real(self.mel.spectrogram(waveform)).unbind(3)
        power = self.mel.mel_scale(torch.addcmul(real.square(), imaginary, imaginary))[:, None]
        return self.rows(functional.pad(power, (0, 1)) if then_silence else power)

    def from_frames(self, frames: Tensor) -> Tensor:
        return (frames - self.mean) / self.deviation

    def fit_frames(self, frames: Iterator[Tensor]) -> None:
        if self.standardise:
            self.mean[:, 0], self.deviation[:, 0] = mean_and_deviation(frames, axis=2)


def _highest(config: SpectralConfig, rate: int) -> float:
    return min(config.high_hz or rate, rate // 2)


def _mel_without_empty_bands(config: SpectralConfig, rate: int, window: int, hop: int, fft: int, slaney: bool) -> Any:
    """A band narrower than the FFT's bins would be empty, so frames are padded with zeros until none is."""
    transforms = library("torchaudio.transforms")
    while fft <= max(MAX_FFT, 2 * window):
        with torch.device("cpu"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "At least one mel filterbank")
            mel = transforms.MelSpectrogram(
                rate,
                n_fft=fft,
                win_length=window,
                hop_length=hop,
                pad=(fft - window + 1) // 2,
                f_min=config.low_hz,
                f_max=_highest(config, rate),
                n_mels=config.bands,
                center=False,
                norm="slaney" if slaney else None,
                mel_scale="slaney" if slaney else "htk",
            )
        if mel.mel_scale.fb.amax(0).all():
            mel.spectrogram.power = None  # it would take a complex magnitude, which costs twice the FFT, and square it
            return mel
        fft *= 2
    raise IncompatibleError(f"{config.bands} mel bands are too narrow at {rate} Hz. Ask for fewer, or lower low_hz.")
