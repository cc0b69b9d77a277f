"""The usual search: every trial trains as the study file says, and grid cells take turns."""

import statistics
from collections.abc import Iterator

from wavesweep.evaluation.trial import TRAIN_SIZE, Trial
from wavesweep.study.early_stopping import stop_reason
from wavesweep.study.proposals import Proposer
from wavesweep.study.strategy import Strategy

TIME_MARGIN = 1.15
TRIALS_TIMED = 20
MOST_SORTED = 64


class Tuning(Strategy):
    def trials(self) -> Iterator[Trial]:
        proposer = Proposer(self.definition.space, self.problem, self.definition.file.search.seed, self.starts)
        out_of_time = False
        for turn in range(self.definition.trials_per_cell):
            if out_of_time:
                return
            # In the last turn the longest go first, or one of them would end alone with the other cores idle.
            is_last = turn + 1 == self.definition.trials_per_cell and not self.budget.is_timed and self.slots() > 1
            held: list[Trial] = []
            for (test_fold, cell), lane in self.lanes.items():
                if len(lane) > turn:
                    continue
                if not self._has_time_for(lane, test_fold, cell):
                    out_of_time = True
                    continue
                trial = self.enter(proposer.propose(len(self.record.trials), cell, test_fold, lane))
                is_queued = trial.status == "running" and len(self.record.trials) > self.slots()
                if is_queued and is_last and len(self.lanes) <= MOST_SORTED:
                    held.append(trial)
                else:
                    yield trial
            if len(held) > 1:
                held.sort(key=lambda each: -self.problem.work(each.params))
            yield from held

    def stop_reason(self, trial: Trial) -> str | None:
        is_asked = self.definition.file.search.early_stopping
        return stop_reason(trial, self.lanes[trial.test_fold, trial.cell], self.problem.goal) if is_asked else None

    def _has_time_for(self, lane: list[Trial], test_fold: int, cell: int) -> bool:
        if not self.budget.is_timed:
            return True
        size, slots = self.problem.goal.train_size, self.slots()
        if self.definition.space.cells[cell].values.get(TRAIN_SIZE, size) == size and not any(
            trial.status == "running" or trial.has_model
            for trial in self.record.trials
            if trial.test_fold == test_fold and trial.params.get(TRAIN_SIZE) == size
        ):
            return not lane or self.budget.allows(0)  # however short the time, there has to be a winner
        timed = [trial.seconds for trial in (lane or self.record.trials)[-TRIALS_TIMED:] if trial.has_model]
        later = [seconds for job, seconds in self.selection.confirmations() if job.key not in self.record.reruns]
        reserved = sum(later) / slots + max(later, default=0) * (slots > 1) / 2
        reserved += self.refit_seconds(max(timed, default=0))
        return self.budget.allows(TIME_MARGIN * statistics.fmean(timed or [0]), TIME_MARGIN * reserved)
