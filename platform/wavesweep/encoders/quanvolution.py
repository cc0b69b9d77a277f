"""The fixed quantum layer of QCNN-DNN (Yang et al. 2021): each 2×2 patch of log-mel power drives four qubits."""

import math

import torch
from pydantic import Field
from torch import Tensor

from wavesweep.core.encoder import Signal
from wavesweep.core.errors import IncompatibleError
from wavesweep.core.prepare import TINY
from wavesweep.core.registry import register_encoder
from wavesweep.encoders.logmel import LogMelConfig, LogMelEncoder
from wavesweep.quantum.circuit import quanvolution
from wavesweep.quantum.simulator import Simulator

QUBITS = 4


class QuanvolutionConfig(LogMelConfig):
    bands: int = Field(60, ge=2, le=512)
    """Mel bands, from `low_hz` to `high_hz`."""
    standardise: bool = False
    """Give each band zero mean and unit variance over the training data, before scaling from 0 to 1."""
    seed: int = Field(0, ge=0, lt=2**63)
    """Draws the random layer."""


@register_encoder("quanvolution")
class QuanvolutionEncoder(LogMelEncoder):
    """(batch, samples) → (batch, 4, bands / 2, frames / 2): ⟨Z⟩ of each qubit.

    In each pixel v, ⟨Z⟩ is a + b·cos πv + c·sin πv. So the circuit's values at v = 0, ½ and 1, for 81 patches in all,
    give every other patch's exactly.
    """

    Config = QuanvolutionConfig
    table: Tensor

    def __init__(self, config: QuanvolutionConfig, signal: Signal) -> None:
        super().__init__(config, signal)
        _, bands, frames = self.code_shape
        if frames < 2:
            raise IncompatibleError("quanvolution needs at least two frames. Lower window_ms or hop_ms.")
        self.code_shape = (QUBITS, bands // 2, frames // 2)
        with torch.device("cpu"):
            patches = torch.cartesian_prod(*[torch.tensor([0, 0.5, 1])] * QUBITS)
            self.register_buffer("table", Simulator().projections(quanvolution(patches, config.seed))[:, 2::3].clone())

    def from_frames(self, frames: Tensor) -> Tensor:
        image = super().from_frames(frames)
        image = image - image.amin((2, 3), keepdim=True)
        return self.through_circuit(image / image.amax((2, 3), keepdim=True).clamp_min(TINY))

    def through_circuit(self, image: Tensor) -> Tensor:
        _, rows, columns = self.code_shape
        pixels = image[:, 0, : 2 * rows, : 2 * columns].reshape(-1, rows, 2, columns, 2).permute(0, 2, 4, 1, 3)
        turn = math.pi * pixels.flatten(3)
        cos, sin = turn.cos(), turn.sin()
        left, right = torch.stack([(1 + cos - sin) / 2, sin, (1 - cos - sin) / 2], 3).unbind(2)
        upper, lower = (left[:, :, :, None] * right[:, :, None]).flatten(2, 3).unbind(1)
        given_lower = (self.table.view(9, -1).T @ upper).unflatten(1, (9, QUBITS))
        return (given_lower * lower[:, :, None]).sum(1).unflatten(2, (rows, columns))
