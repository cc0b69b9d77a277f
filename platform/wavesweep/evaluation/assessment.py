"""Everything that is said about one set of predictions."""

import numpy as np
from pydantic import BaseModel

from wavesweep.core.errors import RunError
from wavesweep.evaluation.intervals import ENOUGH_GROUPS, score_interval
from wavesweep.evaluation.metrics import Metrics, Score, confusion_matrix, majority_baseline, measure


class Assessment(BaseModel):
    accuracy: float
    balanced_accuracy: float
    score: Score
    """The one that `interval` is for."""
    interval: tuple[float, float]
    clips: int
    resampled_groups: int | None
    """How many speakers or groups the interval resamples; None where it resamples single recordings."""
    majority_baseline: Metrics
    better_than_chance: bool
    """Whether the whole interval lies above the majority-class baseline."""
    better_on_these_groups: bool
    """The same for these speakers alone, by an interval that resamples single recordings."""
    confusion: list[list[int]]
    """A row per true class."""

    @property
    def value(self) -> float:
        return getattr(self, self.score)

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.value:.1%} {self.score.replace('_', ' ')} on {self.clips:,} clips (95% interval {low:.1%} to "
            f"{high:.1%}; always naming the commonest class scores {self.majority_baseline[self.score]:.1%})"
        )


def assess(scores: np.ndarray, labels: np.ndarray, groups: np.ndarray, score: Score) -> Assessment:
    predicted = scores.argmax(1)
    metrics, baseline = measure(scores, labels), majority_baseline(labels)
    if not metrics:
        raise RunError("The model gives scores that are NaN for some recordings. Check its components on silence.")
    interval = score_interval(predicted == labels, labels, groups, score)
    group_count = len(np.unique(groups))
    by_group = ENOUGH_GROUPS <= group_count < len(labels)
    on_these = score_interval(predicted == labels, labels, np.arange(len(labels)), score) if by_group else interval
    return Assessment(
        accuracy=metrics["accuracy"],
        balanced_accuracy=metrics["balanced_accuracy"],
        score=score,
        interval=interval,
        clips=len(labels),
        resampled_groups=group_count if by_group else None,
        majority_baseline=baseline,
        better_than_chance=interval[0] > baseline[score],
        better_on_these_groups=on_these[0] > baseline[score],
        confusion=confusion_matrix(labels, predicted, scores.shape[1]).tolist(),
    )
