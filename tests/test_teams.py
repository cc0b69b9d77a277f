"""`resources.workers`: one model on several processes, through real Ray Train."""

import pytest
import safetensors.numpy

import wavesweep
from helpers import run_inline, tiny_study

pytestmark = pytest.mark.long


def test_two_workers_match_one_with_the_doubled_batch(tones, tmp_path):
    # 48 training clips fill every batch. The model has no batch statistics, and each rank would augment differently.
    training = {"epochs": 3, "learning_rate": 0.01, "shift": 0}
    study = tiny_study(tones, classifier={"kind": "mlp", "hidden": 8}, search={"trials": 1})

    team = wavesweep.train(
        study | {"training": training | {"batch_size": 6}}, out=tmp_path, overrides={"resources.workers": 2}
    )
    alone, halved = (
        run_inline(study | {"name": f"batch{size}", "training": training | {"batch_size": size}}, tmp_path)
        for size in (12, 6)
    )

    assert team.data.train == 48
    assert team.trials[0].history == [pytest.approx(row, abs=1e-5) for row in alone.trials[0].history]
    assert team.trials[0].history != [pytest.approx(row, abs=1e-3) for row in halved.trials[0].history]
    ours, theirs = (
        safetensors.numpy.load_file(tmp_path / n / "best/classifier.safetensors") for n in ("tiny", "batch12")
    )
    assert all(ours[name] == pytest.approx(theirs[name], abs=1e-4) for name in theirs)


def test_a_team_outlives_a_trial_that_raises_and_a_rank_that_dies(tones, tmp_path):
    classifier = {"fault": {"grid": ["raise", "die_once", "none"]}, "diary": str(tmp_path / "diary"), "pause": 0.1}

    summary = wavesweep.run_study(tiny_study(tones, classifier=classifier, resources={"workers": 2}), out=tmp_path)

    assert [trial.error for trial in summary.trials] == ["ValueError: a fault in the user's code", None, None]
    assert (tmp_path / "diary.died").exists()
    assert [row["train_loss"] for row in summary.trials[1].history] == [
        row["train_loss"] for row in summary.trials[2].history
    ]
