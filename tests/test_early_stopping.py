"""Early stopping, replayed on learning curves that `benchmarks/learning_curves.yaml` recorded from real speech."""

import json
import random
import statistics

import pytest

from helpers import ROOT
from wavesweep.evaluation.trial import Trial
from wavesweep.study.early_stopping import stop_reason
from wavesweep.study.ranking import Goal

RECORDED = json.loads((ROOT / "tests/data/learning_curves.json").read_text())
GOAL = Goal("accuracy", ["accuracy"], {}, None)
ORDERS = 200


def ours(trial, earlier):
    return stop_reason(trial, earlier, GOAL) is not None


def median_rule(trial, earlier):
    epoch = len(trial.history) - 1
    others = [other.history[epoch]["accuracy"] for other in earlier if len(other.history) > epoch]
    return len(others) >= 2 and trial.history[epoch]["accuracy"] < statistics.median(others)


def replay(curves, should_stop):
    """The best score among the trials that finish, and the share of epochs that are trained."""
    trials = []
    for number, curve in enumerate(curves):
        scores = curve["accuracy"]
        trial = Trial(id=number, seed=0, params={"training.epochs": len(scores), "training.warmup": curve["warmup"]})
        for score in scores:
            trial.history.append({"accuracy": score})
            if len(trial.history) < len(scores) and should_stop(trial, trials):
                trial.status = "pruned"
                break
        else:
            trial.status, trial.has_model, trial.metrics = "complete", True, {"accuracy": max(scores)}
        trials.append(trial)
    trained = sum(len(trial.history) for trial in trials) / sum(len(curve["accuracy"]) for curve in curves)
    return max(trial.metrics.get("accuracy", 0) for trial in trials), trained


def in_random_orders(curves, should_stop):
    """How often the best trial is lost, and the mean share of epochs that are trained."""
    best, shuffler = max(max(curve["accuracy"]) for curve in curves), random.Random(0)
    found, trained = zip(
        *(replay(shuffler.sample(curves, len(curves)), should_stop) for _ in range(ORDERS)), strict=True
    )
    return statistics.fmean(score < best for score in found), statistics.fmean(trained)


@pytest.mark.parametrize("family", RECORDED)
def test_the_best_trial_survives_in_every_order_and_epochs_are_saved(family):
    lost, trained = in_random_orders(RECORDED[family], ours)
    assert lost == 0
    assert trained < 0.95


@pytest.mark.parametrize("family", RECORDED)
@pytest.mark.parametrize(("warmup", "slow_epochs"), [(0.2, 1), (0.7, 8)], ids=["unlucky first epoch", "long warm-up"])
def test_a_slow_start_loses_the_best_trial_to_the_median_rule_but_not_to_ours(family, warmup, slow_epochs):
    *others, best = sorted(RECORDED[family], key=lambda curve: max(curve["accuracy"]))
    slowed = {"warmup": warmup, "accuracy": [0.125] * slow_epochs + best["accuracy"][slow_epochs:]}

    assert in_random_orders([*others, slowed], median_rule)[0] > 0.5
    assert in_random_orders([*others, slowed], ours)[0] == 0


def test_a_cheaper_trial_is_kept_for_the_pareto_front():
    def trial(number, score, parameters, epochs):
        params, metrics = {"training.epochs": 10, "training.warmup": 0.2}, {"accuracy": score, "parameters": parameters}
        status = "complete" if epochs == 10 else "running"
        history = [{"accuracy": score}] * epochs
        return Trial(id=number, seed=0, params=params, metrics=metrics, history=history, status=status, has_model=True)

    goal, done = Goal("accuracy", ["accuracy", "parameters"], {}, None), [trial(0, 0.9, 100, 10), trial(1, 0.8, 90, 10)]
    assert stop_reason(trial(2, 0.3, 10, 6), done, goal) is None
    assert "behind trial 0" in stop_reason(trial(2, 0.3, 200, 6), done, goal)
