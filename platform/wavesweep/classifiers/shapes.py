"""What the networks share: a width, and two ways to read a code."""

import math

from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from wavesweep.core.classifier import Classifier
from wavesweep.core.errors import IncompatibleError
from wavesweep.core.settings import Settings


class WidthConfig(Settings):
    width: float = Field(1.0, ge=0.05, le=64)
    """Multiplies the number of channels."""


class LibraryNetwork(Classifier):
    """A classifier that is one network from end to end."""

    Config = WidthConfig
    network: nn.Module

    def forward(self, code: Tensor) -> Tensor:
        return self.network(code)


def image_channels(kind: str, code_shape: tuple[int, ...], least_side: int = 1) -> int:
    if len(code_shape) != 3:
        raise IncompatibleError(f"{kind} reads an image, and this code's shape is {code_shape}. Use another encoder.")
    if min(code_shape[1:]) < least_side:
        raise IncompatibleError(
            f"{kind} needs an image of at least {least_side}×{least_side} pixels, and this code is "
            f"{code_shape[1]}×{code_shape[2]}. A curve needs order {math.ceil(math.log2(least_side))} or more."
        )
    return code_shape[0]


def sequence_channels(code_shape: tuple[int, ...]) -> int:
    """A code's last axis is time, and all the others become channels."""
    return math.prod(code_shape[:-1])


def as_sequence(code: Tensor) -> Tensor:
    """(batch, channels, 1, time). As a flat image it can be channels-last, which a 1-D convolution cannot."""
    return code.reshape(code.shape[0], -1, code.shape[-1]).transpose(1, 2).contiguous()[:, None].permute(0, 3, 1, 2)


def along_time(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), (0, kernel // 2), bias=False)


class DepthwiseAlongTime(nn.Conv2d):
    """(batch, channels, 1, time), each channel by itself.

    A CPU has no fast kernel for a dilated depthwise convolution. Folding time into rows of `dilation` steps makes it a
    plain one down the columns, which is about ten times as fast to train.
    """

    def __init__(self, channels: int, kernel: int, dilation: int = 1) -> None:
        super().__init__(channels, channels, (kernel, 1), padding=(kernel // 2, 0), groups=channels, bias=False)
        self.fold = dilation

    def forward(self, hidden: Tensor) -> Tensor:
        steps = hidden.shape[3]
        padded = functional.pad(hidden, (0, -steps % self.fold)) if steps % self.fold else hidden
        folded = padded.permute(0, 2, 3, 1).flatten(1, 2).unflatten(1, (-1, self.fold)).permute(0, 3, 1, 2)
        return super().forward(folded).permute(0, 2, 3, 1).flatten(1, 2)[:, None, :steps].permute(0, 3, 1, 2)


def mean_over(hidden: Tensor, axes: tuple[int, ...]) -> Tensor:
    """As `mean` with `keepdim`, whose gradient would not be channels-last and would slow every layer before it."""
    return functional.avg_pool2d(hidden, [hidden.shape[axis] if axis in axes else 1 for axis in (2, 3)])


def scaled(channels: int, width: float) -> int:
    return max(1, int(channels * width))
