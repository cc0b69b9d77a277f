"""The attention RNN of de Andrade et al. 2018, which is also the back end of QCNN-DNN."""

from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from wavesweep.classifiers.lstm import through_layers
from wavesweep.classifiers.shapes import image_channels
from wavesweep.core.classifier import Classifier
from wavesweep.core.registry import register_classifier
from wavesweep.core.settings import Settings

KERNEL = 5


class AttentionRnnConfig(Settings):
    units: int = Field(64, ge=1, le=4096)
    """In each direction of both LSTM layers."""
    front: Literal["plain", "unet"] = "plain"
    """Convolutions to 10 channels and then 1, or the U-shaped stack of the QCNN release."""


def convolution(inputs: int, outputs: int) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, (1, KERNEL), padding=(0, KERNEL // 2))
    return nn.Sequential(layer, nn.ReLU(), nn.BatchNorm2d(outputs))


class UShape(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first = convolution(inputs, 16)
        self.deeper = nn.Sequential(convolution(16, 32), convolution(32, 16))

    def forward(self, image: Tensor) -> Tensor:
        first = self.first(image)
        return torch.cat([first, self.deeper(first)], 1)


@register_classifier("attention_rnn")
class AttentionRnn(Classifier):
    """(batch, channels, bands, time) → (batch, classes)."""

    Config = AttentionRnnConfig

    def __init__(self, config: AttentionRnnConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        channels, width = image_channels("attention_rnn", code_shape), 2 * config.units
        front, outputs = (UShape(channels), 32) if config.front == "unet" else (convolution(channels, 10), 10)
        self.front = nn.Sequential(nn.BatchNorm2d(channels), front, convolution(outputs, 1))
        self.layers = nn.ModuleList(
            nn.LSTM(inputs, config.units, batch_first=True, bidirectional=True) for inputs in (code_shape[1], width)
        )
        self.query = nn.Linear(width, width)
        self.head = nn.Sequential(nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, 32), nn.Linear(32, classes))

    def forward(self, code: Tensor) -> Tensor:
        steps = through_layers(self.layers, self.front(code)[:, 0].mT)
        attention = (steps * self.query(steps[:, -1:])).sum(2, keepdim=True).softmax(1)
        return self.head((attention * steps).sum(1))
