"""From finished trials to a winner: finalists, their reruns over new seeds, and the models that face the test."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wavesweep.core.seeds import derive_seed
from wavesweep.evaluation.metrics import COSTS, Metrics
from wavesweep.evaluation.trial import EPOCHS, TRAIN_SIZE, Trial
from wavesweep.study.definition import Definition
from wavesweep.study.distributions import label
from wavesweep.study.job import Job, Refit
from wavesweep.study.problem import Problem
from wavesweep.study.ranking import LATENCY, not_left_behind
from wavesweep.study.record import Record


def search_job(trial: Trial) -> Job:
    return Job(f"trials/{trial.id}", trial)


def _again(trial: Trial, seed: int) -> Trial:
    return Trial(**trial.model_dump(include={"id", "params", "cell", "test_fold"}), seed=seed)


@dataclass(frozen=True)
class Entry:
    """A configuration in the final, with the finished runs that it is judged by."""

    trial: Trial
    runs: list[Job]
    confirmed: bool
    """Otherwise its only run is the search's own."""
    error: str | None = None

    @property
    def validation(self) -> Metrics:
        shared = [name for name in self.runs[0].trial.metrics if all(name in run.trial.metrics for run in self.runs)]
        names = [name for name in shared if name not in COSTS]
        return {name: statistics.fmean(run.trial.metrics[name] for run in self.runs) for name in names}


class Selection:
    """Worked out from the record each time, so that a restart makes the same choices."""

    def __init__(self, definition: Definition, problem: Problem, record: Record) -> None:
        self.problem, self.record, self.goal = problem, record, problem.goal
        self.confirm, self.cell_count = definition.file.confirm, len(definition.space.cells)
        self.seeds = [derive_seed(definition.file.search.seed, "confirm", n) for n in range(self.confirm.seeds)]
        self.test_folds = range(len(problem.partitions))

    def finalists(self, test_fold: int) -> list[Trial]:
        distinct: dict[str, Trial] = {}
        own = [trial for trial in self.record.trials if trial.test_fold == test_fold]
        eligible = self.goal.usable(trial for trial in own if trial.params.get(TRAIN_SIZE) == self.goal.train_size)
        for trial in self.goal.contenders(not_left_behind(eligible)):
            distinct.setdefault(label(trial.params), trial)
            if len(distinct) >= self.confirm.finalists:
                break
        return list(distinct.values())

    def cell_bests(self) -> dict[int, list[Trial]]:
        """For a paper's table: each cell's best trial in every test fold. A cell that lacks one is left out."""
        lanes: dict[tuple[int, int], list[Trial]] = {}
        for trial in self.record.trials if self.confirm.cells else []:
            lanes.setdefault((trial.cell, trial.test_fold), []).append(trial)
        ranked = {
            cell: [self.goal.best_first(self.goal.usable(lanes.get((cell, fold), []))) for fold in self.test_folds]
            for cell in range(self.cell_count)
        }
        return {cell: [lane[0] for lane in by_fold] for cell, by_fold in ranked.items() if all(by_fold)}

    def confirmations(self) -> list[tuple[Job, float]]:
        """With the seconds that each should take. Seed by seed, so that a lack of time costs seeds, not finalists."""
        finalists = [trial for fold in self.test_folds for trial in self.finalists(fold) if self.confirm.finalists]
        trials = {trial.id: trial for trials in (finalists, *self.cell_bests().values()) for trial in trials}
        return [(self._rerun(trial, seed), _full_seconds(trial)) for seed in self.seeds for trial in trials.values()]

    def entries(self, trials: Sequence[Trial], retrained: bool = True) -> list[Entry]:
        """Judged on the seeds that they all finished. One that failed on a seed is not to be relied on."""
        errors = {
            trial.id: rerun.error
            for trial in trials
            for seed in self.seeds
            if (rerun := self.record.reruns.get(self._rerun(trial, seed).key)) and rerun.error and retrained
        }
        sound = [trial for trial in trials if trial.id not in errors]
        seeds = [seed for seed in self.seeds if retrained and all(self.finished(self._rerun(t, seed)) for t in sound)]
        return [
            Entry(trial, [run for seed in seeds if (run := self.finished(self._rerun(trial, seed)))], confirmed=True)
            if seeds and trial.id not in errors
            else Entry(trial, [search_job(trial)], confirmed=False, error=errors.get(trial.id))
            for trial in trials
        ]

    def standings(self, test_fold: int) -> list[Entry]:
        """The winner first."""
        entries = self.entries(self.finalists(test_fold), retrained=self.confirm.finalists > 0)
        return sorted(
            entries,
            key=lambda entry: (not entry.error, self.goal.merits(entry.trial.metrics | entry.validation)),
            reverse=True,
        )

    def cell_entries(self) -> dict[int, list[Entry]]:
        return {cell: self.entries(trials) for cell, trials in self.cell_bests().items()}

    def tested(self, run: Job) -> Job:
        """The job whose model faces the test for a run. Cross-validation leaves no single model, so it is refitted."""
        return self._refit_within_limits(run, "non-test") if self.problem.data_settings.folds else run

    def winner(self) -> Entry:
        """With test folds, the best winner in the grid cell that won most folds. One fold's top score may be luck."""
        winners = [self.standings(fold)[0] for fold in self.test_folds]
        wins = Counter(entry.trial.cell for entry in winners)
        return max(
            winners, key=lambda each: (wins[each.trial.cell], self.goal.merits(each.trial.metrics | each.validation))
        )

    def shipped(self) -> Job:
        """The job whose model becomes `best/`: the first seed's, never the luckiest."""
        run = self.winner().runs[0]
        return self._refit_within_limits(run, "all") if self.problem.data_settings.test_folds else self.tested(run)

    def has_winner(self) -> bool:
        return all(self.finalists(fold) for fold in self.test_folds)

    def final_jobs(self) -> list[Job]:
        """Every job whose model the conclusion needs."""
        runs = [self.standings(fold)[0].runs[0] for fold in self.test_folds]
        runs += [run for entries in self.cell_entries().values() for entry in entries for run in entry.runs]
        return [self.shipped(), *(self.tested(run) for run in runs if self.confirm.test)]

    def finished(self, job: Job) -> Job | None:
        rerun = self.record.reruns.get(job.key)
        return replace(job, trial=rerun) if rerun and rerun.status == "complete" else None

    def _rerun(self, trial: Trial, seed: int) -> Job:
        return Job(f"reruns/{trial.id}-{seed}", _again(trial, seed))

    def _refit_within_limits(self, run: Job, recordings: Refit) -> Job:
        """More data gives an SVM more support vectors. Where that breaks a limit, the run's own model stands."""
        done = self.finished(refit := self._refit(run, recordings))
        sizes = {cost: value for cost, value in done.trial.metrics.items() if cost != LATENCY} if done else {}
        return run if self.goal.broken_limit(sizes) else refit

    def _refit(self, run: Job, recordings: Refit) -> Job:
        trial = _again(run.trial, run.trial.seed)
        # With nothing held out, these cannot be chosen again.
        trial.best_epoch, trial.chosen, trial.temperature = (
            run.trial.best_epoch,
            run.trial.chosen,
            run.trial.temperature,
        )
        return Job(f"reruns/{trial.id}-{trial.seed}-{recordings}", trial, refit=recordings)


def _full_seconds(trial: Trial) -> float:
    return trial.seconds * (1 if trial.status == "complete" else trial.params[EPOCHS] / trial.epochs)
