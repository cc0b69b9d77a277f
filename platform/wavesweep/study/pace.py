"""How much training fits into a number of seconds."""

from collections.abc import Sequence
from typing import NamedTuple

from wavesweep.evaluation.costs import activations, macs
from wavesweep.evaluation.trial import CANDIDATE, EPOCHS, PASSES, TRAIN_SIZE, Params, Trial, all_passes
from wavesweep.study.problem import Problem

# A window's share of a step on one core, until a trial of its candidate has been timed.
SECONDS_A_WINDOW = 1.5e-4
SECONDS_FOR_EACH = {macs: 5e-11, activations: 8e-9}
LEAST_PASSES = 0.01
LEAST_STEPPING_SHARE = 0.25
SECONDS_AN_EPOCH = 20
FEWEST_EPOCHS, MOST_EPOCHS = 3, 50


class Effort(NamedTuple):
    settings: Params
    """Epochs and passes."""
    share: float
    """Of the training that the study file asks for."""
    seconds: float


class Pace:
    def __init__(self, problem: Problem, trials: Sequence[Trial]) -> None:
        """`trials` may grow."""
        self.problem, self.trials = problem, trials

    def within(self, seconds: float, params: Params, most_share: float, steps_alone: bool) -> Effort:
        """Epochs are made few and long, since each ends with a validation.

        `steps_alone` leaves a trial's start and end out of `seconds`. That is fairer, since what a first trial imports
        or computes for all would count against it, and less punctual.
        """
        fixed, a_pass = self._timing(params)
        if params[EPOCHS] == 1:
            return Effort({}, 1.0, fixed + a_pass * params[PASSES])
        stepping = seconds if steps_alone else max(seconds - fixed, LEAST_STEPPING_SHARE * seconds)
        whole = all_passes(params)
        passes = min(max(stepping / a_pass, LEAST_PASSES), most_share * whole)
        spaced = min(max(round(passes * a_pass / SECONDS_AN_EPOCH), FEWEST_EPOCHS), MOST_EPOCHS)
        epochs = max(1, min(spaced, int(passes)))
        settings = {EPOCHS: epochs, PASSES: float(f"{passes / epochs:.3g}")}
        return Effort(settings, passes / whole, fixed + a_pass * passes)

    def seconds(self, trial: Trial) -> float:
        """What it took, or should take."""
        if trial.status != "running":
            return trial.seconds
        fixed, a_pass = self._timing(trial.params)
        return fixed + a_pass * all_passes(trial.params)

    def _timing(self, params: Params) -> tuple[float, float]:
        """The seconds outside steps, and those of a pass."""
        name = params.get(CANDIDATE)
        timed = [trial for trial in self.trials if trial.has_model and trial.params.get(CANDIDATE) == name]
        if not timed:
            return 0.0, self._guess(params)
        longest = max(timed, key=lambda trial: trial.step_seconds)
        a_pass = max(longest.step_seconds, 1e-3) / (longest.epochs * longest.params[PASSES])
        fixed = min(trial.seconds - trial.step_seconds for trial in timed)  # a worker's first trial also imports
        return fixed, a_pass * self._guess(params) / self._guess(longest.params)

    def _guess(self, params: Params) -> float:
        dataset, folds = self.problem.dataset, self.problem.partitions[0].folds
        recordings = sum(params.get(TRAIN_SIZE) or len(fold.train) for fold in folds)
        a_window = SECONDS_A_WINDOW + sum(
            cost * self.problem.count(each, params) for each, cost in SECONDS_FOR_EACH.items()
        )
        return recordings * float(dataset.window_counts.mean()) * a_window
