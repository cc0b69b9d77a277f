"""Which settings mattered, by Optuna's PED-ANOVA."""

import warnings

import optuna
from optuna.distributions import BaseDistribution

from wavesweep.evaluation.metrics import Score
from wavesweep.evaluation.trial import CANDIDATE, Trial
from wavesweep.study.distributions import distribution, label
from wavesweep.study.space import Dimension, Options, Space

ENOUGH_TRIALS = 6
TOP_SHARE = 0.3  # Optuna's default of a tenth is one trial in a small study


def importance(space: Space, trials: list[Trial], score: Score) -> dict[str, float]:
    """Shares that sum to one, over the settings that all candidates search alike. Empty for too few trials."""
    shared: dict[str, Dimension] = {
        path: setting
        for path, setting in space.candidates[0].settings.items()
        if isinstance(setting, Dimension) and all(each.settings.get(path) == setting for each in space.candidates)
    }
    if len(space.candidates) > 1:
        shared[CANDIDATE] = Options("choice", [each.name for each in space.candidates])
    scored = [trial for trial in trials if score in trial.metrics]
    # PED-ANOVA would credit a setting that every trial happens to share.
    varied = [path for path in shared if len({label(trial.params[path]) for trial in scored}) > 1]
    distributions: dict[str, BaseDistribution] = {path: distribution(shared[path]) for path in varied}
    if len(scored) < ENOUGH_TRIALS or not distributions or len({trial.metrics[score] for trial in scored}) < 2:
        return {}
    study = optuna.create_study(direction="maximize")
    for trial in scored:
        params = {
            path: label(trial.params[path]) if isinstance(shared[path], Options) else trial.params[path]
            for path in distributions
        }
        study.add_trial(
            optuna.trial.create_trial(params=params, distributions=distributions, value=trial.metrics[score])
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns of being experimental, and of ties
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=TOP_SHARE)
        return optuna.importance.get_param_importances(study, evaluator=evaluator)
