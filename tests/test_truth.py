"""What a study says about its winner."""

import itertools
import json
import statistics
from types import SimpleNamespace

import numpy as np
import pytest

import wavesweep
from helpers import command, mlflow_runs, read_csv, run_inline, save_study, tiny_study, write_tones
from wavesweep.core.errors import InputError
from wavesweep.core.spreadsheet import unguard
from wavesweep.study.selection import Selection

CONFIRM = {"finalists": 3, "seeds": 3}


def origin(bundle):
    return json.loads((bundle / "model.json").read_text())["origin"]


def test_the_winner_has_the_best_mean_over_new_seeds_and_ships_its_first(hard_tones, tmp_path):
    summary = run_inline(tiny_study(hard_tones, search={"trials": 6}, confirm=CONFIRM), tmp_path)
    winner = next(each for each in summary.finalists if each.trial == summary.best.trial)

    assert {each.trial for each in summary.finalists} == set(summary.ranking[:3])
    assert len(summary.trials) == 6
    assert summary.best.validation["accuracy"] == pytest.approx(statistics.fmean(winner.scores))
    assert summary.best.validation["accuracy"] == max(each.validation["accuracy"] for each in summary.finalists)
    assert len(set(winner.seeds) - {trial.seed for trial in summary.trials}) == 3
    assert origin(tmp_path / "tiny/best")["seed"] == winner.seeds[0]
    assert any(each.tied_with_winner for each in summary.finalists)
    assert "cannot be told apart" in (tmp_path / "tiny/report.html").read_text()


def test_a_clearly_worse_finalist_is_told_apart(tones, tmp_path):
    training = {"learning_rate": {"grid": [1e-9, 0.03]}}
    study = tiny_study(tones, training=training, search={"trials": 2}, confirm={"finalists": 2, "seeds": 5})
    loser = run_inline(study, tmp_path).finalists[1]
    assert (loser.trial, loser.tied_with_winner) == (0, False)


def test_shuffled_labels_are_called_no_better_than_chance(tmp_path):
    files = sorted(write_tones(tmp_path / "clips", speakers=30).rglob("*.wav"))
    labels = np.random.default_rng(0).permutation([file.parent.name for file in files])
    (tmp_path / "clips.csv").write_text("path,label\n" + "".join(map("{},{}\n".format, files, labels, strict=False)))

    summary = run_inline(tiny_study(tmp_path / "clips.csv", search={"trials": 12}, confirm=CONFIRM), tmp_path / "runs")

    assert max(trial.metrics["accuracy"] for trial in summary.trials) > 1 / 3  # the search did get lucky
    report = (tmp_path / "runs/tiny/report.html").read_text()
    assert "The winner is no better than chance" in report


def test_test_data_stays_unread_until_asked_for_and_is_then_read_once(tones, tmp_path):
    unread = run_inline(tiny_study(tones, confirm={"test": False}), tmp_path)
    assert (unread.best.test, unread.test_reads) == (None, 0)
    assert {row["split"] for row in read_csv(tmp_path / "tiny/predictions.csv")} == {"validation"}

    run_inline(tiny_study(tones), tmp_path)
    read = run_inline(tiny_study(tones, search={"minutes": 60, "workers": 1}), tmp_path)

    assert (read.trials, read.best.trial, read.test_reads) == (unread.trials, unread.best.trial, 1)
    assert read.best.test.better_than_chance


def test_other_test_recordings_change_nothing_but_the_test_score(tmp_path):
    def run(name, test_pitch):
        for seed, split in enumerate(["train", "validation"]):
            write_tones(tmp_path / name / split, speakers=6, seed=seed, noise=1)
        write_tones(tmp_path / name / "test", dict.fromkeys(["low", "mid", "high"], test_pitch), speakers=3, seed=2)
        summary = run_inline(
            tiny_study(tmp_path / name, confirm={"finalists": 2, "seeds": 1}), tmp_path / f"{name}-runs"
        )
        weights = (tmp_path / f"{name}-runs/tiny/best/classifier.safetensors").read_bytes()
        return [trial.history for trial in summary.trials], summary.best.validation, weights

    assert run("first", 300) == run("second", 1500)
    assert (
        "The given split has 6 speakers on more than one side" in (tmp_path / "first-runs/tiny/report.html").read_text()
    )


def test_imbalanced_data_is_judged_by_balanced_accuracy(tmp_path):
    write_tones(tmp_path / "clips", {"common": 300}, takes=4)
    write_tones(tmp_path / "clips", {"rare": 900}, takes=1)
    summary = run_inline(tiny_study(tmp_path / "clips"), tmp_path)

    assert summary.objectives == ["balanced_accuracy"] == [summary.best.test.score]
    assert summary.best.test.majority_baseline == {"accuracy": 0.8, "balanced_accuracy": 0.5}


def test_folds_score_every_non_test_clip_and_the_winner_is_refitted(tones, tmp_path):
    summary = run_inline(tiny_study(tones, data={"folds": 3}, confirm={"finalists": 1, "seeds": 1}), tmp_path)

    splits = read_csv(tmp_path / "tiny/splits.csv")
    scored = [row["path"] for row in read_csv(tmp_path / "tiny/predictions.csv") if row["split"] == "validation"]
    assert sorted(scored) == [row["path"] for row in splits if row["split"] != "test"]
    assert len({(row["group"], row["fold"]) for row in splits}) == 12
    (refit,) = (tmp_path / "tiny/reruns").glob("*-non-test/classifier.safetensors")
    assert refit.read_bytes() == (tmp_path / "tiny/best/classifier.safetensors").read_bytes()
    assert summary.best.test.clips == 72 - len(scored)


@pytest.mark.parametrize("folds", [None, 2])
def test_test_folds_select_anew_for_each_fold_and_test_every_clip_once(tones, tmp_path, folds):
    data, confirm = {"test_folds": 3, "folds": folds}, {"finalists": 1, "seeds": 2, "cells": True}
    summary = run_inline(tiny_study(tones, data=data, search={"trials": 2}, confirm=confirm), tmp_path)

    tested = [row["path"] for row in read_csv(tmp_path / "tiny/predictions.csv") if row["split"] == "test"]
    assert sorted(trial.test_fold for trial in summary.trials) == [0, 0, 1, 1, 2, 2]
    assert [each.test_fold for each in summary.finalists] == [0, 1, 2]
    assert len(tested) == len(set(tested)) == summary.best.test.clips == 72
    assert summary.cells[0].test.values[0] == summary.best.test.accuracy
    with pytest.raises(InputError, match="trained or chosen on every one"):
        wavesweep.evaluate(tmp_path / "tiny/best", tones)


def test_the_cell_that_won_most_folds_is_shipped_whatever_one_fold_scored():
    scores = [(0, 0.8), (1, 0.99), (0, 0.85)]
    winners = [
        SimpleNamespace(trial=SimpleNamespace(cell=cell, metrics={}), validation={"accuracy": score})
        for cell, score in scores
    ]
    goal = SimpleNamespace(merits=lambda metrics: metrics["accuracy"])
    selection = SimpleNamespace(test_folds=range(3), standings=lambda fold: [winners[fold]], goal=goal)
    assert Selection.winner(selection) is winners[2]


def test_train_size_gives_a_learning_curve_and_the_winner_has_the_most_data(hard_tones, tmp_path):
    summary = run_inline(tiny_study(hard_tones, data={"train_size": {"grid": [6, 90, 24]}}), tmp_path)

    assert [trial.params["data.train_size"] for trial in summary.trials] == [6, 90, 24]
    assert summary.best.params["data.train_size"] == 90
    assert len({trial.metrics["loss"] for trial in summary.trials}) == 3
    assert "Score against training size" in (tmp_path / "tiny/report.html").read_text()
    with pytest.raises(InputError, match="5000 is not possible"):
        wavesweep.check_study(tiny_study(hard_tones, data={"train_size": 5000}))


@pytest.mark.parametrize("objectives", [["accuracy", "parameters"], ["parameters", "accuracy", "latency_ms"]])
def test_the_first_objective_picks_from_the_pareto_front(hard_tones, tmp_path, objectives):
    search = {"trials": 9, "objectives": objectives}
    summary = run_inline(tiny_study(hard_tones, classifier={"hidden": {"log": [1, 64]}}, search=search), tmp_path)

    signs = [1 if name == "accuracy" else -1 for name in objectives]
    points = {t.id: np.multiply([t.metrics[name] for name in objectives], signs) for t in summary.trials if t.has_model}
    beaten = {a for a, b in itertools.permutations(points, 2) if min(gap := points[b] - points[a]) >= 0 and gap.any()}
    assert set(summary.pareto) == set(points) - beaten
    assert summary.best.trial in summary.pareto
    assert points[summary.best.trial][0] == max(point[0] for point in points.values())


def test_cells_make_a_papers_table(finished):
    summary = wavesweep.load_summary("curves", finished / "runs")
    rows = read_csv(finished / "runs/curves/cells.csv")

    assert [row["encoder.curve"] for row in rows] == ["z", "hilbert"]
    for row, cell in zip(rows, summary.cells, strict=True):
        assert float(row["test_mean"]) == statistics.fmean(cell.test.values)
        assert len(cell.test.values) == len(cell.validation.values) == 2
        assert summary.trials[cell.trials[0]].params["encoder.curve"] == row["encoder.curve"]


def test_with_no_seeds_cells_score_the_searchs_own_models(hard_tones, tmp_path):
    sections = {"classifier": {"hidden": {"grid": [2, 16]}}, "confirm": {"finalists": 1, "seeds": 0, "cells": True}}
    summary = run_inline(tiny_study(hard_tones, **sections), tmp_path)

    (cell,) = (each for each in summary.cells if each.trials == [summary.best.trial])
    assert (cell.test.values, cell.test_interval) == ([summary.best.test.accuracy], summary.best.test.interval)
    assert all(each.test for each in summary.cells)
    assert not list((tmp_path / "tiny").glob("reruns/*"))


def test_recorded_predictions_evaluate_and_the_bundle_agree(finished):
    best, bundle = wavesweep.load_summary("curves", finished / "runs").best, finished / "runs/curves/best"
    rows = [row for row in read_csv(finished / "runs/curves/predictions.csv") if row["split"] == "test"]
    model = wavesweep.load_model(bundle)

    evaluation = json.loads(command("evaluate", bundle, "--data", finished / "data", "--json").stdout)

    for row in rows:
        scores = model.predict(finished / "data" / unguard(row["path"])).scores
        assert scores == pytest.approx({label: float(row[f"score_{label}"]) for label in scores}, abs=1e-5)
    assert statistics.fmean(row["label"] == row["predicted"] for row in rows) == pytest.approx(best.test.accuracy)
    assert (evaluation["accuracy"], evaluation["clips"]) == (best.test.accuracy, len(rows))
    assert wavesweep.evaluate(model, finished / "data", clips="all").seen_scored == 72 - len(rows)


@pytest.mark.long
def test_the_demo_is_called_synthetic_wherever_its_scores_show(tmp_path):
    fixed = {"encoder": {"kind": "curve", "order": 3}, "classifier": {"kind": "res8", "width": 0.1}}
    file = save_study(tmp_path, {"name": "tiny", "data": {"source": "demo"}, "training": {"epochs": 1}} | fixed)

    assert "synthetic" in command("train", file, "--out", tmp_path).stdout
    assert "synthetic" in (tmp_path / "tiny/report.html").read_text()
    assert wavesweep.load_summary("tiny", tmp_path).data.synthetic
    assert wavesweep.evaluate(tmp_path / "tiny/best", "demo").synthetic
    assert all("synthetic" in run.data.tags["mlflow.note.content"] for run in mlflow_runs(tmp_path))
