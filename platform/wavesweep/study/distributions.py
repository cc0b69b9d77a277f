"""A space and its trials in Optuna's terms."""

import json

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from wavesweep.evaluation.metrics import MORE_IS_BETTER
from wavesweep.evaluation.trial import CANDIDATE, Trial
from wavesweep.study.space import Candidate, Cell, Dimension, Options

optuna.logging.set_verbosity(optuna.logging.ERROR)


def directions(objectives: list[str]) -> list[StudyDirection]:
    return [StudyDirection.MAXIMIZE if each in MORE_IS_BETTER else StudyDirection.MINIMIZE for each in objectives]


def optuna_name(candidate: Candidate, path: str) -> str:
    # One name cannot have two sets of choices.
    return path if candidate.name is None else f"{candidate.name}/{path}"


def label(value: object) -> str:
    """Optuna's choices must be scalars, and ours may be lists."""
    return json.dumps(value, sort_keys=True)


def distribution(dimension: Dimension) -> BaseDistribution:
    if isinstance(dimension, Options):
        return CategoricalDistribution([label(value) for value in dimension.values])
    if dimension.whole:
        return IntDistribution(int(dimension.low), int(dimension.high), log=dimension.form == "log")
    return FloatDistribution(dimension.low, dimension.high, log=dimension.form == "log")


def as_optuna(
    trial: Trial, cell: Cell, state: TrialState, values: list[float] | None = None, violation: float | None = None
) -> FrozenTrial:
    """With the settings that the optimiser chose; a cell's own are not its business."""
    candidate = next(each for each in cell.candidates if each.name == trial.params.get(CANDIDATE))
    chosen = {optuna_name(candidate, path): (trial.params[path], each) for path, each in candidate.free.items()}
    if len(cell.candidates) > 1:
        chosen[CANDIDATE] = candidate.name, Options("choice", [each.name for each in cell.candidates])
    return optuna.trial.create_trial(
        state=state,
        values=values,
        params={name: label(value) if isinstance(each, Options) else value for name, (value, each) in chosen.items()},
        distributions={name: distribution(each) for name, (_, each) in chosen.items()},
        constraints=None if violation is None else {"limits": violation},
    )
