"""Model = Encoder + Classifier."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from wavesweep.core.encoder import Signal
from wavesweep.core.registry import CLASSIFIERS, ENCODERS
from wavesweep.core.spec import ModelSpec


def without_kind(section: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if key != "kind"}


class Model(nn.Module):
    """(batch, samples) → (batch, classes) scores that sum to one."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.spec = spec
        encoder, classifier = ENCODERS[spec.encoder["kind"]], CLASSIFIERS[spec.classifier["kind"]]
        self.encoder = encoder(encoder.Config.parse(without_kind(spec.encoder)), Signal(spec.sample_rate, spec.samples))
        self.classifier = classifier(
            classifier.Config.parse(without_kind(spec.classifier)), tuple(self.encoder.code_shape), len(spec.classes)
        )

    def score(self, code: Tensor) -> Tensor:
        return self.classifier(code).softmax(1)

    def forward(self, waveform: Tensor) -> Tensor:
        return self.score(self.encoder(waveform))

    def pool(self, window_scores: np.ndarray, window_counts: np.ndarray) -> np.ndarray:
        """One row of scores per recording, from consecutive rows for its windows."""
        combine = np.add if self.spec.pooling == "mean" else np.maximum
        pooled = combine.reduceat(window_scores, np.cumsum(window_counts) - window_counts)
        return pooled / pooled.sum(1, keepdims=True)
