"""What a study wants, and so which trials are better than which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wavesweep.evaluation.metrics import Metrics, Score, merit
from wavesweep.evaluation.trial import TRAIN_SIZE, Trial

LATENCY, MACS = "latency_ms", "macs"


def not_left_behind(trials: Sequence[Trial]) -> list[Trial]:
    """In a race, those of the latest round and those that are fully trained. Otherwise all."""
    latest = max((trial.round for trial in trials), default=0)
    return [trial for trial in trials if trial.share == 1 or trial.round == latest]


@dataclass(frozen=True)
class Goal:
    score: Score
    """The accuracy that is reported with an interval."""
    objectives: list[str]
    limits: dict[str, float]
    train_size: int | None
    """The winner's."""

    def needs(self, cost: str) -> bool:
        return cost in self.objectives or cost in self.limits

    def broken_limit(self, metrics: Metrics) -> str | None:
        for cost, bound in self.limits.items():
            if metrics.get(cost, 0) > bound:
                return f"{cost} is {metrics[cost]:,}, over the limit of {bound:,.12g}."
        return None

    def merits(self, metrics: Metrics) -> tuple[float, ...]:
        """Sorts worst first. Small validation sets saturate, so the loss breaks ties."""
        names = (*self.objectives, self.score, "loss")
        return tuple(merit(metrics, name) if name in metrics else -np.inf for name in names)

    def best_first(self, trials: Iterable[Trial]) -> list[Trial]:
        return sorted(trials, key=lambda trial: (self.merits(trial.metrics), -trial.id), reverse=True)

    def usable(self, trials: Iterable[Trial]) -> list[Trial]:
        """Those with a model within the limits. One that time cut short counts only where none is complete."""
        within = [trial for trial in trials if trial.has_model and not self.broken_limit(trial.metrics)]
        return [trial for trial in within if trial.status == "complete"] or within

    def contenders(self, trials: Iterable[Trial]) -> list[Trial]:
        """Those that may win, best first."""
        ranked = self.best_first(self.usable(t for t in trials if t.params.get(TRAIN_SIZE) == self.train_size))
        return self.pareto_front(ranked) if len(self.objectives) > 1 else ranked

    def pareto_front(self, ranked: Sequence[Trial]) -> list[Trial]:
        """`ranked` is best first, so a trial can be dominated only by one before it."""
        front: list[Trial] = []
        points = np.empty((0, len(self.objectives)))
        for trial in ranked:
            point = np.array(self.merits(trial.metrics)[: len(self.objectives)])
            if not ((points >= point).all(1) & (points > point).any(1)).any():
                front.append(trial)
                points = np.vstack([points, point])
        return front
