"""Mel-frequency cepstral coefficients, by default as the curve paper's code computes them."""

import torch
from pydantic import Field
from torch import Tensor

from wavesweep.core.encoder import Signal
from wavesweep.core.errors import IncompatibleError
from wavesweep.core.libraries import library
from wavesweep.core.registry import register_encoder
from wavesweep.encoders.spectral import SpectralConfig, SpectralEncoder

RANGE_DB = 80.0


class MfccConfig(SpectralConfig):
    coefficients: int = Field(40, ge=1)
    """How many are kept; at most `bands`."""
    bands: int = Field(128, ge=2, le=512)
    """Mel bands, from `low_hz` to `high_hz`."""
    low_hz: float = Field(64, ge=0)
    """The lower edge of the first band."""
    window_ms: float = Field(25, gt=0)
    """The length of a frame."""


@register_encoder("mfcc")
class MfccEncoder(SpectralEncoder):
    """(batch, samples) → (batch, 1, coefficients, frames)."""

    Config = MfccConfig
    dct: Tensor

    def __init__(self, config: MfccConfig, signal: Signal) -> None:
        if config.coefficients > config.bands:
            raise IncompatibleError(f"mfcc cannot make {config.coefficients} coefficients of {config.bands} bands.")
        super().__init__(config, signal, rows=config.coefficients, slaney=True, power_of_two=False)
        self.decibels = library("torchaudio.transforms").AmplitudeToDB("power")
        with torch.device("cpu"):
            dct = library("torchaudio.functional").create_dct(config.coefficients, config.bands, "ortho")
        self.register_buffer("dct", dct.T.contiguous(), persistent=False)

    def rows(self, power: Tensor) -> Tensor:
        decibels = self.decibels(power)
        # torchaudio's own MFCC would take one floor for the whole batch.
        return self.dct @ decibels.maximum(decibels.amax((2, 3), keepdim=True) - RANGE_DB)
