"""The Firwin paper's back end: three linear layers on the flattened code."""

import math
from typing import Literal

from pydantic import Field
from torch import Tensor, nn

from wavesweep.core.classifier import Classifier
from wavesweep.core.registry import register_classifier
from wavesweep.core.settings import Settings


class MlpConfig(Settings):
    hidden: int = Field(256, ge=2, le=16_384)
    """The width of both hidden layers."""
    activation: Literal["prelu", "leaky_relu"] = "prelu"
    """After the second layer."""
    dropout: float = Field(0.0, ge=0, lt=1)
    """Before the last layer."""


def perceptron(config: MlpConfig, inputs: int, classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, config.hidden),
        nn.LayerNorm(config.hidden),
        nn.Linear(config.hidden, config.hidden),
        nn.PReLU() if config.activation == "prelu" else nn.LeakyReLU(),
        nn.Dropout(config.dropout),
        nn.Linear(config.hidden, classes),
    )


@register_classifier("mlp")
class Mlp(Classifier):
    """(batch, ...) → (batch, classes)."""

    Config = MlpConfig

    def __init__(self, config: MlpConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        self.layers = perceptron(config, math.prod(code_shape), classes)

    def forward(self, code: Tensor) -> Tensor:
        return self.layers(code.flatten(1))
