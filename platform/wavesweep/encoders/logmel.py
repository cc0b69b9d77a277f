"""The log-mel spectrogram, the usual input of modern keyword spotters."""

from torch import Tensor

from wavesweep.core.encoder import Signal
from wavesweep.core.registry import register_encoder
from wavesweep.encoders.spectral import SpectralConfig, SpectralEncoder

FLOOR = 1e-6


@register_encoder("logmel")
class LogMelEncoder(SpectralEncoder):
    """(batch, samples) → (batch, 1, bands, frames)."""

    Config = SpectralConfig

    def __init__(self, config: SpectralConfig, signal: Signal) -> None:
        super().__init__(config, signal, rows=config.bands, slaney=False, power_of_two=True)

    def rows(self, power: Tensor) -> Tensor:
        return (power + FLOOR).log()
