"""The `auto` study: what it takes from the data, and whole runs on sounds of several kinds."""

import numpy as np
import pytest

import wavesweep
from helpers import run_inline, tiny_study, write_posts, write_tones, write_wav
from sounds import voice
from wavesweep.core.folder import Folder
from wavesweep.data.folds import partitioned
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.report.wording import verdict
from wavesweep.study.definition import define
from wavesweep.study.locate import open_document
from wavesweep.study.preflight import preflight


def band_noise(random, low, high, seconds, rate):
    hertz = np.fft.rfftfreq(length := int(seconds * rate), 1 / rate)
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=length)) * ((hertz >= low) & (hertz <= high)), length)
    return 0.2 * noise / noise.std()


def write_sounds(folder, make, rate, count=10):
    random = np.random.default_rng(0)
    for label in (0, 1):
        for number in range(count):
            write_wav(folder / f"class{label}" / f"{number}.wav", make(random, label), rate)
    return folder


def first_tries(source, tmp_path, **overrides):
    checked = preflight(define(open_document("auto", source, overrides)), Folder.local(tmp_path / "runs"))
    return {each.name: each.middle for each in checked.definition.space.candidates}


def test_words_and_low_sounds_that_go_on_each_get_settings_of_their_own(tmp_path):
    words = write_sounds(tmp_path / "words", lambda random, label: voice(random, 0.8), 16_000)
    hums = write_sounds(tmp_path / "hums", lambda random, label: band_noise(random, 30, 150, 5, 4000), 4000)

    word, hum = (first_tries(source, tmp_path)["logmel_tc_resnet"] for source in (words, hums))

    assert (word["encoder.centre"], word["encoder.high_hz"], word["encoder.hop_ms"]) == (True, 8000, 12.5)
    assert (hum["encoder.centre"], hum["encoder.hop_ms"]) == (False, 24)
    assert 150 < hum["encoder.high_hz"] < 400
    assert hum["encoder.window_ms"] > 50 > word["encoder.window_ms"]
    assert hum["training.stretch"] < word["training.stretch"]


def test_a_faint_clue_above_a_rumble_stays_in_the_range(tmp_path):
    def make(random, label):
        return band_noise(random, 20, 100, 1, 16_000) + 0.02 * label * band_noise(random, 5000, 5200, 1, 16_000)

    assert (
        first_tries(write_sounds(tmp_path / "data", make, 16_000), tmp_path)["logmel_tc_resnet"]["encoder.high_hz"]
        > 5200
    )


@pytest.mark.parametrize(("rate", "seconds"), [(100, 3), (1000, 0.1), (4000, 0.1), (11_025, 0.7), (48_000, 5)])
def test_every_family_can_be_built_at_any_rate_and_length(rate, seconds, tmp_path):
    source = write_sounds(tmp_path / "data", lambda random, _: random.normal(0, 0.2, int(rate * seconds)), rate)
    checked = preflight(define(open_document("auto", source, None)), Folder.local(tmp_path / "runs"))

    built = {each.middle["encoder.kind"] for each in checked.definition.space.candidates}

    assert built == {"logmel", "mfcc", "firwin", "embedding", "curve"}
    for each in checked.definition.space.candidates:
        assert checked.problem.sizes(each.middle | {"training.batch_size": 32})["parameters"]


@pytest.mark.parametrize(("speakers", "takes", "folds"), [(12, 2, 5), (6, 60, 3), (4, 4, 3), (60, 12, None)])
def test_a_small_or_narrow_validation_split_gives_way_to_folds_with_the_same_test_data(
    speakers, takes, folds, tmp_path
):
    source = write_tones(tmp_path, speakers=speakers, takes=takes)
    plain = DataSettings(source=str(source), pattern="{speaker}_{take}")
    dataset = load_dataset(plain)

    settings, (partition,) = partitioned(dataset, plain.model_copy(update={"cross_validate_below": 300}), None)

    assert (settings.folds, len(partition.folds)) == (folds, folds or 1)
    assert partition.test.tolist() == partitioned(dataset, plain, None)[1][0].test.tolist()


def test_a_short_run_compares_every_family_within_the_limits_and_a_trial_repeats(tones, tmp_path):
    overrides = {"data.pattern": "{speaker}_{take}", "search.limits": {"parameters": 20_000}, "search.trials": 9}
    overrides |= {"data.cross_validate_below": 0, "training.epochs": 6, "confirm.seeds": 1}

    summary = run_inline(open_document("auto", tones, overrides).values, tmp_path)

    assert {each.kind for each in summary.encoders} == {"logmel", "mfcc", "firwin", "embedding", "curve"}
    assert all(trial.status == "complete" and trial.metrics["parameters"] <= 20_000 for trial in summary.trials)
    assert summary.best.confirmed_seeds == 1
    assert summary.best.test.accuracy > 0.9
    leader, *others = summary.encoders
    assert (leader.trial, leader.behind_winner) == (summary.best.trial, None)
    assert all(each.behind_winner and each.latency_ms > 0 for each in others)
    assert f"Of 5 encoders, {leader.kind} " in " ".join(verdict(summary))
    assert "<h2>Encoders</h2>" in (tmp_path / "auto/report.html").read_text()
    assert wavesweep.train("auto", tones, tmp_path, overrides, trial=0).trials[0].history == summary.trials[0].history


@pytest.mark.long
def test_it_finds_a_model_of_text(tmp_path):
    summary = run_inline(
        open_document("auto", write_posts(tmp_path / "posts.csv"), {"search.trials": 4}).values, tmp_path
    )

    assert {each.kind for each in summary.encoders} == {"firwin", "tfidf"}
    assert wavesweep.load_model(tmp_path / "auto/best").predict("a lovely day").label == "glad"


def rattle(random, label):
    """Machines that differ only in rhythm."""
    beats = np.sin(
        2 * np.pi * (4 + 3 * label) * random.uniform(0.9, 1.1) * np.arange(40_000) / 8000 + random.uniform(0, 6)
    )
    return band_noise(random, random.uniform(100, 800), random.uniform(1500, 3500), 5, 8000) * (1 + 0.7 * beats) / 2


@pytest.mark.long
def test_it_finds_a_rhythm_in_five_second_noises(tmp_path):
    source = write_sounds(tmp_path / "data", rattle, 8000, count=50)

    summary = wavesweep.run_study("auto", source, tmp_path / "runs", {"training.epochs": 24, "search.trials": 11})

    assert (summary.data.sound, summary.data.folds) == ("continuous", 5)
    assert summary.best.confirmed_seeds
    assert summary.best.test.accuracy > 0.9


def test_a_refit_that_outgrows_a_limit_is_not_the_model_that_is_saved(hard_tones, tmp_path):
    study = tiny_study(hard_tones, data={"folds": 2}, classifier={"kind": "svm"}, training={"epochs": 1})
    free = run_inline(study, tmp_path)
    limit = max(trial.metrics["classifier_bytes"] for trial in free.trials)
    assert free.best.refitted
    assert free.best.costs["classifier_bytes"] > limit

    bound = run_inline(study | {"search": {"trials": 3, "limits": {"classifier_bytes": limit}}}, tmp_path)

    assert bound.best.costs["classifier_bytes"] <= limit
    assert "the saved model is that of one fold" in " ".join(verdict(bound))
