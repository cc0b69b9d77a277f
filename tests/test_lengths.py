"""Recordings that are longer than a window: one event in room noise, and a sound that goes on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wavesweep
from helpers import RATE, read_csv, run_inline, tiny_study, write_wav
from sounds import in_room, voice
from wavesweep.audio.decode import read_audio
from wavesweep.audio.windows import cut_windows, window_starts
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings


@given(st.integers(1, 500), st.integers(1, 100))
def test_windows_cover_every_sample(length, size):
    recording = np.arange(1, length + 1, dtype=np.float32)
    windows = cut_windows(recording, window_starts(recording, RATE, size, "continuous"), size)

    assert windows.shape[1] == size
    assert set(windows.flat) - {0} == set(range(1, length + 1))
    assert len(windows) == 1 or windows.all()


@given(st.floats(0, 3.5), st.sampled_from([1e-4, 1]), st.integers(0, 99))
def test_an_event_is_found_anywhere_despite_hum_and_a_louder_click(start, gain, seed):
    random = np.random.default_rng(seed)
    recording = in_room(voice(random), random, start)
    recording[int((start + 2) % 4 * 16_000) :][:8] = 1

    (first,) = window_starts(gain * recording, 16_000, 16_000, "event")

    assert first - 800 <= start * 16_000 <= first + 8800


def test_a_repeated_event_gets_a_window_each_and_a_steady_sound_gets_them_all():
    random = np.random.default_rng(0)
    twice = np.concatenate([in_room(voice(random, hertz=150), random, 1) for _ in range(2)])
    assert np.divide(window_starts(twice, 16_000, 16_000, "event"), 16_000) == pytest.approx([0.75, 4.75], abs=0.1)
    for steady in (in_room([], random, 0), np.zeros(64_000)):
        assert len(window_starts(steady, 16_000, 16_000, "event")) == 7


def event(label, random):
    sound = voice(random, 0.4, RATE, {"low": 100, "high": 220}[label])
    return in_room(sound, random, random.uniform(1.2, 4.5), seconds=5, rate=RATE)


def beating(label, random):
    """The first two seconds are alike in both classes."""
    beats = [voice(random, 0.2, RATE, 220 if label == "high" and beat > 2 else 100) for beat in range(14)]
    return np.concatenate([in_room(beat, random, 0.1, seconds=0.7, rate=RATE) for beat in beats])


@pytest.mark.parametrize(
    ("make", "pooling", "sound", "seconds"),
    [(event, "mean", "event", 1), (beating, "mean", "continuous", 3), (beating, "max", "continuous", 3)],
)
def test_each_kind_is_recognised_and_trains_and_predict_does_what_training_did(make, pooling, sound, seconds, tmp_path):
    random = np.random.default_rng(0)
    for label in ("low", "high"):
        for number in range(24):
            write_wav(tmp_path / f"data/{label}/s{number}_0.wav", make(label, random))
    model = {
        "encoder": {"kind": "logmel", "bands": 16, "hop_ms": 25},
        "classifier": {"kind": "tc_resnet", "width": 0.3},
    }
    training = {"epochs": 12, "learning_rate": 0.01}
    study = tiny_study(tmp_path / "data", data={"pooling": pooling}, search={"trials": 1}, training=training, **model)

    summary = run_inline(study, tmp_path / "runs")

    assert (summary.data.sound, summary.data.seconds, summary.data.sample_rate) == (sound, seconds, RATE)
    assert summary.best.test.accuracy == 1
    predictor = wavesweep.load_model(tmp_path / "runs/tiny/best")
    for row in read_csv(tmp_path / "runs/tiny/predictions.csv"):
        file = tmp_path / "data" / row["path"]
        for prediction in (
            predictor.predict(file),
            predictor.prediction(predictor.classifier(predictor.encode(read_audio(file)))),
        ):
            assert prediction.scores["low"] == pytest.approx(float(row["score_low"]), abs=1e-4)
    for quiet in (np.zeros(5 * RATE), 1e-30 * make("low", random), np.zeros(1)):
        assert sum(predictor.predict(quiet).scores.values()) == pytest.approx(1)


@pytest.mark.parametrize(("low_rate_files", "chosen"), [(1, 16_000), (8, 8000)])
def test_the_rate_is_one_that_nine_recordings_in_ten_reach(low_rate_files, chosen, tmp_path):
    random = np.random.default_rng(0)
    for number in range(30):
        rate = 8000 if number < low_rate_files else 44_100
        write_wav(tmp_path / f"{number % 2}/{number}.wav", voice(random, 0.1, rate), rate)
    assert load_dataset(DataSettings(source=str(tmp_path))).sample_rate == chosen
