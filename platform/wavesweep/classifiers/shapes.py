"""What the networks share: a width, and two ways to read a code."""

import math

from pydantic import Field
from torch import Tensor, nn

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


def along_time(
    inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1, groups: int = 1
) -> nn.Conv2d:
    padding = dilation * (kernel // 2)
    return nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), (0, padding), (1, dilation), groups, bias=False)


def scaled(channels: int, width: float) -> int:
    return max(1, int(channels * width))
