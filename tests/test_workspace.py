"""A workspace through changes, mistakes and accidents."""

import json
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pytest

import wavesweep
from helpers import (
    COMPONENTS,
    assert_one_finished_run_per_trial,
    command,
    free_port,
    mlflow_runs,
    run_inline,
    save_study,
    tiny_study,
    write_tones,
)
from wavesweep.core.errors import InputError, RunError
from wavesweep.core.sqlite import sqlite_url
from wavesweep.core.workspace import open_workspace
from wavesweep.tracking.client import connect


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_other_data_sets_the_old_study_aside_whole_and_it_can_be_continued(tones, hard_tones, tmp_path, capsys):
    old = run_inline(tiny_study(tones), tmp_path)
    before = contents(tmp_path / "tiny")

    new = run_inline(tiny_study(hard_tones, search={"trials": 2}), tmp_path)

    assert f"the data changed from {tones} to {hard_tones}" in capsys.readouterr().err
    changed = {str(path) for path, content in contents(tmp_path / "tiny-1").items() if before.pop(path) != content}
    assert (changed, before) == ({"study.yaml"}, {})
    assert len(new.trials) == 2
    saved = tmp_path / "tiny-1/study.yaml"
    saved.write_text(saved.read_text().replace("trials: 3", "trials: 4"))
    assert run_inline(saved, tmp_path).trials[:3] == old.trials
    assert_one_finished_run_per_trial(tmp_path, 4, "tiny-1")
    assert_one_finished_run_per_trial(tmp_path, 2, "tiny")


def test_a_changed_space_changed_code_and_fresh_each_start_anew(tones, tmp_path, capsys):
    plugin = shutil.copy(COMPONENTS, tmp_path / "mine.py")
    study = tiny_study(tones, search={"trials": 1}, plugins=[str(plugin)])
    run_inline(study, tmp_path / "runs")
    study["training"]["epochs"] = 2
    run_inline(study, tmp_path / "runs")
    plugin.write_text(plugin.read_text().replace("ReLU", "Tanh"))
    run_inline(study, tmp_path / "runs")
    run_inline(study, tmp_path / "runs", fresh=True)

    said = capsys.readouterr().err
    assert "training.epochs changed from 4 to 2" in said and "the code in mine.py changed" in said
    assert [path.parent.name for path in sorted(tmp_path.glob("runs/*/best"))] == ["tiny", "tiny-1", "tiny-2", "tiny-3"]


def test_bad_input_gets_one_message_and_changes_nothing(finished, tmp_path):
    (tmp_path / "empty").mkdir()
    write_tones(tmp_path / "single", {"only": 300})
    before = contents(finished / "runs")
    cases = {
        "no such folder": ["--data", tmp_path / "absent"],
        "holds no audio files": ["--data", tmp_path / "empty"],
        "needs two or more": ["--data", tmp_path / "single"],
        "Did you mean 'epochs'": ["--set", "training.epocs=3"],
        "asks for 64 GPU(s)": ["--set", "resources.gpus=64"],
        "asks for 9999 CPU(s)": ["--set", "resources.cpus=9999"],
    }
    for message, arguments in cases.items():
        result = command("study", finished / "curves.yaml", "--out", finished / "runs", "--fresh", *arguments)
        assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1), result.stderr
        assert message in result.stderr
    assert contents(finished / "runs") == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["study", "absent.yaml"], "no such study file"),
        (["promote", "absent"], "no finished study named 'absent'"),
        (["serve"], "no model is promoted"),
        (["ui"], "holds no runs"),
        (["predict", "absent", "a.wav"], "neither a bundle's folder nor a promoted model"),
    ],
)
def test_commands_in_an_empty_folder_say_what_is_missing(arguments, message, tmp_path):
    result = command(*arguments, cwd=tmp_path)
    assert (result.returncode, message in result.stderr, list(tmp_path.iterdir())) == (2, True, []), result.stderr


def test_a_folder_that_is_not_a_study_is_left_alone(tones, tmp_path):
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny/thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="is not a study"):
        run_inline(tiny_study(tones), tmp_path, fresh=True)
    assert [path.name for path in (tmp_path / "tiny").iterdir()] == ["thesis.txt"]


def test_a_moved_workspace_still_loads_its_model_and_goes_on(tones, tmp_path):
    run_inline(tiny_study(tones), tmp_path / "first")
    wavesweep.promote("tiny", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "100% moved? é #1")

    assert wavesweep.load_model("tiny", moved).predict(tones / "mid/s00_0.wav").label == "mid"
    (parent,) = (each for each in mlflow_runs(moved) if "wavesweep.trial" not in each.data.tags)
    report = connect(open_workspace(moved)).download_artifacts(parent.info.run_id, "report.html")
    assert Path(report).read_bytes() == (moved / "tiny/report.html").read_bytes()
    mlflow.set_tracking_uri(sqlite_url(moved / "mlflow.db"))
    try:
        assert mlflow.pyfunc.load_model("models:/tiny@champion").predict(np.zeros((2, 400))).shape == (2, 3)
    finally:
        mlflow.set_tracking_uri(None)
    assert len(run_inline(tiny_study(tones, search={"trials": 4}), moved).trials) == 4
    assert sorted(path.name for path in tmp_path.iterdir()) == [moved.name]


@pytest.mark.parametrize(
    "file", ["workspace.json", "curves/study.json", "curves/summary.json", "curves/best/model.json"]
)
def test_a_newer_format_is_refused(finished, tmp_path, file):
    runs = shutil.copytree(finished / "runs", tmp_path / "runs")
    (runs / file).write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match=f"{file}: written by a newer wavesweep"):
        if "best" in file:
            wavesweep.load_model(runs / "curves/best")
        else:
            wavesweep.run_study(finished / "curves.yaml", out=runs)


def test_a_deleted_experiment_comes_back_and_a_lost_store_is_filled_in(tones, tmp_path):
    run_inline(tiny_study(tones), tmp_path / "runs")
    client = connect(open_workspace(tmp_path / "runs"))
    client.delete_experiment(client.get_experiment_by_name("tiny").experiment_id)

    run_inline(tiny_study(tones, search={"trials": 4}), tmp_path / "runs")
    assert_one_finished_run_per_trial(tmp_path / "runs", 4)

    (tmp_path / "runs/mlflow.db").unlink()
    run_inline(tiny_study(tones, search={"trials": 4}), tmp_path / "runs")
    assert_one_finished_run_per_trial(shutil.copytree(tmp_path / "runs", tmp_path / "copy"), 4)


def test_a_score_that_is_undefined_for_one_epoch_does_no_harm(tones, tmp_path):
    summary = run_inline(tiny_study(tones, classifier={"fault": "undefined_epoch"}, search={"trials": 2}), tmp_path)

    assert {trial.status for trial in summary.trials} == {"complete"}
    assert ["accuracy" in row for row in summary.trials[0].history] == [True, False, True, True]
    assert "NaN" not in (tmp_path / "tiny/summary.json").read_text()


def test_when_the_first_few_all_fail_the_study_stops_and_the_next_run_starts_anew(tones, tmp_path):
    study = tiny_study(tones, classifier={"fault": "raise"}, search={"trials": 50})
    for _ in range(2):
        with pytest.raises(RunError, match=r"first 5 trials failed.*ValueError: a fault in the user's code"):
            run_inline(study, tmp_path)

    assert len(wavesweep.load_summary("tiny", tmp_path).trials) == 5
    assert_one_finished_run_per_trial(tmp_path, 5)
    with pytest.raises(InputError, match="no winner"):
        wavesweep.promote("tiny", tmp_path)


def test_only_best_weights_stay_on_disk(finished):
    summary = wavesweep.load_summary("curves", finished / "runs")
    kept = {int(path.parent.name) for path in finished.glob("runs/curves/trials/*/classifier.safetensors")}
    assert kept == {trial.id for trial in summary.trials if trial.status == "complete"}
    assert not list(finished.glob("runs/**/checkpoint*"))


def test_a_strangers_code_runs_only_when_trusted(tones, tmp_path, monkeypatch):
    run_inline(save_study(tmp_path, tiny_study(tones, search={"trials": 1})), tmp_path)
    monkeypatch.setenv("WAVESWEEP_CACHE", str(tmp_path / "another user"))

    with pytest.raises(InputError, match=r"holds the Python file components\.py"):
        wavesweep.load_model(tmp_path / "tiny/best")
    assert wavesweep.load_model(tmp_path / "tiny/best", trust_code=True).classes == ["high", "low", "mid"]


def test_a_damaged_bundle_is_named(finished, tmp_path):
    bundle = shutil.copytree(finished / "runs/curves/best", tmp_path / "bundle")
    (bundle / "classifier.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="bundle: a damaged bundle"):
        wavesweep.load_model(bundle)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"out": "s3://bucket/runs"}, "SQLite is not safe there"),
        ({"data": "s3://key:hunter2@bucket/clips"}, "Put the server in AWS_ENDPOINT_URL"),
        ({"address": "http://127.0.0.1:8265"}, "ray job submit"),
        ({"address": f"127.0.0.1:{free_port()}"}, "no Ray answers there"),
    ],
    ids=["workspace", "secret", "dashboard", "nobody"],
)
def test_a_wrong_address_is_refused_without_repeating_a_secret(options, said, tones, tmp_path):
    with pytest.raises(wavesweep.InputError, match=said) as refusal:
        wavesweep.run_study(tiny_study(tones), **{"out": tmp_path} | options)
    assert "hunter2" not in str(refusal.value)
