"""From scores to an answer: the settings that ask for thresholds, and the thresholds that a bundle stores."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from wavesweep.core.settings import Settings

NONE = "none"
LEAST_EVENT_THRESHOLD = 0.5  # below it, the model itself thinks something else likelier


class DecisionSettings(Settings):
    wrong_answers: Annotated[float, Field(ge=0, lt=1)] | None = None
    """Say `none` below the lowest score at which at most this share of the answers on validation data is wrong."""
    sensitivity: float = Field(0.9, gt=0, le=1)
    """With `data.positive`: the share of positive recordings that the threshold is to catch."""
    patient_pooling: Literal["mean", "max"] = "mean"
    """How the scores of one patient's recordings are combined."""
    false_alarms_per_hour: float = Field(1.0, ge=0)
    """With `data.negatives`: what `detect` may raise on the validation negatives."""
    hold_off: float = Field(0.75, gt=0, le=100)
    """The least time between two events, in windows."""


class Decision(BaseModel, frozen=True):
    """Its thresholds were chosen on validation data. With none, the answer is the class with the highest score."""

    asked: DecisionSettings = DecisionSettings()
    positive: str | None = None
    threshold: float | None = None
    """The least score for the positive class or, where there is none, for any answer but `none`."""
    patient_threshold: float | None = None
    """The same for a patient's pooled score for the positive class."""
    event_threshold: float = LEAST_EVENT_THRESHOLD
    """The least smoothed score for an event."""

    def answers(self, scores: np.ndarray, classes: Sequence[str]) -> np.ndarray:
        """A label for each row of scores."""
        labels = np.array(classes, object)
        if self.threshold is None:
            return labels[scores.argmax(1)]
        scores = scores.astype(float)
        if self.positive is None:
            return np.where(scores.max(1) >= self.threshold, labels[scores.argmax(1)], NONE)
        is_positive = labels == self.positive
        others = labels[np.where(is_positive, -1, scores).argmax(1)]
        return np.where(scores[:, is_positive.argmax()] >= self.threshold, self.positive, others)

    def __str__(self) -> str:
        if self.threshold is None:
            return "The answer is the class with the highest score."
        if self.positive is None:
            return f"The answer is the class with the highest score, or {NONE} if that is below {self.threshold:.6g}."
        return f"The answer is {self.positive} from a score of {self.threshold:.6g}, and below it the best other class."
