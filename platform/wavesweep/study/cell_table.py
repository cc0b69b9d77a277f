"""A paper's table: each grid cell's best configuration over the seeds, on validation and on test data."""

import statistics
from collections.abc import Callable, Sequence

import numpy as np

from wavesweep.evaluation.intervals import Difference, paired_difference, score_interval
from wavesweep.evaluation.metrics import measure
from wavesweep.evaluation.summary import CellResult, Spread
from wavesweep.evaluation.trial import TRAIN_SIZE, Params
from wavesweep.study.job import Job
from wavesweep.study.selection import Selection


class CellTable:
    def __init__(self, selection: Selection, scores_on_test: Callable[[Job], np.ndarray]) -> None:
        self.selection, self.score, self.scores_on_test = selection, selection.goal.score, scores_on_test
        dataset, test = selection.problem.dataset, np.concatenate([each.test for each in selection.problem.partitions])
        self.labels, self.groups = dataset.labels[test], dataset.groups[test]

    def rows(self, grid: list[Params]) -> list[CellResult]:
        by_cell = self.selection.cell_entries()
        results = []
        firsts: dict[int | None, list[np.ndarray]] = {}
        for number, cell in enumerate(grid if self.selection.confirm.cells else []):
            entries = by_cell.get(number, [])
            # One run from each test fold makes one seed's result.
            is_whole = not self.selection.seeds or all(entry.confirmed for entry in entries)
            seeds = list(zip(*(entry.runs for entry in entries), strict=True)) if is_whole else []
            validation = [statistics.fmean(run.trial.metrics[self.score] for run in runs) for runs in seeds]
            tested = [self._pooled_test_scores(runs) for runs in seeds if self.selection.confirm.test]
            test = [measure(scores, self.labels).get(self.score) for scores in tested]
            first = firsts.setdefault(cell.get(TRAIN_SIZE), tested)
            results.append(
                CellResult(
                    cell=cell,
                    trials=[entry.trial.id for entry in entries],
                    validation=Spread.of(validation),
                    test=Spread.of([value for value in test if value is not None]),
                    test_interval=self._test_interval(tested) if tested else None,
                    first_ahead_by=self._test_gap(first, tested) if first and tested and first is not tested else None,
                )
            )
        return results

    def _test_interval(self, scores_by_seed: list[np.ndarray]) -> tuple[float, float]:
        correct = np.mean([scores.argmax(1) == self.labels for scores in scores_by_seed], 0)
        return score_interval(correct, self.labels, self.groups, self.score)

    def _test_gap(self, first: list[np.ndarray], second: list[np.ndarray]) -> Difference:
        seeds = min(len(first), len(second))
        ahead, behind = (np.argmax(each[:seeds], 2) == self.labels for each in (first, second))
        return paired_difference(ahead, behind, self.labels, self.groups, self.score)

    def _pooled_test_scores(self, runs: Sequence[Job]) -> np.ndarray:
        return np.concatenate([self.scores_on_test(run) for run in runs])
