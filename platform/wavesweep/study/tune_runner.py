"""Run the coordinator's jobs with Ray Tune, on warm workers that are reused."""

import logging
import tempfile
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import ray
from ray import tune
from ray.tune.experiment import Trial as TuneTrial
from ray.tune.schedulers import FIFOScheduler, TrialScheduler
from ray.tune.search import Searcher

from wavesweep.cluster.embedded import embedded_ray, environment
from wavesweep.core.errors import describe
from wavesweep.study.coordinator import Coordinator
from wavesweep.study.job import Job
from wavesweep.study.resources import MOST_SLOTS, Allotment
from wavesweep.study.trainable import Parcel, TrainingWorker

# Our own record replaces Tune's snapshots and loggers, and the command handles Ctrl-C.
TUNE_SWITCHES = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000000",
    "TUNE_PRINT_ALL_TRIAL_ERRORS": "0",
    "RAY_AIR_NEW_OUTPUT": "0",
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
}
LOST_NODE = "its node was lost."


class _Abort(BaseException):
    """Carries an error out of Tune, which would wrap any Exception and then wait for its workers."""


class _Link:
    """What Tune's hooks share. Tune pickles them for snapshots that are never read, so it pickles as nothing."""

    def __init__(self, coordinator: Coordinator, first: Job, tick: Callable[[], None]) -> None:
        self.coordinator, self.tick = coordinator, tick
        self.waiting: Job | None = first
        self.keys: dict[str, str] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(None), ()

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            self.tick()
            return function(*arguments)
        except Exception as error:
            raise _Abort from error


class _JobSearcher(Searcher):
    def __init__(self, link: _Link) -> None:
        super().__init__()
        self.link = link

    def suggest(self, trial_id: str) -> Any:
        link = self.link
        job, link.waiting = link.waiting or link.call(link.coordinator.next_job), None
        if job is None:
            return Searcher.FINISHED if link.coordinator.done else None
        link.keys[trial_id] = job.key
        return {"job": Parcel(job)}

    def on_trial_complete(self, trial_id: str, result: dict | None = None, error: bool = False) -> None:
        """The scheduler has told the coordinator already."""

    def save(self, checkpoint_path: str) -> None:
        """The record holds all of the search's state."""


class _JobScheduler(FIFOScheduler):
    def __init__(self, link: _Link) -> None:
        super().__init__()
        self.link = link

    def choose_trial_to_run(self, tune_controller: Any) -> None:
        """Tune starts pending trials without being told, and FIFO would scan every trial at every step."""

    def on_trial_result(self, tune_controller: Any, trial: TuneTrial, result: dict) -> str:
        link = self.link
        if link.call(link.coordinator.report, link.keys[trial.trial_id], result["progress"].empty()):
            return TrialScheduler.CONTINUE
        del link.keys[trial.trial_id]
        trial.config["job"].empty()
        return TrialScheduler.STOP

    def on_trial_error(self, tune_controller: Any, trial: TuneTrial) -> None:
        cause, link = _cause(trial), self.link
        link.call(link.coordinator.worker_died, link.keys.pop(trial.trial_id), cause, cause == LOST_NODE)


def _cause(trial: TuneTrial) -> str:
    error = trial.get_pickled_error()
    if isinstance(error, ray.exceptions.OutOfMemoryError) or "low on memory" in str(error or trial.get_error()):
        return "the machine ran out of memory. Lower the batch size, the model's size or search.workers."
    if "its node" in str(error or trial.get_error()):
        return LOST_NODE
    if isinstance(error, ray.exceptions.RayTaskError):
        return describe(error.cause)
    return "it crashed or was killed, as happens when memory runs out or a node is lost."


def run_on_ray(coordinator: Coordinator, first: Job, allotment: Allotment, tick: Callable[[], None]) -> None:
    """`tick` is called several times a second, and ends the run by raising."""
    link = _Link(coordinator, first, tick)
    problem, share = coordinator.problem, allotment.share
    switches = TUNE_SWITCHES | {"TUNE_MAX_PENDING_TRIALS_PG": str(MOST_SLOTS)}  # the coordinator bounds them
    with ExitStack() as held, environment(switches), warnings.catch_warnings():
        if allotment.is_cluster:
            # Ray's object store takes the samples to each node once, and its workers map them there.
            problem = replace(problem, dataset=problem.dataset.carrying_samples())
            scratch = held.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        else:
            scratch = str(held.enter_context(embedded_ray(allotment.machines[0])))
        warnings.filterwarnings("ignore", module=r"ray\.")
        logging.getLogger("ray").setLevel(logging.CRITICAL)
        tick()
        trainable = tune.with_parameters(TrainingWorker, problem=Parcel(ray.put(problem)), share=share)
        # Ray Train reserves a team's resources itself.
        resources = {"cpu": share.cpus, "gpu": share.gpus} if share.workers == 1 else {"memory": 1.0}
        try:
            tune.Tuner(
                tune.with_resources(trainable, resources),
                tune_config=tune.TuneConfig(
                    search_alg=_JobSearcher(link),
                    scheduler=_JobScheduler(link),
                    num_samples=-1,
                    reuse_actors=True,
                    trial_dirname_creator=lambda trial: trial.trial_id,
                ),
                run_config=tune.RunConfig(
                    name="study",
                    storage_path=f"{scratch}/tune",
                    verbose=0,
                    checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                ),
            ).fit()
        except _Abort as abort:
            raise abort.__cause__ from None  # type: ignore[misc]
