import os
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import RATE, real_data, write_tones, write_wav
from wavesweep.audio.decode import read_audio
from wavesweep.core.errors import InputError
from wavesweep.core.spreadsheet import guard, unguard
from wavesweep.data import decoding
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.splits import make_partitions
from wavesweep.data.stratify import deal_groups, stratified_order

PATTERN = "{speaker}_{take}"


def load(source, **settings):
    data = DataSettings(source=str(source), **settings)
    dataset = load_dataset(data)
    return dataset, make_partitions(dataset, data)


def speakers(dataset, recordings):
    return {dataset.clips[each].group for each in recordings}


@pytest.mark.parametrize("settings", [{}, {"folds": 3}, {"test_folds": 4}, {"folds": 2, "test_folds": 3}])
def test_no_speaker_is_on_two_sides_and_every_side_has_every_class(tones, settings):
    dataset, partitions = load(tones, pattern=PATTERN, **settings)

    for partition in partitions:
        assert len(partition.folds) == settings.get("folds", 1)
        for fold in partition.folds:
            sides = [fold.train, fold.validation, partition.test]
            assert sum(len(speakers(dataset, side)) for side in sides) == 12
            assert sorted(np.concatenate(sides)) == list(range(72))
            assert all(set(dataset.labels[side]) == {0, 1, 2} for side in sides)
    if "test_folds" in settings:
        assert sorted(np.concatenate([partition.test for partition in partitions])) == list(range(72))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 15)), min_size=1, max_size=80), st.integers(0, 9))
def test_groups_are_dealt_whole(rows, seed):
    labels, groups = np.transpose(rows)
    parts = deal_groups(labels, groups, [0.7, 0.15, 0.15], seed)
    assert all(len(set(parts[groups == group])) == 1 for group in groups)


@given(st.lists(st.integers(1, 40), min_size=2, max_size=5), st.integers(5, 100))
def test_every_training_subset_is_stratified(counts, size):
    labels = np.repeat(np.arange(len(counts)), counts)
    subset = labels[stratified_order(labels, 0)[:size]]
    assert np.abs(np.bincount(subset) - np.multiply(counts, len(subset) / len(labels))).max() <= len(counts)
    assert len(set(subset)) == len(counts)


def test_windows_are_exactly_the_decoded_samples(tones):
    dataset, _ = load(tones)
    expected = [read_audio(tones / clip.path).samples for clip in dataset.clips]
    assert np.array_equal(dataset.read_windows(np.arange(len(dataset))), expected)
    assert (dataset.sample_rate, dataset.window) == (RATE, 400)


def test_audio_is_decoded_once_by_content_and_a_changed_file_is_noticed(tmp_path, monkeypatch):
    first, _ = load(write_tones(tmp_path / "a", seed=7))
    read = []
    monkeypatch.setattr(decoding, "read_audio", lambda file, *rest: read.append(file.name) or read_audio(file, *rest))
    (tmp_path / "a/low/s01_0.wav").touch()
    for folder in (tmp_path / "a", shutil.copytree(tmp_path / "a", tmp_path / "b")):
        assert load(folder)[0].fingerprint == first.fingerprint

    changed = tmp_path / "a/high/s00_0.wav"
    before = changed.stat()
    write_wav(changed, np.full(400, 0.1))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    second, _ = load(tmp_path / "a")

    assert read == ["s00_0.wav"]
    assert second.read_windows(np.array([0])) == pytest.approx(0.1, abs=1e-4)
    assert np.array_equal(*(each.read_windows(np.arange(1, 72)) for each in (first, second)))


def test_a_given_split_is_kept_and_a_training_copy_of_a_test_clip_is_dropped(tmp_path):
    for seed, split in enumerate(["train", "Val", "test"]):
        write_tones(tmp_path / split, speakers=2, seed=seed)
    shutil.copy(tmp_path / "test/low/s00_0.wav", tmp_path / "train/low/leak.wav")

    dataset, (partition,) = load(tmp_path)

    assert {dataset.clips[each].path.partition("/")[0] for each in partition.validation} == {"Val"}
    assert (len(partition.folds[0].train), len(partition.test)) == (12, 12)
    assert dataset.skipped == {"train/low/leak.wav": "a copy of test/low/s00_0.wav, which is in the test split."}


def test_damaged_files_are_skipped_with_their_reasons_up_to_a_share(tmp_path):
    write_tones(tmp_path)
    whole = (tmp_path / "low/s00_0.wav").read_bytes()
    for name, content in {"empty": b"", "cut": whole[:300], "text": b"not sound"}.items():
        (tmp_path / f"low/{name}.wav").write_bytes(content)
    (tmp_path / "low/link.wav").symlink_to("gone.wav")
    (tmp_path / "loose.wav").write_bytes(whole)
    os.mkfifo(tmp_path / "low/pipe.wav")

    dataset, _ = load(tmp_path)

    assert len(dataset) == 72
    assert {name: reason[:9] for name, reason in dataset.skipped.items()} == {
        "loose.wav": "is in no ",
        "low/cut.wav": "truncated",
        "low/empty.wav": "an empty ",
        "low/link.wav": "No such f",
        "low/pipe.wav": "not a reg",
        "low/text.wav": "not audio",
    }
    for file in sorted(tmp_path.glob("mid/*"))[:10]:
        file.write_bytes(b"")
    with pytest.raises(InputError, match="16 of 78 recordings cannot be read, and at most 20%"):
        load(tmp_path)


def test_a_class_of_damaged_files_does_not_vanish(tmp_path):
    (write_tones(tmp_path) / "rare").mkdir()
    (tmp_path / "rare/1.wav").write_text("not sound")
    with pytest.raises(InputError, match="no recording of the class 'rare' can be read"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("test_fold", "settings", "expected"),
    [
        (None, {}, [("1", ["2"]), ("2", ["3"]), ("3", ["4"]), ("4", ["1"])]),
        (None, {"folds": 4}, [("4", ["1", "2", "3"])]),
        (1, {}, [("", ["2", "3", "4"])]),
    ],
)
def test_a_fold_column_gives_the_folds(test_fold, settings, expected, tones, tmp_path):
    rows = ["path,label,Fold,split"]
    for number, file in enumerate(sorted(tones.rglob("*.wav"))):
        rows.append(f"{file},{file.parent.name},{number % 4 + 1},{'test' if number % 4 + 1 == test_fold else 'train'}")
    (tmp_path / "clips.csv").write_text("\n".join(rows))

    dataset, partitions = load(tmp_path / "clips.csv", **settings)

    def fold_of(recordings):
        assert len(recordings) == 18
        return "".join({dataset.clips[each].fold for each in recordings})

    assert [(fold_of(each.test), [fold_of(fold.validation) for fold in each.folds]) for each in partitions] == expected
    assert all(not set(fold.train) & {*fold.validation, *each.test} for each in partitions for fold in each.folds)


def test_start_and_end_cut_clips_and_one_files_clips_stay_together(tmp_path):
    random, rows = np.random.default_rng(0), ["path,label,start,end"]
    for number in range(8):
        write_wav(tmp_path / f"{number}.wav", random.uniform(-0.5, 0.5, RATE))
        rows += [f"{number}.wav,a,0.1,0.2", f"{number}.wav,b,0.5,0.6"]
    (tmp_path / "clips.csv").write_text("\n".join([*rows, "0.wav,a,100,200"]))

    dataset, (partition,) = load(tmp_path / "clips.csv")

    assert np.array_equal(dataset.read_windows(np.array([3]))[0], read_audio(tmp_path / "1.wav").samples[2000:2400])
    assert all(each ^ 1 in partition.test for each in partition.test)
    assert "Give start and end in seconds" in dataset.skipped["0.wav#t=100.0,200.0"]


@given(st.text("=+-@'\t 1.a"))
def test_guarded_text_is_never_a_formula_and_comes_back_whole(text):
    assert unguard(guard(text)) == text
    assert not guard(text).lstrip(" ").startswith(("=", "@", "\t"))


@pytest.mark.long
def test_speech_commands_excerpt_gets_its_published_split():
    _, (partition,) = load(real_data("speech_commands_mini"))
    assert (len(partition.folds[0].train), len(partition.validation), len(partition.test)) == (6289, 863, 845)
