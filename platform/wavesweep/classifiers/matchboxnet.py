"""MatchboxNet 3×R×64 (Majumdar and Ginsburg 2020): separable convolutions along time."""

from pydantic import Field
from torch import Tensor, nn

from wavesweep.classifiers.shapes import (
    DepthwiseAlongTime,
    WidthConfig,
    along_time,
    as_sequence,
    scaled,
    sequence_channels,
)
from wavesweep.core.classifier import Classifier
from wavesweep.core.registry import register_classifier

OUTER_CHANNELS, BLOCK_CHANNELS = 128, 64
BLOCK_KERNELS = (13, 15, 17)


class MatchboxNetConfig(WidthConfig):
    repeats: int = Field(1, ge=1, le=10)
    """Units in each of the three blocks."""


def unit(inputs: int, outputs: int, kernel: int, dilation: int = 1) -> list[nn.Module]:
    depthwise = DepthwiseAlongTime(inputs, kernel, dilation)
    return [depthwise, along_time(inputs, outputs, 1), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, repeats: int) -> None:
        super().__init__()
        layers = [layer for repeat in range(repeats) for layer in unit(outputs if repeat else inputs, outputs, kernel)]
        self.main = nn.Sequential(*layers[:-1])  # the last ReLU follows the sum
        self.shortcut = nn.Sequential(along_time(inputs, outputs, 1), nn.BatchNorm2d(outputs))

    def forward(self, hidden: Tensor) -> Tensor:
        return (self.main(hidden) + self.shortcut(hidden)).relu_()


@register_classifier("matchboxnet")
class MatchboxNet(Classifier):
    """(batch, ..., time) → (batch, classes)."""

    Config = MatchboxNetConfig

    def __init__(self, config: MatchboxNetConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        outer, inner = scaled(OUTER_CHANNELS, config.width), scaled(BLOCK_CHANNELS, config.width)
        self.body = nn.Sequential(
            *unit(sequence_channels(code_shape), outer, 11),
            *(Block(inner if n else outer, inner, kernel, config.repeats) for n, kernel in enumerate(BLOCK_KERNELS)),
            *unit(inner, outer, 29, dilation=2),
            along_time(outer, outer, 1),
            nn.BatchNorm2d(outer),
            nn.ReLU(inplace=True),
        )
        self.head = nn.Linear(outer, classes)

    def forward(self, code: Tensor) -> Tensor:
        return self.head(self.body(as_sequence(code)).mean((2, 3)))
