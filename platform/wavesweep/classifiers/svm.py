"""An RBF SVM on a code's statistics over time. It needs no training of a network, and so few recordings."""

import math
from collections.abc import Iterator

import torch
from pydantic import Field
from torch import Tensor

from wavesweep.classifiers.kernel_svm import KernelConfig, KernelSvm, Values
from wavesweep.classifiers.shapes import sequence_channels
from wavesweep.core.registry import register_classifier
from wavesweep.core.tensors import in_parts, mean_and_deviation

LEAST_VARIANCE = 1e-6


class SvmConfig(KernelConfig):
    gamma: Values = Field([0.1, 0.3, 1.0])
    """In exp(−γ‖a − b‖²/d), for d statistics. Every value in a list is tried, and validation data chooses."""
    chunks: int = Field(1, ge=1, le=64)
    """Each channel's mean is taken in this many parts of time. Its deviation, and that of its steps, are over all."""


@register_classifier("svm")
class Svm(KernelSvm):
    """(batch, ..., time) → (batch, classes). A code with no time is taken as it is."""

    Config = SvmConfig
    mean: Tensor
    deviation: Tensor

    def __init__(self, config: SvmConfig, code_shape: tuple[int, ...], classes: int) -> None:
        chunks = min(config.chunks, code_shape[-1]) if min(len(code_shape), code_shape[-1]) > 1 else 0
        width = (chunks + 2) * sequence_channels(code_shape) if chunks else math.prod(code_shape)
        super().__init__(config, code_shape, classes, (width, width))
        self.chunks, self.gamma_factor = chunks, 1 / width
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def _statistics(self, code: Tensor) -> Tensor:
        if not self.chunks:
            return code.flatten(1)
        rows = code.flatten(1, -2)
        steps = rows[..., 1:] - rows[..., :-1]
        variances = [(rows - rows.mean(2, keepdim=True)).square().mean(2), steps.square().mean(2)]
        means = [part.mean(2) for part in in_parts(rows, self.chunks)]
        return torch.cat([*means, *((variance + LEAST_VARIANCE).sqrt() for variance in variances)], 1)

    def points(self, code: Tensor) -> Tensor:
        return (self._statistics(code) - self.mean) / self.deviation

    metric_space = points

    def finish(self, examples: Iterator[tuple[Tensor, Tensor]]) -> None:
        self.mean, self.deviation = mean_and_deviation((self._statistics(code) for code, _ in examples), axis=1)
