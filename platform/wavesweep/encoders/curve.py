"""A waveform laid out as an image along a space-filling curve.

Mari and Salarian, "A Novel Audio Representation Using Space Filling Curves".
"""

import math

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from wavesweep.core.encoder import Encoder, EncoderConfig, Signal
from wavesweep.core.registry import register_encoder
from wavesweep.encoders.curve_paths import CurveName, curve_cells


class CurveConfig(EncoderConfig):
    curve: CurveName = "z"
    """The path that the samples follow through the image."""
    order: int = Field(5, ge=1, le=9)
    """The image's side is 2**order. Samples beyond one a cell go into channels."""


@register_encoder("curve")
class CurveEncoder(Encoder):
    """(batch, samples) → (batch, channels, side, side). A cell's channels are consecutive samples."""

    Config = CurveConfig
    step_at_pixel: Tensor

    def __init__(self, config: CurveConfig, signal: Signal) -> None:
        super().__init__(config, signal)
        side = 2**config.order
        channels = math.ceil(signal.samples / side**2)
        spare = channels * side**2 - signal.samples
        self.padding = (spare // 2, spare - spare // 2)
        self.code_shape = (channels, side, side)
        pixels = curve_cells(config.curve, config.order) @ [side, 1]
        self.register_buffer("step_at_pixel", torch.tensor(np.argsort(pixels)), persistent=False)

    def features(self, waveform: Tensor) -> Tensor:
        channels, side, _ = self.code_shape
        steps = functional.pad(waveform, self.padding).unflatten(1, (side * side, channels))
        # This is channels-last in memory already, the layout that convolutions are fastest in.
        return steps.index_select(1, self.step_at_pixel).unflatten(1, (side, side)).permute(0, 3, 1, 2)
