"""Which encoder suits the data, by how much, and at what cost."""

import math
import statistics
from collections.abc import Callable, Sequence

import numpy as np

from wavesweep.core.model import Model
from wavesweep.evaluation.costs import latency_ms
from wavesweep.evaluation.intervals import Difference, paired_difference
from wavesweep.evaluation.judge import Evidence
from wavesweep.evaluation.summary import EncoderResult
from wavesweep.evaluation.trial import ENCODER, TRAIN_SIZE, Trial
from wavesweep.study.job import Job
from wavesweep.study.ranking import LATENCY, not_left_behind
from wavesweep.study.selection import Selection, search_job


class Contest:
    """Of the search's own trials, on validation data. With test folds, their validation data is pooled."""

    def __init__(
        self, selection: Selection, evidence_of: Callable[[Job], Evidence], model_of: Callable[[Job], Model]
    ) -> None:
        self.problem, self.goal = selection.problem, selection.goal
        self.evidence_of, self.model_of = evidence_of, model_of
        self.winner, self.test_folds = selection.winner().trial, selection.test_folds
        self.entrants: dict[str, list[Trial]] = {self.winner.params[ENCODER]: []}
        largest = [trial for trial in selection.record.trials if trial.params.get(TRAIN_SIZE) == self.goal.train_size]
        for trial in self.goal.usable(largest):
            self.entrants.setdefault(trial.params[ENCODER], []).append(trial)

    def results(self) -> list[EncoderResult]:
        """The winner's encoder first. Empty where there is only one."""
        if len(self.entrants) < 2:
            return []
        first, *others = map(self._result, self.entrants)
        return [first, *sorted(others, key=lambda each: -each.score)]

    def _result(self, kind: str) -> EncoderResult:
        bests = [best for fold in self.test_folds if (best := self._best(kind, fold))]
        is_winner = kind == self.winner.params[ENCODER]
        shown = self.winner if is_winner else self.goal.best_first(bests)[0]
        return EncoderResult(
            kind=kind,
            trial=shown.id,
            score=statistics.fmean(best.metrics[self.goal.score] for best in bests),
            latency_ms=shown.metrics.get(LATENCY) or latency_ms(self.model_of(search_job(shown))),
            behind_winner=None if is_winner else self._gap(bests),
        )

    def _best(self, kind: str, test_fold: int, last_round: float = math.inf) -> Trial | None:
        own = [trial for trial in self.entrants[kind] if trial.test_fold == test_fold and trial.round <= last_round]
        return next(iter(self.goal.best_first(not_left_behind(own))), None)

    def _gap(self, bests: list[Trial]) -> Difference | None:
        """One that a race dropped is set against the same round, or it would trail just for its shorter training."""
        dataset, leader = self.problem.dataset, self.winner.params[ENCODER]
        pairs = [(self._best(leader, t.test_fold, t.round if t.share < 1 else math.inf), t) for t in bests]
        if not (met := [(ahead, behind) for ahead, behind in pairs if ahead]):
            return None
        recordings = np.concatenate([self.problem.partitions[trial.test_fold].validation for _, trial in met])
        labels = dataset.labels[recordings]
        first, second = (self._answers(side) == labels for side in zip(*met, strict=True))
        return paired_difference(first[None], second[None], labels, dataset.groups[recordings], self.goal.score)

    def _answers(self, trials: Sequence[Trial]) -> np.ndarray:
        return np.concatenate([self.evidence_of(search_job(trial)).scores.argmax(1) for trial in trials])
