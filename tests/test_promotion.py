"""What may become the champion, and the way back."""

import shutil

import pytest

import wavesweep
from helpers import PITCHES, command, run_inline, tiny_study, write_tones
from wavesweep.core.workspace import open_workspace
from wavesweep.tracking.client import connect
from wavesweep.tracking.registry import champions

GOOD_AND_BAD = {"training": {"learning_rate": {"grid": [0.03, 1e-9]}}, "search": {"trials": 2}}
BAD = {"training": {"learning_rate": 1e-9}, "search": {"trials": 1}}


def champion(runs):
    return champions(open_workspace(runs))[0].version


def test_a_worse_trial_needs_force_and_rollback_goes_back_step_by_step(tones, tmp_path):
    run_inline(tiny_study(tones, **GOOD_AND_BAD), tmp_path)
    assert wavesweep.promote("tiny", tmp_path) == 1

    with pytest.raises(wavesweep.InputError, match=r"on the same validation data, and version 1.* 100.0%.*--force"):
        wavesweep.promote("tiny", tmp_path, trial=1)
    with pytest.raises(wavesweep.InputError, match="It has 0, 1"):
        wavesweep.promote("tiny", tmp_path, trial=7)
    assert wavesweep.promote("tiny", tmp_path, trial=1, force=True) == 2
    assert wavesweep.load_model("tiny", tmp_path).manifest.origin["trial"] == 1
    assert wavesweep.promote("tiny", tmp_path) == wavesweep.promote("tiny", tmp_path) == 1

    assert [wavesweep.rollback("tiny", tmp_path) for _ in range(2)] == [2, 1]
    refused = command("rollback", "tiny", "--out", tmp_path)
    assert (refused.returncode, champion(tmp_path)) == (2, 1)
    assert "no champion before it" in refused.stderr


def test_rollback_undoes_an_alias_that_was_moved_in_mlflow(tones, tmp_path):
    run_inline(tiny_study(tones, **GOOD_AND_BAD), tmp_path)
    wavesweep.promote("tiny", tmp_path, trial=1)
    wavesweep.promote("tiny", tmp_path)
    connect(open_workspace(tmp_path)).set_registered_model_alias("tiny", "champion", "1")

    assert wavesweep.rollback("tiny", tmp_path) == 2


def test_on_new_data_both_are_scored_again_without_what_either_trained_on(tones, tmp_path):
    runs, data = tmp_path / "runs", shutil.copytree(tones, tmp_path / "data")
    run_inline(tiny_study(data, **GOOD_AND_BAD), runs)
    wavesweep.promote("tiny", runs)
    # Another deal of the splits, at another rate, so the champion has trained on some of these validation clips.
    summary = run_inline(tiny_study(data, data={"seed": 3, "validation_share": 0.5, "sample_rate": 3500}, **BAD), runs)

    with pytest.raises(wavesweep.InputError, match=r"on the (\d+) validation clips that neither trained on") as refusal:
        wavesweep.promote("tiny", runs)

    assert 0 < int(str(refusal.value).split("on the ")[1].split()[0]) < summary.data.validation
    assert champion(runs) == 1
    shutil.rmtree(data)
    with pytest.raises(wavesweep.InputError, match=r"cannot be compared.*no such folder.*--force"):
        wavesweep.promote("tiny", runs)


def test_a_better_model_of_new_data_passes_and_one_of_other_classes_does_not(tones, tmp_path):
    runs = tmp_path / "runs"
    run_inline(tiny_study(tones, **BAD), runs)
    wavesweep.promote("tiny", runs)
    run_inline(tiny_study(write_tones(tmp_path / "more", seed=1), search={"trials": 1}), runs)
    assert wavesweep.promote("tiny", runs) == 2

    run_inline(tiny_study(write_tones(tmp_path / "other", PITCHES | {"hum": 100}), search={"trials": 1}), runs)

    with pytest.raises(wavesweep.InputError, match=r"other classes \(hum\)"):
        wavesweep.promote("tiny", runs)
    assert wavesweep.promote("tiny", runs, force=True) == 3
