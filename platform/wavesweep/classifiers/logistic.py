"""Logistic regression on the flattened code."""

import math

from torch import Tensor, nn

from wavesweep.core.classifier import Classifier
from wavesweep.core.registry import register_classifier
from wavesweep.core.settings import Settings


@register_classifier("logistic")
class Logistic(Classifier):
    """(batch, ...) → (batch, classes)."""

    def __init__(self, config: Settings, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        self.layer = nn.Linear(math.prod(code_shape), classes)

    def forward(self, code: Tensor) -> Tensor:
        return self.layer(code.flatten(1))
