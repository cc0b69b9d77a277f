"""One training run as a worker sees it: a step is an epoch, and its files are found by its key."""

import errno
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from wavesweep.bundle.store import save_bundle
from wavesweep.core.errors import describe
from wavesweep.core.folder import Folder
from wavesweep.data.splits import Fold
from wavesweep.evaluation.costs import latency_ms, sizes
from wavesweep.evaluation.kernels import KernelView
from wavesweep.evaluation.metrics import Metrics
from wavesweep.evaluation.scoring import Feed
from wavesweep.evaluation.trial import Trial
from wavesweep.study.problem import Problem, section_of
from wavesweep.study.ranking import LATENCY
from wavesweep.training.fit import Fit
from wavesweep.training.hardware import use_hardware
from wavesweep.training.settings import TrainingSettings

CHECKPOINT_FILE = "checkpoint.safetensors"
VALIDATION_FILE = "validation.safetensors"
TRAINING_PER_CHECKPOINT = 20  # times as long as writing one took
OUT_OF_TIME = "Stopped early: the study's time ran out."

Refit = Literal["non-test", "all"]


@dataclass(frozen=True)
class Job:
    key: str
    """Its folder, relative to the study's."""
    trial: Trial
    refit: Refit | None = None
    """Train on these recordings with none held out, and stop at `trial.best_epoch`."""
    deadline: float | None = None
    """On the wall clock."""

    @property
    def is_search(self) -> bool:
        return self.key.startswith("trials/")


@dataclass(frozen=True)
class Progress:
    """What a step tells the driver."""

    first_epoch: int
    rows: list[Metrics]
    """The history from `first_epoch` on. After a restart, the first step sends all of it."""
    fields: dict[str, object]
    """Of the Trial, to be set. A `status` ends the job."""
    disk_error: str | None = None


class Worker:
    """Kept from job to job, with its imports, its mapped audio and what it has measured of that."""

    def __init__(self, problem: Problem, study_folder: Folder, threads: int, gpu: bool) -> None:
        self.problem, self.study_folder, self.threads = problem, study_folder, threads
        self.feed = Feed(problem.dataset, use_hardware(threads, gpu))
        for plugin in problem.plugins:
            plugin.run()

    def begin(self, job: Job) -> None:
        self.job, self.folder = job, self.study_folder / job.key
        self._fit: Fit | None = None
        self._reported = 0
        self._next_checkpoint = 0.0

    def step(self) -> Progress:
        try:
            fields = self._advance()
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
                return Progress(self._reported, [], {}, os.strerror(error.errno))  # no fault of the trial's
            fields = {"status": "failed", "error": describe(error)}
        first, rows = self._reported, []
        if self._fit:
            rows, self._reported = self._fit.history[first:], len(self._fit.history)
            fields |= {"epochs": self._reported, "seconds": round(self._fit.seconds, 3)}
            fields |= {"best_epoch": self._fit.best_epoch, "precision": self._fit.learners[0].precision}
        if "status" in fields:
            self._fit = None  # frees its memory while the worker waits
        return Progress(first, rows, fields | {"device": self.feed.device.type, "threads": self.threads})

    def _advance(self) -> dict[str, object]:
        start, trial = time.monotonic(), self.job.trial
        fit = self._fit = self._fit or self._start()
        fit.run_epoch()
        fit.seconds += time.monotonic() - start
        if fit.is_done or (self.job.refit and len(fit.history) >= trial.best_epoch):
            return {"status": "complete"} | self._finish(fit)
        if self.job.deadline and time.time() + fit.seconds / len(fit.history) > self.job.deadline:
            return {"status": "pruned", "reason": OUT_OF_TIME} | self._finish(fit)
        if (before := time.monotonic()) >= self._next_checkpoint:
            self.folder.write(CHECKPOINT_FILE, fit.checkpoint())
            self._next_checkpoint = before + TRAINING_PER_CHECKPOINT * (time.monotonic() - before)
        return {}

    def _start(self) -> Fit:
        problem, trial = self.problem, self.job.trial
        settings = TrainingSettings.parse(section_of(trial.params, "training"))
        folds = problem.limited(training_folds(problem, trial.test_fold, self.job.refit), trial.params)
        spec = problem.spec(trial.params | trial.chosen)
        fit = Fit(spec, settings, self.feed, folds, trial.seed, problem.goal.score)
        if self.folder.exists(CHECKPOINT_FILE):
            with suppress(SafetensorError):  # a power cut can leave it empty, and then the job starts over
                fit.restore(self.folder.read(CHECKPOINT_FILE))
        return fit

    def _finish(self, fit: Fit) -> dict[str, object]:
        metrics, scores = fit.finish()
        fields: dict[str, object] = {"chosen": {f"classifier.{name}": value for name, value in fit.chosen.items()}}
        if view := KernelView.of(fit.learners[0].model, self.feed, fit.folds[0].validation):
            view.save(self.folder)
            metrics |= view.metrics
            fields["collapse"] = view.collapse
        model = fit.learners[0].model.cpu()
        metrics |= sizes(model)
        if self.problem.goal.needs_latency:
            # Enough to guide the search. The driver measures again once nothing else is running.
            metrics[LATENCY] = latency_ms(model, time.thread_time)
        self.folder.write(VALIDATION_FILE, safetensors.numpy.save({"scores": scores}))
        save_bundle(self.folder, model, self.problem.plugins, {"trial": self.job.trial.id, "seed": self.job.trial.seed})
        return fields | {"metrics": metrics, "has_model": True}


def training_folds(problem: Problem, test_fold: int, refit: Refit | None) -> list[Fold]:
    partition = problem.partitions[test_fold]
    if refit is None:
        return partition.folds
    recordings = partition.non_test if refit == "non-test" else np.arange(len(problem.dataset))
    return [Fold(recordings, recordings[:0])]


def validation_scores(folder: Folder) -> np.ndarray:
    return safetensors.numpy.load(folder.read(VALIDATION_FILE))["scores"]
