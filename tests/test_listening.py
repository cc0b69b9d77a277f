"""Negatives, and events in a stream."""

import io
import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import wavesweep
from helpers import RATE, ROOT, WAVESWEEP, command, read_csv, run_inline, tiny_study, tone, write_wav
from serving_helpers import service
from wavesweep.audio.decode import read_audio, stream_audio
from wavesweep.audio.listening import Listener, raw_blocks
from wavesweep.bundle.graph import Graph
from wavesweep.bundle.pipeline import Pipeline
from wavesweep.core.model import Model
from wavesweep.core.spec import ModelSpec
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.splits import make_partitions
from wavesweep.evaluation.costs import macs
from wavesweep.evaluation.false_alarms import Heard, rate_of

WORDS = {"low": 300, "high": 1500}


def by_sign(windows):
    middle = windows[:, 20:60].mean(1)
    return np.stack([middle.clip(0), (-middle).clip(0), 1 - abs(middle)], 1)


LISTENER = Listener(by_sign, ["up", "down", "none"], sample_rate=80, samples=80, threshold=0.5, hold_off=0.75)


def test_one_sound_is_one_event_at_its_time_even_at_the_ends():
    stream = np.zeros(800, np.float32)
    stream[:40], stream[300:340], stream[380:420], stream[600:610], stream[-40:] = 1, -1, 0.9, 1, -1

    events = list(LISTENER.events([stream]))

    assert [each[:3] for each in events] == [("up", 0, 0.75), ("down", 3.5, 4.5), ("up", 4.5, 5.5), ("down", 9.25, 10)]


@given(st.integers(0, 99), st.integers(0, 900), st.lists(st.integers(0, 900), max_size=40))
def test_events_do_not_depend_on_how_the_stream_is_cut(seed, length, cuts):
    stream = np.random.default_rng(seed).choice([-1, 0, 0.8, 1], 30).repeat(30)[:length].astype(np.float32)
    whole = list(replace(LISTENER, threshold=0.1).events([stream]))

    assert list(replace(LISTENER, threshold=0.1).events(np.split(stream, sorted(cuts)))) == whole
    assert list(LISTENER.events([stream])) == [each for each in whole if each.score >= 0.5]


def test_raw_samples_may_arrive_a_byte_at_a_time():
    class Trickle(io.BytesIO):
        def read1(self, size):
            return self.read(3)

    samples = np.array([0, 1, -32768, 32767, 300], "<i2")
    assert np.concatenate(list(raw_blocks(Trickle(samples.tobytes())))).tolist() == (samples / 32768).tolist()


def test_a_recording_past_the_hour_is_heard_in_constant_memory(tmp_path):
    sound = np.random.default_rng(0).uniform(-0.5, 0.5, 4000 * 2000)
    long, opposite = (
        write_wav(tmp_path / "long.wav", sound, 2000),
        write_wav(tmp_path / "a.wav", [sound[:9000], -sound[:9000]]),
    )
    tracemalloc.start()
    events = sum(
        1 for _ in replace(LISTENER, sample_rate=2000, samples=2000, threshold=0).events(stream_audio(long, 2000))
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert events > 1000 and peak < sound.size * 4 / 4
    assert np.array_equal(np.concatenate(list(stream_audio(opposite, 3000))), read_audio(opposite, 3000).samples)


def test_false_alarms_set_the_threshold_and_few_hours_give_a_wide_interval():
    heard = Heard(np.array([0, 0.6, 0.85, 0.99]), np.arange(4), np.array([0.3, 0.7, 0.9]), np.array([1.0, 1.0]))

    assert [heard.threshold(rate) for rate in (0, 0.5, 1)] == pytest.approx([0.945, 0.775, 0.5])
    assert [heard.misses(rate) for rate in (0, 0.5, 1)] == [0.75, 0.5, 0.25]
    assert rate_of(0, 0.1).interval == pytest.approx((0, 36.89), abs=0.01)
    assert rate_of(10, 2).interval == pytest.approx((4.795 / 2, 18.39 / 2), abs=0.01)  # from a table of Poisson limits


def test_multiply_accumulates_are_those_counted_by_hand():
    def count(encoder, classifier):
        spec = ModelSpec(encoder=encoder, classifier=classifier, classes=list("abc"), sample_rate=RATE, samples=1024)
        with torch.random.fork_rng(devices=[]):
            return macs(Model(spec))

    assert count({"kind": "curve"}, {"kind": "logistic"}) == 1024 * 3
    frames = (1024 + 8 - 128) // 40 + 1  # 30 ms every 10 ms, in an FFT of 128
    assert count({"kind": "logmel", "bands": 8}, {"kind": "logistic"}) == frames * (128 * 7 + 65 * 8 + 8 * 3)
    narrow, wide = (count({"kind": "logmel", "bands": bands}, {"kind": "lstm"}) for bands in (8, 9))
    assert wide - narrow > frames * (65 + 4 * 16)  # a recurrent layer is counted


def word(hertz, random):
    return np.hanning(int(0.15 * RATE)) * tone(hertz, random, 0.15, noise=0) * random.uniform(0.5, 2)


def room(seconds, random, sounds=()):
    """`sounds` are times and pitches."""
    samples = random.normal(0, 0.004, int(seconds * RATE))
    for time, hertz in sounds:
        samples[int(time * RATE) :][: int(0.15 * RATE)] += word(hertz, random)
    return samples


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    """Two words; and a third, in long recordings and by the same speakers, inside the data's own folder."""
    folder, random = tmp_path_factory.mktemp("remote"), np.random.default_rng(0)
    for number in range(60):
        for label, hertz in (WORDS | {"other": 800}).items():
            write_wav(
                folder / label / f"s{number // 3}_{number}.wav", room(0.4, random, [(random.uniform(0.05, 0.2), hertz)])
            )
    for number in range(8):
        write_wav(folder / f"other/tv/{number}_0.wav", room(4.1, random, [(1, 800), (2.5, 700)]))
    return folder


@pytest.mark.parametrize("folds", [{}, {"folds": 2, "test_folds": 3}])
def test_negatives_are_split_by_recording_and_speaker_and_decoys_follow_training_data(remote, folds):
    settings = DataSettings(source=str(remote), pattern="{speaker}_{take}", negatives=str(remote / "other"), **folds)
    dataset = load_dataset(settings)
    paths = np.array([clip.path for clip in dataset.clips])

    assert (dataset.classes, dataset.seconds) == (["high", "low", "none"], 0.4)
    assert dataset.table["length"][dataset.is_negative].sum() == 60 * 0.4 * RATE + 8 * int(4.1 * RATE)
    for partition in make_partitions(dataset, settings):
        for fold in partition.folds:
            sides = fold.train, fold.validation, partition.test
            for names in (paths, dataset.speakers):
                assert sum(len(set(names[side])) for side in sides) == len(set(names))
            assert all(any("tv" in path for path in paths[side]) for side in sides)
            windows, labels = dataset.training_windows(fold.train)
            decoys = windows[windows >= len(dataset.window_owners)]
            held_out = dataset.table["offset"][np.concatenate(sides[1:])]
            assert len(decoys) > 10 and set(labels[-len(decoys) :]) == {2}
            assert not np.isin(dataset.window_places.offset[decoys], held_out).any()


def test_one_negative_recording_is_refused(remote):
    settings = DataSettings(source=str(remote), negatives=str(remote / "other/tv/0_0.wav"))
    with pytest.raises(wavesweep.InputError, match="too few recordings"):
        make_partitions(load_dataset(settings), settings)


@pytest.fixture(scope="module")
def trained(remote, tmp_path_factory):
    out = tmp_path_factory.mktemp("listening") / "runs"
    study = tiny_study(
        remote,
        data={"negatives": [str(remote / "other")]},
        encoder={"kind": "logmel", "bands": 12, "centre": False},
        classifier={"kind": "tc_resnet", "width": {"grid": [0.4, 4]}},
        training={"epochs": 12, "learning_rate": 0.01},
        search={"trials": 2, "objectives": ["misses"], "limits": {"macs": 500_000}},
    )
    summary, random = run_inline(study, out), np.random.default_rng(1)
    sounds = [(1, 300), (2, 800), (3, 1500), (3.6, 300), (9, 1500)]
    return summary, out, write_wav(out.parent / "stream.wav", np.append(room(12, random, sounds), np.zeros(RATE)))


def test_a_study_for_few_misses_gives_a_model_that_hears_only_its_words(trained):
    summary, out, stream = trained
    model = wavesweep.load_model(out / "tiny/best")

    events = list(model.detect(stream))

    assert [each.label for each in events] == ["low", "high", "low", "high"]
    assert [(each.start + each.end) / 2 for each in events] == pytest.approx([1.07, 3.07, 3.67, 9.07], abs=0.15)
    assert model.predict(np.zeros(RATE, np.float32)).label == "none"
    assert "macs is" in summary.trials[1].reason and summary.best.costs["macs"] == summary.trials[0].metrics["macs"]
    assert summary.best.validation["misses"] == summary.best.validation_detail.listening.misses.value < 0.2
    assert summary.best.test.listening.per_hour.interval[1] > 100  # a few seconds cannot show more
    assert "Misses against false alarms" in (out / "tiny/report.html").read_text()
    assert any("#t=0.4,0.8" in row["path"] for row in read_csv(out / "tiny/splits.csv"))


@pytest.mark.long
def test_the_command_standard_input_the_board_and_http_all_agree(trained, remote, tmp_path):
    _, out, stream = trained
    manifest = json.loads((out / "tiny/best/model.json").read_text())
    doubted = wavesweep.load_model(out / "tiny/best").predict(remote / "low/s0_0.wav")
    manifest["decision"]["threshold"] = (1 + doubted.scores["low"]) / 2
    (out / "tiny/best/model.json").write_text(json.dumps(manifest))
    wavesweep.export(out / "tiny/best", tmp_path / "export")
    raw = stream.read_bytes()[44:]
    only_onnx = "import runpy, sys; sys.modules.update(dict.fromkeys(['torch', 'pydantic', 'av', 'soxr', 'scipy']));"
    board = [sys.executable, "-c", f"{only_onnx} runpy.run_path('{ROOT}/serving/listen.py', run_name='__main__')"]

    listed = command("detect", out / "tiny/best", stream, tmp_path / "absent.wav", "--json")
    track = command("detect", out / "tiny/best", stream, "--audacity").stdout
    on_board = subprocess.run([*board, tmp_path / "export/model.onnx"], input=raw, capture_output=True, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([WAVESWEEP, "detect", out / "tiny/best", "-", "--json"], **pipes) as live:
        live.stdin.write(raw[: 4 * RATE])
        live.stdin.flush()
        first = live.stdout.readline()  # while the rest is still to come
        piped = first + live.communicate(raw[4 * RATE :])[0]

    events = [json.loads(line) for line in listed.stdout.splitlines()]
    assert (listed.returncode, len(events), list(events[0])) == (2, 4, ["file", "label", "start", "end", "score"])
    assert track.splitlines() == [f"{each['start']}\t{each['end']}\t{each['label']}" for each in events]
    for lines in (piped, on_board.stdout):
        others = [json.loads(line) | {"file": str(stream)} for line in lines.splitlines()]
        assert others == [pytest.approx(each, abs=2e-3) for each in events]

    encoder, classifier = (Graph((tmp_path / f"export/{half}.onnx").read_bytes()) for half in ("encoder", "classifier"))
    wavesweep.promote("tiny", out)
    with service(out, "--fused") as http:
        served = http.post("/v1/models/tiny/predict", content=(remote / "low/s0_0.wav").read_bytes()).json()
    exported = Pipeline(encoder.spec, encoder, classifier).predict(remote / "low/s0_0.wav")
    assert (doubted.label, served["label"], exported.label) == ("low", "none", "none")


def test_negatives_elsewhere_keep_their_speakers_and_a_link_to_them_is_no_class(remote, tmp_path):
    for label in WORDS:
        (tmp_path / label).symlink_to(remote / label)
    settings = DataSettings(source=str(tmp_path), pattern="{speaker}_{take}", negatives=str(remote / "other"))
    apart = load_dataset(settings)
    (tmp_path / "other").symlink_to(remote / "other")
    linked = load_dataset(settings)

    assert apart.classes == linked.classes == ["high", "low", "none"]
    assert set(apart.speakers[apart.is_negative]) > set(apart.speakers[~apart.is_negative])
    assert apart.fingerprint == linked.fingerprint


def test_many_recordings_at_once_get_the_answers_of_one_at_a_time(trained, remote):
    _, out, stream = trained
    model = wavesweep.load_model(out / "tiny/best")
    files = [
        *sorted(remote.rglob("*.wav")),
        *[stream] * 3,
        np.tile(read_audio(stream).samples, 2),
        *remote.glob("*/*.wav"),
    ]

    missing, *answers = model.predict_many([remote / "absent.wav", *files])

    assert "absent.wav" in str(missing) and len(files) > model.batch
    assert [each.scores for each in answers] == [pytest.approx(model.predict(file).scores, abs=1e-5) for file in files]
