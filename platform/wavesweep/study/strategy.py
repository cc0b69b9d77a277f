"""What the ways of searching share: lanes of trials, and the time that must be left for what follows the search."""

import math
from collections.abc import Callable, Iterator, Sequence

from wavesweep.evaluation.trial import Params, Trial
from wavesweep.study.budget import Budget
from wavesweep.study.definition import Definition
from wavesweep.study.selection import Selection


class Strategy:
    def __init__(
        self,
        definition: Definition,
        selection: Selection,
        budget: Budget,
        starts: Sequence[Params],
        slots: Callable[[], int],
    ) -> None:
        """`slots` gives the number of jobs that may run at once."""
        self.definition, self.selection, self.budget = definition, selection, budget
        self.problem, self.record, self.starts, self.slots = selection.problem, selection.record, starts, slots
        self.lanes: dict[tuple[int, int], list[Trial]] = {
            (test_fold, cell): [] for cell in range(len(definition.space.cells)) for test_fold in selection.test_folds
        }
        """The trials of each test fold and grid cell."""
        for trial in self.record.trials:
            self.lanes[trial.test_fold, trial.cell].append(trial)

    def trials(self) -> Iterator[Trial | None]:
        """New ones, each in the record already. None means that nothing can start until a running one ends."""
        raise NotImplementedError

    def stop_reason(self, trial: Trial) -> str | None:
        """Why a running trial is not worth finishing."""
        return None

    def enter(self, trial: Trial) -> Trial:
        self.record.add(trial)
        self.lanes[trial.test_fold, trial.cell].append(trial)
        return trial

    def waves(self, jobs: int) -> int:
        return math.ceil(jobs / self.slots())

    def refit_seconds(self, trial_seconds: float) -> float:
        """On the clock, for all the refits of winners whose trials take this long."""
        settings, partition = self.problem.data_settings, self.problem.partitions[0]
        is_tested = bool(settings.folds) and (self.selection.confirm.test or not settings.test_folds)
        refits = len(self.selection.test_folds) * is_tested + bool(settings.test_folds)
        recordings = len(self.problem.dataset) if settings.test_folds else len(partition.non_test)
        return self.waves(refits) * trial_seconds * recordings / sum(len(fold.train) for fold in partition.folds)
