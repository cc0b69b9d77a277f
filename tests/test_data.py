import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import RATE, real_data, write_tones, write_wav
from wavesweep.audio.decode import read_audio
from wavesweep.core.errors import InputError
from wavesweep.core.spreadsheet import guard, unguard
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.sources import list_source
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


def test_audio_is_decoded_once_and_again_when_a_file_changes(tmp_path):
    write_tones(tmp_path / "a")
    first, _ = load(tmp_path / "a")
    written = first.samples_file.stat().st_mtime_ns
    assert load(tmp_path / "a")[0].samples_file.stat().st_mtime_ns == written
    assert load(shutil.copytree(tmp_path / "a", tmp_path / "b"))[0].fingerprint == first.fingerprint

    write_wav(tmp_path / "a/low/s00_0.wav", np.full(400, 0.1))
    assert load(tmp_path / "a")[0].fingerprint != first.fingerprint


def test_copies_stay_on_one_side(tmp_path):
    for file in list(write_tones(tmp_path).rglob("*.wav")):
        shutil.copy(file, file.with_stem(f"{file.stem} copy"))
    dataset, (partition,) = load(tmp_path)
    sides = [partition.folds[0].train, partition.validation, partition.test]
    assert sum(len({dataset.digests[each] for each in side}) for side in sides) == 72


def test_a_given_split_is_kept_and_a_training_copy_of_a_test_clip_is_dropped(tmp_path):
    for seed, split in enumerate(["train", "Val", "test"]):
        write_tones(tmp_path / split, speakers=2, seed=seed)
    shutil.copy(tmp_path / "test/low/s00_0.wav", tmp_path / "train/low/leak.wav")

    dataset, (partition,) = load(tmp_path)

    assert {dataset.clips[each].path.partition("/")[0] for each in partition.validation} == {"Val"}
    assert (len(partition.folds[0].train), len(partition.test)) == (12, 12)
    assert dataset.skipped == {"train/low/leak.wav": "a copy of test/low/s00_0.wav, which is in the test split."}


def test_a_damaged_file_is_skipped_with_its_reason_and_clutter_is_ignored(tmp_path):
    write_tones(tmp_path)
    for name in ["low/broken.wav", "low/._s00_0.wav", "low/notes.txt", ".DS_Store"]:
        (tmp_path / name).write_text("not sound")
    dataset, _ = load(tmp_path)
    assert (len(dataset), list(dataset.skipped)) == (72, ["low/broken.wav"])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", "),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("path,label,speaker", "Path,LABEL,Speaker ID"),
        lambda text: "My recordings\n\n" + text.replace("\n", "\n,,\n"),
        lambda text: text.replace("/", "\\"),
    ],
)
def test_a_csv_as_people_save_it_reads_like_a_clean_one(change, tmp_path):
    clean = "path,label,speaker\na/1.wav,yes,ann\na/2.wav,no,bob\n"
    (tmp_path / "clean.csv").write_text(clean)
    (tmp_path / "saved.csv").write_bytes(change(clean).encode())
    listings = [list_source(DataSettings(source=str(tmp_path / name))) for name in ("clean.csv", "saved.csv")]
    assert listings[0] == listings[1]
    assert [(clip.label, clip.group) for clip in listings[0].clips] == [("yes", "ann"), ("no", "bob")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header with a 'path' column"),
        ("path,kind\na.wav,x\n", "no 'label' column"),
        ("path,label\n", "no rows"),
        ("path,label\na.wav,\n", "line 2: the label is empty"),
        ("path,label,split\na.wav,x,tets\n", "line 2: 'tets' is not a split. Did you mean 'test'"),
        ("path,label\na.wav,x\na.wav,y\n", "line 3: a.wav is on line 2 too"),
        ("path,label,start,end\na.wav,x,2,1\n", "line 2: from '2' to '1' is not a stretch of time"),
        ("path,label\na.wav,x\n", "1 of 1 recordings cannot be read"),
    ],
)
def test_a_bad_csv_names_the_file_and_the_cause(text, message, tmp_path):
    (tmp_path / "clips.csv").write_text(text)
    with pytest.raises(InputError, match=f"clips.csv.*{message}"):
        load(tmp_path / "clips.csv")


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
