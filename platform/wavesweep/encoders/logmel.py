"""The log-mel spectrogram, the usual input of modern keyword spotters."""

from pydantic import Field
from torch import Tensor

from wavesweep.core.encoder import Signal
from wavesweep.core.registry import register_encoder
from wavesweep.encoders.spectral import SpectralConfig, SpectralEncoder


class LogMelConfig(SpectralConfig):
    floor: float = Field(1e-6, gt=0)
    """Added to the power before its logarithm. A higher one hides faint noise, which differs from room to room."""


@register_encoder("logmel")
class LogMelEncoder(SpectralEncoder):
    """(batch, samples) → (batch, 1, bands, frames)."""

    Config = LogMelConfig

    def __init__(self, config: LogMelConfig, signal: Signal) -> None:
        super().__init__(config, signal, rows=config.bands, slaney=False, power_of_two=True)
        self.floor = config.floor
        self.frames_key += f" {config.floor}"

    def rows(self, power: Tensor) -> Tensor:
        return (power + self.floor).log()
