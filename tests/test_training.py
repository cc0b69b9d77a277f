import gc

import numpy as np
import pytest
import torch

from helpers import RATE, write_tones, write_wav
from wavesweep.core.local import cache_folder
from wavesweep.core.model import build_encoder
from wavesweep.core.prepare import translate
from wavesweep.core.spec import ModelSpec
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.splits import make_partitions
from wavesweep.encoders.spectral import SpectralEncoder
from wavesweep.evaluation import frame_store
from wavesweep.evaluation.judge import Judge
from wavesweep.evaluation.scoring import Feed
from wavesweep.training import augment
from wavesweep.training.fit import Fit
from wavesweep.training.optimisers import learning_rate
from wavesweep.training.settings import TrainingSettings

CPU = torch.device("cpu")
EVERY_AUGMENTATION = {"mixup": 0.2, "speed": 0.1, "gain_db": 3, "noise": 0.5, "time_masks": 1, "frequency_masks": 1}
EVERY_AUGMENTATION |= {"stretch": 0.1, "warp": 0.02, "colour": 0.1}


def start(source, device=CPU, **training):
    data = DataSettings(source=str(source))
    dataset = load_dataset(data)
    spec = ModelSpec(
        encoder={"kind": "logmel", "bands": 12},
        classifier={"kind": "tc_resnet", "width": 0.3},
        classes=dataset.classes,
        sample_rate=RATE,
        samples=dataset.window,
    )
    settings = TrainingSettings.parse({"epochs": 6, "batch_size": 8} | training)
    folds = make_partitions(dataset, data)[0].folds
    return Fit(spec, settings, Feed(dataset, device), folds, 0, Judge("accuracy"))


def train(fit):
    while not fit.is_done:
        fit.run_epoch()
    return fit


@pytest.mark.parametrize(
    "training",
    [
        EVERY_AUGMENTATION,
        {"optimizer": "sgd", "momentum": 0.9, "learning_rate": 0.05, "schedule": "cosine"},
        {"optimizer": "sgd", "learning_rate": 0.1, "schedule": "constant"},
        {"precision": "bfloat16"},
        {"optimizer": "radam", "learning_rate": 0.03},
    ],
)
def test_training_learns_and_a_checkpoint_continues_it_exactly(tones, training):
    whole, first_half, second_half = (start(tones, **training) for _ in range(3))
    for _ in range(3):
        first_half.run_epoch()
    second_half.restore(first_half.checkpoint())

    assert train(second_half).history == train(whole).history
    assert np.array_equal(second_half.finish()[1].scores, whole.finish()[1].scores)
    assert whole.finish()[0]["accuracy"] > 0.75


def test_patience_ends_training_and_the_best_epoch_is_kept(hard_tones):
    fit = train(start(hard_tones, epochs=200, patience=3, schedule="constant", shift=0))

    losses = [row["loss"] for row in fit.history]
    assert len(losses) == np.argmin(losses) + 1 + 3
    assert fit.finish()[0]["accuracy"] == max(row["accuracy"] for row in fit.history)


@pytest.mark.parametrize(
    ("schedule", "rates"), [("one_cycle", [0.04, 1, 0.5, 0]), ("cosine", [1, 0.905, 0.345, 0]), ("constant", [1] * 4)]
)
def test_schedules(schedule, rates):
    settings = TrainingSettings(schedule=schedule, learning_rate=1, warmup=0.2)
    assert [learning_rate(settings, at) for at in (0, 0.2, 0.6, 1)] == pytest.approx(rates, abs=1e-3)


def test_shift_moves_each_row_by_its_own_amount_and_fills_with_zeros():
    torch.manual_seed(0)
    shifted = augment.shift(torch.arange(1.0, 21).repeat(500, 1), 0.25)

    assert set((11 - shifted[:, 10]).tolist()) == set(range(-5, 6))
    assert (shifted == 0).sum(1).equal((11 - shifted[:, 10]).abs().long())


def test_speed_changes_pitch_within_its_range():
    torch.manual_seed(0)
    tone = torch.sin(2 * torch.pi * 100 * torch.arange(1000) / 1000)[None]
    pitches = [int(torch.fft.rfft(augment.change_speed(tone, 0.2)).abs().argmax()) for _ in range(100)]
    assert 79 <= min(pitches) < 85 and 115 < max(pitches) <= 121


def test_masks_zero_one_bounded_stretch_along_their_axis():
    torch.manual_seed(0)
    masked = augment.mask(torch.ones(300, 1, 8, 20), -1, 1, 0.25)

    assert (masked == masked[:, :, :1]).all()
    assert set((masked[:, 0, 0] == 0).sum(1).tolist()) == set(range(6))


def test_mixup_blends_features_and_targets_alike():
    torch.manual_seed(0)
    features, targets = augment.mixup(torch.eye(16) * 3, torch.eye(16), 1.0)
    assert features.allclose(3 * targets) and not targets.equal(torch.eye(16))


def test_noise_is_the_datas_own_at_the_asked_ratio(tmp_path):
    write_tones(tmp_path, speakers=2)
    write_wav(tmp_path / "_background_noise_" / "hum.wav", 0.5 * np.sin(2 * np.pi * 50 * np.arange(RATE) / RATE))
    dataset = load_dataset(DataSettings(source=str(tmp_path)))
    torch.manual_seed(0)
    clean = torch.ones(400, dataset.window)

    added = augment.Noise(Feed(dataset, torch.device("cpu"))).add(clean, 0.5, 10) - clean

    noisy = added[added.any(1)]
    ratios = 20 * (clean[0].norm() / noisy.norm(dim=1)).log10()
    assert "_background_noise_" not in dataset.classes
    assert 160 < len(noisy) < 240
    assert 9.99 < ratios.min() < 12 and 38 < ratios.max() < 40.01
    assert set(torch.fft.rfft(noisy).abs().argmax(1).tolist()) == {5}  # 50 Hz


@pytest.mark.parametrize("kind", ["logmel", "mfcc"])
def test_shifting_stored_frames_is_shifting_the_waveform_by_whole_hops(kind):
    spec = ModelSpec(encoder={"kind": kind}, classifier={}, classes=["a", "b"], sample_rate=RATE, samples=2000)
    encoder, waveform = build_encoder(spec), torch.zeros(16, 2000)
    waveform[:, 700:1300] = torch.randn(16, 600, generator=torch.Generator().manual_seed(0))

    torch.manual_seed(0)
    shifted = augment.shift_frames(encoder.frames(waveform, then_silence=True), reach=6)
    torch.manual_seed(0)
    offsets = torch.randint(-6, 7, (16,)) * encoder.hop

    assert len(set(offsets.tolist())) > 5
    assert shifted.allclose(encoder.frames(translate(waveform, offsets, 6 * encoder.hop)), atol=1e-3)


def test_frames_are_computed_once_for_all_workers_and_change_nothing(tones, monkeypatch):
    first = start(tones, shift=0.4)
    stored = list(cache_folder("frames").glob("[!.]*"))
    with monkeypatch.context() as patched:
        calls, frames = [], SpectralEncoder.frames
        patched.setattr(
            SpectralEncoder,
            "frames",
            lambda self, rows, **named: calls.append(len(rows)) or frames(self, rows, **named),
        )
        second = train(start(tones, shift=0.4))
    monkeypatch.setattr(frame_store, "MOST_BYTES", 0)
    without_room = train(start(tones, shift=0.4))

    assert calls == [1]  # for their shape
    assert train(first).history == second.history == [pytest.approx(row, abs=1e-3) for row in without_room.history]
    del first, second
    gc.collect()
    frame_store.drop_unused_frames()
    assert stored and not any(file.exists() for file in stored)


@pytest.mark.parametrize(("axis", "anchor", "fixed"), [(-1, 0.5, 10), (-2, 0, 0)])
def test_rescaling_gives_each_example_its_own_factor_around_the_anchor(axis, anchor, fixed):
    torch.manual_seed(0)
    ramp = torch.arange(21.0).expand(200, 1, 21, 21).transpose(-1, axis)

    places = augment.rescale(ramp, axis, 0.2, anchor).transpose(-1, axis)[:, 0, 0]

    factors = (places[:, 15] - fixed) / (15 - fixed)
    assert places[:, fixed].eq(fixed).all()
    assert (places[:, 12] - fixed).allclose(factors * (12 - fixed), atol=1e-4)
    assert 0.8 <= factors.min() < 0.82 < 1.18 < factors.max() <= 1.2


def test_colour_is_steady_in_time_and_has_the_asked_deviation():
    torch.manual_seed(0)
    added = augment.colour(torch.zeros(2000, 1, 40, 3), 0.5)
    assert added[..., 0].equal(added[..., 2])
    assert float(added.std()) == pytest.approx(0.5, rel=0.15)


@pytest.mark.parametrize(("passes", "steps"), [(0.01, 1), (0.5, 3), (1, 6), (2.5, 15)])
def test_an_epoch_may_make_a_fraction_of_a_pass(passes, steps, tones):
    fit = start(tones, passes=passes, batch_size=9)
    fit.run_epoch()
    assert {int(state["step"]) for state in fit.learners[0].optimiser.state.values()} == {steps}
