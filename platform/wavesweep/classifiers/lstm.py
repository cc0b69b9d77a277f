"""The Firwin paper's back end for codes that keep time: LSTM layers, the maximum over time, and then `mlp`."""

import itertools
from typing import Annotated

from pydantic import Field
from torch import Tensor, nn

from wavesweep.classifiers.mlp import MlpConfig, perceptron
from wavesweep.classifiers.shapes import sequence_channels
from wavesweep.core.classifier import Classifier
from wavesweep.core.registry import register_classifier
from wavesweep.core.tensors import in_bfloat16

Units = Annotated[int, Field(ge=1, le=4096)]


class LstmConfig(MlpConfig):
    units: Units | Annotated[list[Units], Field(min_length=1, max_length=8)] = 64
    """For each layer; a single number makes one layer."""


def through_layers(layers: nn.ModuleList, steps: Tensor) -> Tensor:
    # Autocast would run cuDNN's LSTM in float16, whose gradients vanish without loss scaling.
    with in_bfloat16(steps, enabled=False):
        for layer in layers:
            steps = layer(steps.float())[0]
    return steps


@register_classifier("lstm")
class Lstm(Classifier):
    """(batch, ..., time) → (batch, classes)."""

    Config = LstmConfig

    def __init__(self, config: LstmConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        widths = [sequence_channels(code_shape), *([config.units] if isinstance(config.units, int) else config.units)]
        self.layers = nn.ModuleList(nn.LSTM(*pair, batch_first=True) for pair in itertools.pairwise(widths))
        self.head = perceptron(config, widths[-1], classes)

    def forward(self, code: Tensor) -> Tensor:
        steps = code.reshape(code.shape[0], -1, code.shape[-1]).mT
        return self.head(through_layers(self.layers, steps).amax(1))
