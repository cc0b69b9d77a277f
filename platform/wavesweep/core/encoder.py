"""The half of a model that turns a waveform into a code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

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
