"""The half of a model that turns a waveform into a code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor, nn

from wavesweep.core.prepare import Prepare
from wavesweep.core.settings import Settings
from wavesweep.core.spec import Input
from wavesweep.core.text_step import TextStep


@dataclass(frozen=True)
class Signal:
    """What an encoder is given: mono windows of `samples` samples, or that many bytes of text."""

    sample_rate: int
    samples: int
    input: Input = "sound"
    classes: int = 2


class EncoderConfig(Settings):
    centre: bool = True
    """Move the loud part of each window to its middle."""
    normalise: bool = True
    """Scale each window to a peak of one."""


class Encoder(nn.Module):
    """(batch, samples) → (batch, *code_shape), in three steps: `prepare`, `features` and `learned`.

    Training shifts windows after `prepare`, where centring cannot undo it, and mixes them after `features`.
    """

    Config: ClassVar[type[EncoderConfig]] = EncoderConfig
    inputs: ClassVar[tuple[Input, ...]] = ("sound",)
    """What it can read. Given text, it sets `prepare` to a TextStep."""
    code_shape: tuple[int, ...]

    def __init__(self, config: EncoderConfig, signal: Signal) -> None:
        super().__init__()
        self.prepare: Prepare | TextStep = Prepare(config.centre, config.normalise)
        self.code_shape = (signal.samples,)

    @classmethod
    def completed(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The settings that a bundle stores. Here an encoder adds what it would otherwise need files for."""
        return settings

    def begin_training(self) -> None:
        """Load any weights that training starts from. A bundle has its own."""

    def fit_statistics(self, waveforms: Iterator[Tensor]) -> None:
        """Fill buffers from batches of prepared training windows. Called once, before training."""

    def features(self, waveform: Tensor) -> Tensor:
        """The fixed step, such as a curve or a spectrogram."""
        return waveform

    def learned(self, features: Tensor) -> Tensor:
        """The trained step."""
        return features

    def forward(self, waveform: Tensor) -> Tensor:
        return self.learned(self.features(self.prepare(waveform)))


class FramedEncoder(Encoder):
    """One whose costly fixed step gives frames in time. A study computes them once, and shifts them by whole frames."""

    hop: int
    """Samples from one frame to the next."""
    frames_key: str
    """Equal for two encoders whose prepared windows give equal frames."""
    is_costly: ClassVar[bool] = False
    """Whether frames are kept on a GPU too, and even where they are too coarse for the shift."""

    def frames(self, waveform: Tensor, then_silence: bool = False) -> Tensor:
        """(batch, samples) → (batch, ..., frames). `then_silence` adds the frame that a shift would fill with."""
        raise NotImplementedError

    def fit_frames(self, frames: Iterator[Tensor]) -> None:
        """Takes the place of `fit_statistics`."""

    def from_frames(self, frames: Tensor) -> Tensor:
        return frames

    def fit_statistics(self, waveforms: Iterator[Tensor]) -> None:
        self.fit_frames(map(self.frames, waveforms))

    def features(self, waveform: Tensor) -> Tensor:
        return self.from_frames(self.frames(waveform))
