"""TC-ResNet (Choi et al. 2019): a spectrogram's bands are channels, and convolutions run along time."""

import itertools
from typing import Literal

from pydantic import Field
from torch import Tensor, nn

from wavesweep.classifiers.shapes import WidthConfig, along_time, as_sequence, scaled, sequence_channels
from wavesweep.core.classifier import Classifier
from wavesweep.core.registry import register_classifier

CHANNELS = (24, 36, 48, 72)
KERNEL = 9


class TcResNetConfig(WidthConfig):
    depth: Literal[8, 14] = 8
    """One residual block a stage, or two."""
    dropout: float = Field(0.1, ge=0, lt=1)
    """Before the last layer."""


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            along_time(inputs, outputs, KERNEL, stride),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            along_time(outputs, outputs, KERNEL),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut: nn.Module = nn.Identity()
        if stride > 1:
            self.shortcut = nn.Sequential(along_time(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs), nn.ReLU())

    def forward(self, hidden: Tensor) -> Tensor:
        return (self.main(hidden) + self.shortcut(hidden)).relu_()


@register_classifier("tc_resnet")
class TcResNet(Classifier):
    """(batch, ..., time) → (batch, classes)."""

    Config = TcResNetConfig

    def __init__(self, config: TcResNetConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        widths = [scaled(channels, config.width) for channels in CHANNELS]
        self.body = nn.Sequential(along_time(sequence_channels(code_shape), widths[0], 3))
        for inputs, outputs in itertools.pairwise(widths):
            self.body.append(Block(inputs, outputs, stride=2))
            if config.depth == 14:
                self.body.append(Block(outputs, outputs, stride=1))
        self.head = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(widths[-1], classes))

    def forward(self, code: Tensor) -> Tensor:
        return self.head(self.body(as_sequence(code)).mean((2, 3)))
