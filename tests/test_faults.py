"""Faults injected into the real command, on real Ray and MLflow."""

import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

import pytest

import wavesweep
from helpers import (
    assert_one_finished_run_per_trial,
    background,
    command,
    mlflow_runs,
    run_inline,
    save_study,
    tiny_study,
    wait_for,
)
from wavesweep.core.workspace import open_workspace
from wavesweep.tracking.client import connect

EPOCHS = 8


def slow_study(source, folder, trials=4, **sections):
    """Each trial is a cell of its own, so that the order in which they finish changes nothing."""
    classifier = {"hidden": {"grid": list(range(8, 8 + trials))}, "pause": 0.2, "diary": str(folder / "diary")}
    return tiny_study(source, classifier=classifier, training={"epochs": EPOCHS}, search={"trials": trials}, **sections)


def epochs_started(folder):
    return (folder / "diary").read_text().splitlines() if (folder / "diary").exists() else []


def assert_same_as_undisturbed(study, out, tmp_path):
    calm = study | {"classifier": study["classifier"] | {"pause": 0, "diary": ""}}
    expected, summary = run_inline(calm, tmp_path / "calm"), wavesweep.load_summary("tiny", out)
    assert [(t.status, t.history) for t in summary.trials] == [(t.status, t.history) for t in expected.trials]
    assert (summary.best.trial, summary.best.test) == (expected.best.trial, expected.best.test)
    assert_one_finished_run_per_trial(out, len(expected.trials))
    client = connect(open_workspace(out))
    for run in (each for each in mlflow_runs(out) if "wavesweep.trial" in each.data.tags):
        steps = [point.step for point in client.get_metric_history(run.info.run_id, "train_loss")]
        assert sorted(steps) == list(range(1, EPOCHS + 1))
    assert not list(out.glob("tiny/**/checkpoint*"))


STOPS = [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGTERM, 143), (os.kill, signal.SIGKILL, -9)]


@pytest.mark.parametrize("stops", [STOPS[:1], pytest.param(STOPS, marks=pytest.mark.long)], ids=["ctrl_c", "all"])
def test_a_study_goes_on_after_ctrl_c_sigterm_and_kill(stops, hard_tones, tmp_path):
    study = slow_study(hard_tones, tmp_path, trials=6)
    arguments = ["study", save_study(tmp_path, study), "--out", tmp_path / "runs"]

    for number, (send, stop, status) in enumerate(stops, 1):
        with background(tmp_path, *arguments) as process:
            process.wait_for(lambda: len(epochs_started(tmp_path)) >= 11 * number, "epochs")  # noqa: B023
            assert len(process.family()) > 3
            send(process.pid, stop)
            assert process.wait(60) == status
            wait_for(lambda: not process.family(), "its workers to end", 60 if stop == signal.SIGKILL else 5)
            assert "Traceback" not in process.log.read_text()
        if stop != signal.SIGKILL:
            assert "RUNNING" not in {run.info.status for run in mlflow_runs(tmp_path / "runs")}
    assert command(*arguments).returncode == 0

    repeated = len(epochs_started(tmp_path)) - 6 * EPOCHS
    assert 0 <= repeated <= 2 * len(stops) * min(os.cpu_count(), 6)  # from checkpoints, not from the start
    assert_same_as_undisturbed(study, tmp_path / "runs", tmp_path)


@pytest.mark.long
def test_ten_kills_at_random_moments_lose_and_duplicate_nothing(hard_tones, tmp_path):
    study = slow_study(hard_tones, tmp_path, trials=8, confirm={"finalists": 2, "seeds": 2})
    arguments = ["study", save_study(tmp_path, study), "--out", tmp_path / "runs"]
    moments, kills = random.Random(0), 0

    while kills < 10:
        done = len(epochs_started(tmp_path))
        with background(tmp_path, *arguments) as process:
            if kills % 3:  # while it trains; the others come while it starts or concludes
                target = done + moments.randint(1, 16)
                wait_for(lambda: process.poll() is not None or len(epochs_started(tmp_path)) >= target, "epochs")  # noqa: B023
                time.sleep(moments.random() / 4)
            else:
                time.sleep(moments.uniform(2, 9))
            assert process.poll() in (None, 0), process.log.read_text()
            kills += process.poll() is None
            process.kill()
            wait_for(lambda: not process.family(), "its workers to end", 90)
    assert command(*arguments).returncode == 0

    assert max(Counter(epochs_started(tmp_path)).values()) <= 4
    assert_same_as_undisturbed(study, tmp_path / "runs", tmp_path)


def test_bad_trials_fail_alone_and_a_dead_workers_trial_is_retried(tones, tmp_path):
    faults = ["die_once", "raise", "nan", "memory", "none", "die"]
    classifier = {"fault": {"grid": faults}, "diary": str(tmp_path / "diary"), "pause": 0.1}
    summary = wavesweep.run_study(tiny_study(tones, classifier=classifier, search={"trials": 6}), out=tmp_path)

    errors = {trial.params["classifier.fault"]: trial.error for trial in summary.trials}
    assert (errors["none"], errors["die_once"]) == (None, None)
    assert summary.trials[0].history == summary.trials[4].history
    assert (tmp_path / "diary.died").exists()
    assert errors["raise"] == "ValueError: a fault in the user's code"
    assert "NaN" in errors["nan"]
    assert "allocate" in errors["memory"]
    assert "worker died 3 times" in errors["die"]
    assert_one_finished_run_per_trial(tmp_path, 6)
    assert "RAY_AUTH_TOKEN" not in os.environ


@pytest.mark.long
def test_python_can_run_two_studies_in_turn_and_a_one_worker_study_repeats(hard_tones, tmp_path):
    study = tiny_study(hard_tones, search={"trials": 9, "workers": 1}, training={"epochs": 9})
    first, second = (wavesweep.run_study(study, out=tmp_path / name) for name in "ab")
    assert [(t.params, t.history) for t in first.trials] == [(t.params, t.history) for t in second.trials]


@pytest.mark.long
def test_a_second_command_is_refused_while_another_study_shares_the_workspace(tones, tmp_path):
    """Also with long paths, and with the experiment deleted while the study runs."""
    long = tmp_path / ("x" * 120) / ("y" * 120)
    (long / "tmp").mkdir(parents=True)
    out, study = long / "runs", slow_study(tones, tmp_path)
    arguments = ["study", save_study(tmp_path, study), "--out", out]

    with background(tmp_path, *arguments, env={"TMPDIR": str(long / "tmp")}) as process:
        process.wait_for(lambda: len(epochs_started(tmp_path)) > 2, "epochs")
        client = connect(open_workspace(out))
        experiment = process.wait_for(lambda: client.get_experiment_by_name("tiny"), "the experiment")
        client.delete_experiment(experiment.experiment_id)
        process.send_signal(signal.SIGSTOP)  # so that it cannot finish first
        second = command(*arguments, "--fresh")
        process.send_signal(signal.SIGCONT)
        run_inline(tiny_study(tones, name="other"), out)
        assert process.wait(120) == 0, process.log.read_text()

    assert second.returncode == 2 and "another command is running this study" in second.stderr
    assert_one_finished_run_per_trial(out, 4)
    assert_one_finished_run_per_trial(out, 3, "other")


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("this user cannot mount a small file system")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.long
def test_a_full_disk_stops_the_study_and_it_goes_on_once_there_is_room(hard_tones, tmp_path, small_disk):
    study = slow_study(hard_tones, tmp_path, trials=6)
    arguments = ["study", save_study(tmp_path, study), "--out", small_disk / "runs"]

    with background(tmp_path, *arguments) as process, (small_disk / "filler").open("wb", buffering=0) as filler:
        process.wait_for(lambda: len(epochs_started(tmp_path)) >= 20, "epochs")
        while process.poll() is None:
            with suppress(OSError):
                filler.write(bytes(2**24))
            time.sleep(0.005)
    said = process.log.read_text()
    assert process.returncode == 1 and "space" in said.splitlines()[-1] and "Traceback" not in said, said

    (small_disk / "filler").unlink()
    assert command(*arguments).returncode == 0
    assert len(epochs_started(tmp_path)) < 6 * EPOCHS + 12
    assert_same_as_undisturbed(study, small_disk / "runs", tmp_path)
