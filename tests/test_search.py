"""What a study tries, and in what order."""

from collections import Counter

import pytest

import wavesweep
from helpers import assert_one_finished_run_per_trial, command, run_inline, save_study, tiny_study
from wavesweep.core.errors import InputError, RunError
from wavesweep.study.definition import define
from wavesweep.study.locate import open_document
from wavesweep.study.problem import Problem
from wavesweep.study.proposals import Proposer

RATE = "training.learning_rate"


def test_cells_get_equal_trials_from_the_same_list(tones, tmp_path):
    classifier = {"hidden": {"grid": [4, 8, 16]}, "layers": {"choice": [[1, 2], [3]]}}
    summary = run_inline(tiny_study(tones, classifier=classifier, search={"trials": 8}), tmp_path)

    tried = [
        [(t.params[RATE], t.params["classifier.layers"], t.seed) for t in summary.trials if t.cell == cell]
        for cell in range(3)
    ]
    assert tried[0] == tried[1] == tried[2]
    assert len({rate for rate, _, _ in tried[0]}) == 3
    assert {tuple(layers) for _, layers, _ in tried[0]} == {(1, 2), (3,)}


def test_the_optimiser_moves_towards_what_scores_well(tones):
    candidates = {name: {"training": {"shift": {"uniform": [0, 0.5]}}} for name in ("poor", "good", "fair")}
    definition = define(open_document(tiny_study(tones, candidates={"choice": candidates}), None, None))
    proposer, trials = Proposer(definition.space, Problem.load(definition), seed=0), []

    for number in range(60):
        trial = proposer.propose(number, 0, 0, trials)
        score = 0.5 + 0.4 * (trial.params["candidate"] == "good") - abs(trial.params["training.shift"] - 0.4)
        trials.append(
            trial.model_copy(update={"status": "complete", "has_model": True, "metrics": {"accuracy": score}})
        )

    assert {trial.params["candidate"] for trial in trials[:3]} == set(candidates)
    assert sum(trial.metrics["accuracy"] > 0.8 for trial in trials[30:]) > 15  # chance would give 4


def test_a_small_space_is_used_up_before_a_configuration_returns_with_a_new_seed(tones, tmp_path):
    study = tiny_study(tones, classifier={"hidden": {"int": [4, 11]}}, training={"learning_rate": 0.02, "epochs": 1})
    trials = run_inline(study | {"search": {"trials": 10}}, tmp_path).trials

    assert sorted(trial.params["classifier.hidden"] for trial in trials[:8]) == list(range(4, 12))
    assert len({trial.seed for trial in trials}) == 10


def test_a_study_repeats_exactly_and_more_trials_continue_it(hard_tones, tmp_path):
    def run(out, trials):
        summary = run_inline(tiny_study(hard_tones, search={"trials": trials}), tmp_path / out)
        return [trial.model_dump(exclude={"seconds", "step_seconds", "ended_at"}) for trial in summary.trials], summary

    whole, _ = run("whole", 10)
    _, first = run("extended", 4)
    extended, second = run("extended", 10)

    assert extended == whole
    assert second.trials[:4] == first.trials
    assert len({trial.params[RATE] for trial in second.trials}) == 10
    assert (first.test_reads, second.test_reads) == (1, 2)
    assert "has read its test data 2 times" in (tmp_path / "extended/tiny/report.html").read_text()
    assert_one_finished_run_per_trial(tmp_path / "extended", 10)


def test_a_trial_that_ran_on_ray_repeats_exactly_from_its_record(finished, tmp_path):
    trial = next(each for each in wavesweep.load_summary("curves", finished / "runs").trials[2:] if each.has_model)
    (tmp_path / "curves").mkdir()
    (tmp_path / "curves/summary.json").write_bytes((finished / "runs/curves/summary.json").read_bytes())

    repeat = wavesweep.train(finished / "curves.yaml", out=tmp_path, trial=trial.id)

    assert (repeat.trials[0].history, repeat.trials[0].metrics) == (trial.history, trial.metrics)
    assert repeat.best.test is None


def test_train_fits_one_configuration_and_refuses_a_search(tones, tmp_path):
    file = save_study(tmp_path, tiny_study(tones))
    with pytest.raises(InputError, match=r"this searches training\.learning_rate"):
        wavesweep.train(file, out=tmp_path)

    result = command("train", file, "--out", tmp_path, "--set", f"{RATE}=0.03", "--promote")

    assert "Version 1 of tiny is the champion" in result.stdout, result.stderr
    assert wavesweep.load_model("tiny", tmp_path).predict(tones / "low/s00_0.wav").label == "low"


@pytest.mark.long
def test_minutes_end_a_search_with_a_confirmed_winner_and_more_minutes_extend_it(tones, tmp_path):
    def run(minutes):
        search, confirm = {"trials": None, "minutes": minutes}, {"finalists": 1, "seeds": 1}
        return run_inline(tiny_study(tones, classifier={"pause": 0.1}, search=search, confirm=confirm), tmp_path)

    first = run(0.2)
    assert run(0.2).trials == first.trials
    second = run(0.35)

    assert 1 < len(first.trials) < len(second.trials) <= 0.35 * 60 / 0.4
    assert first.best.confirmed_seeds == second.best.confirmed_seeds == 1
    assert second.seconds > first.seconds


def test_a_trial_longer_than_the_study_is_cut_short_and_says_so(tones, tmp_path):
    study = tiny_study(tones, classifier={"pause": 0.1}, training={"epochs": 5000}, search={"minutes": 0.02})
    summary = run_inline(study, tmp_path)

    assert [trial.status for trial in summary.trials] == ["pruned"]
    assert "Time ran out" in (tmp_path / "tiny/report.html").read_text()


def test_a_configuration_over_a_limit_never_trains(tones, tmp_path):
    classifier = {"hidden": {"grid": [8, 10**9]}, "diary": str(tmp_path / "diary")}
    search = {"trials": 2, "limits": {"parameters": 1000}}
    summary = run_inline(tiny_study(tones, classifier=classifier, search=search), tmp_path)

    assert [(trial.status, trial.epochs) for trial in summary.trials] == [("complete", 4), ("pruned", 0)]
    assert "over the limit of 1,000" in summary.trials[1].reason
    assert {line.split()[0] for line in (tmp_path / "diary").read_text().splitlines()} == {"8"}
    with pytest.raises(InputError, match=r"search.limits: no configuration .* parameters is"):
        wavesweep.check_study(tiny_study(tones, search={"limits": {"parameters": 10}}))


def test_a_latency_that_nothing_meets_leaves_no_winner_until_it_is_loosened(tones, tmp_path):
    with pytest.raises(RunError, match="no winner"):
        run_inline(tiny_study(tones, search={"limits": {"latency_ms": 1e-6}}), tmp_path)
    assert not (tmp_path / "tiny/best").exists()

    summary = run_inline(tiny_study(tones, search={"limits": {"latency_ms": 1e6}}), tmp_path)

    assert {trial.metrics["latency_ms"] for trial in summary.trials} == {summary.best.costs["latency_ms"]}
    assert len(summary.trials) == 3


def test_a_pair_that_cannot_work_is_left_out_with_its_reason(tones, tmp_path):
    def study(order):
        encoder, classifier = {"kind": "curve", "order": order}, {"kind": "squeezenet", "width": 0.1}
        return tiny_study(tones, encoder=encoder, classifier=classifier, training={"epochs": 1})

    with pytest.raises(InputError, match=r"squeezenet needs .* order 5"):
        wavesweep.check_study(study(4))
    summary = run_inline(study({"int": [2, 5]}), tmp_path)

    assert Counter((trial.status, trial.params["encoder.order"]) for trial in summary.trials) == {("complete", 5): 3}
    assert "A curve needs order 5" in (tmp_path / "tiny/report.html").read_text()


def test_a_hopeless_trial_is_stopped_but_never_against_another_cell(tones, tmp_path):
    def statuses(form, trials):
        training = {"epochs": 12, "learning_rate": {form: [0.03, 0.02, 1e-9]}, "shift": {"uniform": [0, 0.1]}}
        summary = run_inline(tiny_study(tones, training=training, search={"trials": trials}), tmp_path / form)
        return {trial.status for trial in summary.trials if trial.params[RATE] == 1e-9}

    assert "pruned" in statuses("choice", 6)
    assert statuses("grid", 6) == {"complete"}


def test_a_choice_of_families_starts_with_the_cheapest(tones, tmp_path):
    candidates = {f"h{hidden}": {"classifier": {"kind": "tiny", "hidden": hidden}} for hidden in (512, 4, 64)}
    summary = run_inline(tiny_study(tones, candidates={"choice": candidates}, search={"trials": 6}), tmp_path)
    assert [trial.params["classifier.hidden"] for trial in summary.trials] == [4, 4, 64, 64, 512, 512]


@pytest.mark.long
def test_the_last_round_starts_its_longest_trials_first(tones, tmp_path):
    sizes = {"hidden": {"grid": [2, 3, 4, 5, 500]}, "diary": str(tmp_path / "diary"), "pause": 0.2}
    wavesweep.run_study(tiny_study(tones, classifier=sizes, search={"trials": 5, "workers": 2}), out=tmp_path)
    started = list(dict.fromkeys(line.split()[0] for line in (tmp_path / "diary").read_text().splitlines()))
    assert "500" in started[:4] and started[-1] == "4"
