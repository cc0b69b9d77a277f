"""What a study measures on validation data, and the thresholds that it chooses there."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from wavesweep.core.decision import Decision, DecisionSettings
from wavesweep.data.dataset import Dataset
from wavesweep.evaluation.calibration import answer_threshold
from wavesweep.evaluation.false_alarms import Heard
from wavesweep.evaluation.metrics import RANKING_MERITS, SCORES, Metrics, Score, measure
from wavesweep.evaluation.screening import by_patient, ranking_merits, threshold_for


class Evidence(NamedTuple):
    """What a model made of held-out recordings."""

    scores: np.ndarray
    heard: Heard | None = None
    """Where there are negatives."""

    def pack(self) -> bytes:
        return safetensors.numpy.save({"scores": self.scores} | (self.heard._asdict() if self.heard else {}))

    @classmethod
    def unpack(cls, content: bytes) -> Evidence:
        stored = safetensors.numpy.load(content)
        return cls(stored.pop("scores"), Heard(**stored) if stored else None)


@dataclass(frozen=True)
class Judge:
    score: Score
    objectives: list[str] = field(default_factory=list)
    positive: int | None = None
    settings: DecisionSettings = field(default_factory=DecisionSettings)

    @property
    def lead(self) -> str:
        """Picks each trial's best epoch: the first objective that every epoch measures."""
        return next((each for each in self.objectives if each in (*SCORES, *RANKING_MERITS)), self.score)

    def measure(self, scores: np.ndarray, labels: np.ndarray) -> Metrics:
        metrics = measure(scores, labels)
        if metrics and self.positive is not None:
            merits = ranking_merits(scores[:, self.positive], labels == self.positive, self.settings.sensitivity)
            # Unless it is an objective, the sensitivity may change within a study.
            metrics |= {name: each for name, each in merits.items() if name != "specificity" or name in self.objectives}
        return metrics

    def decide(self, dataset: Dataset, recordings: np.ndarray, evidence: Evidence) -> Decision:
        asked, scores, labels = self.settings, evidence.scores, dataset.labels[recordings]
        chosen: dict[str, object] = {}
        if evidence.heard:
            chosen["event_threshold"] = evidence.heard.threshold(asked.false_alarms_per_hour)
        if self.positive is None:
            chosen["threshold"] = answer_threshold(scores, labels, dataset.classes, self.score, asked.wrong_answers)
            return Decision.model_validate({"asked": asked} | chosen)
        chosen["threshold"] = threshold_for(scores[labels == self.positive, self.positive], asked.sensitivity)
        if patients := by_patient(scores, labels, dataset.speakers[recordings], asked.patient_pooling, self.positive):
            pooled, own, _ = patients
            chosen["patient_threshold"] = threshold_for(pooled[own == self.positive, self.positive], asked.sensitivity)
        return Decision.model_validate({"asked": asked, "positive": dataset.classes[self.positive]} | chosen)
