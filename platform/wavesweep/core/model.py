"""Model = Encoder + Classifier."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wavesweep.core.encoder import Encoder, Signal
from wavesweep.core.errors import IncompatibleError
from wavesweep.core.registry import CLASSIFIERS, ENCODERS
from wavesweep.core.spec import ModelSpec
from wavesweep.core.text import post_samples


def without_kind(section: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if key != "kind"}


def build_encoder(spec: ModelSpec) -> Encoder:
    encoder = ENCODERS[spec.encoder["kind"]]
    if spec.input not in encoder.inputs:
        able = " or ".join(kind for kind, each in sorted(ENCODERS.items()) if spec.input in each.inputs)
        raise IncompatibleError(f"The {spec.encoder['kind']} encoder cannot read {spec.input}. Use {able}.")
    signal = Signal(spec.sample_rate, spec.samples, spec.input, len(spec.classes))
    return encoder(encoder.Config.parse(without_kind(spec.encoder)), signal)


class Model(nn.Module):
    """(batch, samples) → (batch, classes) scores that sum to one."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.spec = spec
        self.encoder, classifier = build_encoder(spec), CLASSIFIERS[spec.classifier["kind"]]
        self.classifier = classifier(
            classifier.Config.parse(without_kind(spec.classifier)), tuple(self.encoder.code_shape), len(spec.classes)
        )

    def score(self, code: Tensor) -> Tensor:
        return (self.classifier(code) / self.spec.temperature).softmax(1)

    def forward(self, waveform: Tensor) -> Tensor:
        return self.score(self.encoder(waveform))

    def amend(self, **fields: object) -> None:
        """With what validation data chose: its `temperature` or its `decision`."""
        self.spec = self.spec.model_copy(update=fields)

    def trial_window(self) -> Tensor:
        """(1, samples) of noise or of words, for timing and warming up."""
        if self.spec.input == "text":
            return torch.tensor(np.resize(post_samples("one of a few words "), (1, self.spec.samples))).float()
        return torch.randn(1, self.spec.samples, generator=torch.Generator().manual_seed(0))
