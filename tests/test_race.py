"""The race on a simulated clock: the real coordinator and record, with jobs that only take time and give a score."""

import heapq
import itertools
from collections import Counter
from contextlib import closing
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

import wavesweep
from helpers import tiny_study
from wavesweep.core.folder import Folder
from wavesweep.evaluation.judge import Evidence
from wavesweep.evaluation.trial import Trial, all_passes
from wavesweep.study import budget
from wavesweep.study.contest import Contest
from wavesweep.study.coordinator import Coordinator
from wavesweep.study.definition import define
from wavesweep.study.job import Progress
from wavesweep.study.locate import open_document
from wavesweep.study.pace import Pace
from wavesweep.study.preflight import preflight
from wavesweep.study.problem import Problem
from wavesweep.study.record import Record

# The score that each would reach, and the seconds of a pass. The last needs no training.
FIELD = {
    "good": (0.9, 2),
    "poor": (0.5, 1),
    "best": (0.95, 3),
    "fair": (0.8, 1),
    "slow": (0.7, 9),
    "instant": (0.85, 2),
}


def race(source, minutes=15, **sections):
    candidates = {name: {"training": {"epochs": 1 if name == "instant" else 400}} for name in FIELD}
    search = {"strategy": "race", "minutes": minutes, "trials": None} | sections.pop("search", {})
    confirm = {"finalists": 2, "seeds": 3}
    return tiny_study(source, candidates={"choice": candidates}, search=search, confirm=confirm, **sections)


def simulate(study, out, slots=2, speed=1.0, killed_at=None):
    """Gives the coordinator, the share of the slots' time that was used, and the seconds at the end."""
    clock, busy, ending, order = SimpleNamespace(now=0.0), 0.0, [], itertools.count()
    checked = preflight(define(open_document(study, None, None)), Folder.local(out))
    definition, problem, folder = checked.definition, checked.problem, Folder.local(out) / "tiny"
    time = SimpleNamespace(monotonic=lambda: clock.now, time=lambda: clock.now)
    with (
        mock.patch.object(budget, "time", time),
        mock.patch.object(Pace, "_guess", lambda _, params: 1.3 * FIELD[params["candidate"]][1] / speed),
        closing(Record(folder, "uid", definition.space, problem.goal.objectives)) as record,
    ):
        allowed = budget.Budget(record, definition.trials_per_cell, definition.file.search.minutes, 0.0)
        allotment = SimpleNamespace(slots=slots, is_cluster=False)
        coordinator = Coordinator(definition, problem, folder, record, allowed, mock.Mock(), allotment)
        while clock.now < (killed_at or float("inf")):
            while job := coordinator.next_job():
                seconds = all_passes(job.trial.params) * FIELD[job.trial.params["candidate"]][1] / speed
                trained = sum(len(each.train) for each in problem.training_folds(job.trial.test_fold, job.refit))
                seconds *= trained / sum(len(each.train) for each in problem.partitions[0].folds)
                heapq.heappush(ending, (clock.now + seconds, next(order), job, seconds))
            if not ending:
                break
            clock.now, _, job, seconds = heapq.heappop(ending)
            params, busy = job.trial.params, busy + seconds
            shortfall = 0 if params["candidate"] == "instant" else 1 / (3 + all_passes(params))
            score = FIELD[params["candidate"]][0] * (1 - shortfall) - params["training.learning_rate"] / 100
            fields = {"status": "complete", "has_model": True, "metrics": {"accuracy": score, "loss": 1 - score}}
            fields |= {"seconds": seconds, "step_seconds": seconds, "epochs": params["training.epochs"]}
            coordinator.report(job.key, Progress(0, [], fields))
        allowed.save()
        return coordinator, busy / slots / clock.now if clock.now else 0, allowed.elapsed


@pytest.mark.parametrize(
    ("slots", "speed", "minutes", "data"),
    [
        (1, 1, 15, {}),
        (2, 1, 15, {}),
        (2, 20, 5, {}),
        (16, 1, 15, {}),
        (2, 1, 15, {"folds": 3}),
        (2, 3, 15, {"folds": 3, "test_folds": 3}),
    ],
)
def test_every_candidate_is_tried_and_the_best_is_confirmed_on_time(slots, speed, minutes, data, tones, tmp_path):
    coordinator, used, seconds = simulate(race(tones, minutes, data=data), tmp_path, slots, speed)

    trials, selection = coordinator.record.trials, coordinator.selection
    assert 0.7 * 60 * minutes < seconds <= 60 * minutes
    assert used > (0.75 if slots <= 2 else 0.3)
    for fold in selection.test_folds:
        assert [t.params["candidate"] for t in trials if (t.test_fold, t.round) == (fold, 0)] == list(FIELD)
        winner = selection.standings(fold)[0]
        assert (winner.trial.params["candidate"], winner.confirmed) == ("best", True)
    assert all(selection.finished(job) for job in selection.final_jobs())
    spent = Counter()
    for trial in trials:
        spent[trial.params["candidate"]] += trial.seconds
    assert spent["best"] > 5 * spent["poor"]


def test_more_minutes_train_the_winner_longer_also_when_they_are_added_later(tones, tmp_path):
    def passes(minutes, folder):
        winner = simulate(race(tones, minutes), tmp_path / folder)[0].selection.winner()
        assert winner.confirmed
        return all_passes(winner.trial.params)

    short = passes(10, "added")

    assert passes(20, "at once") > 1.7 * short
    assert passes(11, "added") == short
    assert passes(30, "added") > 1.7 * short


@pytest.mark.parametrize("killed_at", [30, 200, 450])
def test_a_race_goes_on_where_it_was_stopped(killed_at, tones, tmp_path):
    before = simulate(race(tones), tmp_path, killed_at=killed_at)[0].record.trials

    coordinator, _, seconds = simulate(race(tones), tmp_path)

    trials = coordinator.record.trials
    assert [trial.params for trial in trials[: len(before)]] == [trial.params for trial in before]
    assert [trial.round for trial in trials].count(0) == len(FIELD)
    assert {trial.status for trial in trials} == {"complete"}
    assert coordinator.selection.winner().trial.params["candidate"] == "best"
    assert seconds <= 1.1 * 900


def test_one_that_needs_no_training_takes_no_place_and_wins_where_time_is_too_short_for_the_others(tones, tmp_path):
    coordinator = simulate(race(tones, 1), tmp_path)[0]

    finals = [trial.params["candidate"] for trial in coordinator.record.trials if trial.round == 2 and trial.share < 1]
    assert len(finals) == 2
    assert coordinator.selection.winner().trial.params["candidate"] == "instant"


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"search": {"minutes": None}}, "Give search.minutes"),
        ({"classifier": {"hidden": {"grid": [4, 8]}}}, "Use choice"),
        ({"training": {"passes": {"int": [1, 3]}}}, "chooses epochs and passes itself"),
    ],
)
def test_what_a_race_cannot_do_is_refused(sections, message, tones):
    with pytest.raises(wavesweep.InputError, match=message):
        wavesweep.check_study(race(tones, **sections))


def test_candidates_with_nothing_to_tune_still_get_every_round(tones, tmp_path):
    coordinator = simulate(race(tones, training={"learning_rate": 0.01}), tmp_path)[0]

    assert (coordinator.selection.winner().trial.round, coordinator.selection.winner().confirmed) == (2, True)


def test_an_encoder_that_led_early_is_compared_in_the_round_that_it_lost(tones):
    problem = Problem.load(define(open_document(tiny_study(tones), None, None)))
    labels = problem.dataset.labels[problem.partitions[0].validation]
    mistakes = {("steady", 0): 6, ("early", 0): 1, ("steady", 1): 2, ("early", 1): 3, ("steady", 2): 0}
    trials = [
        Trial(
            id=number, params={"encoder.kind": kind}, seed=0, round=round_, share=0.5, status="complete", has_model=True
        )
        for number, (kind, round_) in enumerate(mistakes)
    ]
    for trial, count in zip(trials, mistakes.values(), strict=True):
        trial.metrics = {"accuracy": 1 - count / len(labels), "latency_ms": 1.0}

    def evidence(job):
        is_wrong = np.arange(len(labels)) < list(mistakes.values())[job.trial.id]
        return Evidence(np.eye(3)[(labels + is_wrong) % 3])

    selection = mock.Mock(problem=problem, goal=problem.goal, test_folds=[0], record=mock.Mock(trials=trials))
    selection.winner().trial = trials[-1]

    steady, early = Contest(selection, evidence, None).results()

    assert (steady.trial, early.trial) == (4, 3)
    assert early.behind_winner.mean == pytest.approx(1 / len(labels))
