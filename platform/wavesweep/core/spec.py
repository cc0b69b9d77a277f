"""A model's description. It needs no torch, so that a process that only routes or lists models stays light."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, PositiveFloat, PositiveInt

from wavesweep.core.decision import Decision

Input = Literal["sound", "text"]
Pooling = Literal["mean", "max"]
Sound = Literal["event", "continuous"]


class ModelSpec(BaseModel, frozen=True):
    """All that is needed to build a model, weights aside. The two halves are a `kind` and its settings."""

    encoder: dict[str, Any]
    classifier: dict[str, Any]
    classes: list[str]
    sample_rate: PositiveInt
    samples: PositiveInt
    pooling: Pooling = "mean"
    sound: Sound = "continuous"
    input: Input = "sound"
    """The samples of text are its UTF-8 bytes, at a rate of 1."""
    temperature: PositiveFloat = 1.0
    """Divides the classifier's outputs, so that scores are calibrated."""
    decision: Decision = Decision()

    @property
    def seconds(self) -> float:
        """The length of a window."""
        return self.samples / self.sample_rate

    def pool(self, window_scores: np.ndarray, window_counts: np.ndarray) -> np.ndarray:
        """One row of scores per recording, from consecutive rows for its windows."""
        combine = np.add if self.pooling == "mean" else np.maximum
        pooled = combine.reduceat(window_scores, np.cumsum(window_counts) - window_counts)
        return pooled / pooled.sum(1, keepdims=True)


class CodeSpec(ModelSpec, frozen=True):
    """A trained model's description: all that a device needs beside its encoder."""

    encoder_hash: str
    """Covers the encoder's settings, code, input format and weights. A code fits only a model with the same."""
    code_shape: tuple[int, ...]
