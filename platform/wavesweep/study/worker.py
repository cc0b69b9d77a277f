"""Trains one job after another. A step is an epoch."""

import time
from contextlib import suppress

from safetensors import SafetensorError

from wavesweep.bundle.store import bundle_files
from wavesweep.core.errors import describe
from wavesweep.core.folder import Files
from wavesweep.evaluation.costs import latency_ms, macs, sizes
from wavesweep.evaluation.kernels import KernelView
from wavesweep.evaluation.scoring import Feed
from wavesweep.study.job import CHECKPOINT_FILE, VALIDATION_FILE, Job, Progress
from wavesweep.study.problem import Problem, section_of
from wavesweep.study.ranking import LATENCY, MACS
from wavesweep.study.resources import Share
from wavesweep.training.fit import Fit
from wavesweep.training.hardware import use_hardware
from wavesweep.training.settings import TrainingSettings

TRAINING_PER_CHECKPOINT = 40  # times as long as packing one took
OUT_OF_TIME = "Stopped early: the study's time ran out."


class Worker:
    """Kept from job to job, with its imports, its mapped audio and what it has measured of that."""

    def __init__(self, problem: Problem, share: Share) -> None:
        self.problem, self.threads = problem, share.threads
        self.feed = Feed(problem.dataset, use_hardware(share.threads, share.gpus > 0))
        for plugin in problem.plugins:
            plugin.run()

    def begin(self, job: Job) -> None:
        self.job = job
        self._fit: Fit | None = None
        self._reported = 0
        self._next_checkpoint = 0.0

    def step(self) -> Progress:
        try:
            fields, files = self._advance()
        except Exception as error:
            fields, files = {"status": "failed", "error": describe(error)}, {}
        first, rows = self._reported, []
        if self._fit:
            rows, self._reported = self._fit.history[first:], len(self._fit.history)
            fields |= {"epochs": self._reported, "seconds": round(self._fit.seconds, 3)}
            fields["step_seconds"] = round(self._fit.step_seconds, 3)
            fields |= {"best_epoch": self._fit.best_epoch, "precision": self._fit.learners[0].precision}
        if "status" in fields:
            self._fit = None  # frees its memory while the worker waits
        return Progress(first, rows, fields | {"device": self.feed.device.type, "threads": self.threads}, files)

    def follow(self) -> None:
        """The part in a step of every rank but the first, which alone validates and decides."""
        self._fit = self._fit or self._start()
        self._fit.run_epoch(validate=False)

    def _advance(self) -> tuple[dict[str, object], Files]:
        start, trial = time.monotonic(), self.job.trial
        fit = self._fit = self._fit or self._start()
        fit.run_epoch()
        fit.seconds += time.monotonic() - start
        if fit.is_done or (self.job.refit and len(fit.history) >= trial.best_epoch):
            return self._finish(fit, {"status": "complete"})
        if self.job.deadline and time.time() + fit.seconds / len(fit.history) > self.job.deadline:
            return self._finish(fit, {"status": "pruned", "reason": OUT_OF_TIME})
        if (before := time.monotonic()) < self._next_checkpoint:
            return {}, {}
        checkpoint = fit.checkpoint()
        self._next_checkpoint = before + TRAINING_PER_CHECKPOINT * (time.monotonic() - before)
        return {}, {CHECKPOINT_FILE: checkpoint}

    def _start(self) -> Fit:
        problem, trial = self.problem, self.job.trial
        settings = TrainingSettings.parse(section_of(trial.params, "training"))
        folds = problem.limited(problem.training_folds(trial.test_fold, self.job.refit), trial.params)
        spec = problem.spec(trial.params | trial.chosen).model_copy(update={"temperature": trial.temperature})
        fit = Fit(spec, settings, self.feed, folds, trial.seed, problem.judge)
        if self.job.checkpoint:
            with suppress(SafetensorError):  # a power cut can leave it damaged, and then the job starts over
                fit.restore(self.job.checkpoint)
        return fit

    def _finish(self, fit: Fit, fields: dict[str, object]) -> tuple[dict[str, object], Files]:
        start = time.monotonic()
        metrics, evidence = fit.finish()
        files = {VALIDATION_FILE: evidence.pack()}
        fields["chosen"] = {f"classifier.{name}": value for name, value in fit.chosen.items()}
        if view := KernelView.of(fit.learners[0].model, self.feed, fit.folds[0].validation):
            files |= view.files
            metrics |= view.metrics
            fields["collapse"] = view.collapse
        model = fit.learners[0].model.cpu()
        fields["temperature"] = model.spec.temperature
        metrics |= sizes(model) | ({MACS: macs(model)} if self.problem.goal.needs(MACS) else {})
        if self.problem.goal.needs(LATENCY):
            # Enough to guide the search. The driver measures again once nothing else is running.
            metrics[LATENCY] = latency_ms(model, time.thread_time)
        files |= bundle_files(model, self.problem.plugins, {"trial": self.job.trial.id, "seed": self.job.trial.seed})
        fit.seconds += time.monotonic() - start
        return fields | {"metrics": metrics, "has_model": True}, files
