"""Tells the terminal and MLflow what the coordinator is doing."""

from rich.progress import Progress, TaskID

from wavesweep.core.console import say
from wavesweep.evaluation.metrics import Score
from wavesweep.evaluation.trial import EPOCHS, Trial
from wavesweep.report.wording import describe_params, named_settings
from wavesweep.study.job import Job
from wavesweep.tracking.mirror import Mirror


class Watcher:
    def __init__(self, bars: Progress, mirror: Mirror, score: Score, searched: list[str], total: int | None) -> None:
        self.bars, self.mirror, self.score, self.searched = bars, mirror, score, searched
        self._overall = bars.add_task("trials", total=total)
        self._tasks: dict[str, TaskID] = {}

    def resumed(self, trials: list[Trial]) -> None:
        finished = sum(trial.status != "running" for trial in trials)
        self.bars.update(self._overall, completed=finished)
        if trials:
            say(f"Continuing from {finished} finished trials.")

    def started(self, job: Job) -> None:
        total = job.trial.best_epoch if job.refit else job.trial.params[EPOCHS]
        self._tasks[job.key] = self.bars.add_task(self._name(job), total=total)

    def advanced(self, job: Job) -> None:
        """MLflow first hears of a trial here, so that its slow import does not hold up the first step."""
        latest = job.trial.history[-1].get(self.score)
        shown = self._name(job) if latest is None else f"{self._name(job)}: {latest:.1%}"
        self.bars.update(self._tasks[job.key], completed=job.trial.epochs, description=shown)
        self._mirror(job)

    def retrying(self, job: Job, cause: str) -> None:
        self.bars.remove_task(self._tasks.pop(job.key))
        say(f"{self._name(job)} is tried again, as its worker died: {cause}")

    def finished(self, job: Job) -> None:
        trial = job.trial
        if job.key in self._tasks:
            self.bars.remove_task(self._tasks.pop(job.key))
        self.bars.advance(self._overall, job.is_search)
        scored = f"{trial.metrics[self.score]:.1%} " if self.score in trial.metrics else ""
        outcome = f"failed: {trial.error}" if trial.error else trial.reason or f"{scored}in {trial.seconds:.1f} s"
        outcome += f", round {trial.round + 1}" * bool(trial.round)
        settings = describe_params(trial.params, named_settings(self.searched)) if job.is_search else ""
        say(f"{self._name(job)}: {outcome}  {settings}".rstrip())
        self._mirror(job)

    def remeasured(self, trial: Trial) -> None:
        self.mirror.update(trial)

    def be_quiet(self) -> None:
        """Returns once this process has no other work under way."""
        self.mirror.wait()

    def _mirror(self, job: Job) -> None:
        if job.is_search:
            self.mirror.update(job.trial)

    def _name(self, job: Job) -> str:
        if job.is_search:
            return f"Trial {job.trial.id}"
        return f"Refit of trial {job.trial.id}" if job.refit else f"Trial {job.trial.id} with a new seed"
