"""What would make a score too good is stopped, or said next to the score."""

import json
import shutil

import numpy as np
import pytest
import soxr

import wavesweep
from helpers import RATE, command, read_csv, real_data, run_inline, save_study, tiny_study, tone, write_tones, write_wav
from sounds import encoded, in_room, save, voice
from wavesweep.core.errors import InputError
from wavesweep.data.clip import Clip
from wavesweep.data.load import load_dataset
from wavesweep.data.pattern_hints import suggest_pattern
from wavesweep.data.settings import DataSettings
from wavesweep.data.splits import make_partitions
from wavesweep.report.wording import verdict

COPIES = {
    "exact.flac": lambda sound: encoded(sound, 16_000),
    "quiet.flac": lambda sound: encoded(0.13 * sound, 16_000),
    "inverted.flac": lambda sound: encoded(-sound, 16_000),
    "8k.flac": lambda sound: encoded(soxr.resample(sound, 16_000, 8000), 8000),
    "44k.mp3": lambda sound: encoded(soxr.resample(sound, 16_000, 44_100), 44_100, "a.MP3"),
    "delayed.mp3": lambda sound: encoded(sound, 16_000, "a.MP3", piped=True),
    "phone.m4a": lambda sound: encoded(sound, 16_000, "a.m4a"),
    "browser.webm": lambda sound: encoded(sound, 16_000, "a.webm"),
}


def load(source, **settings):
    return load_dataset(DataSettings(source=str(source), **settings))


def check(source, **data):
    return wavesweep.check_study(tiny_study(source, data={"pattern": None} | data)).data


def test_copies_in_every_disguise_are_found_and_stay_on_one_side(tmp_path):
    random = np.random.default_rng(0)
    for number in range(48):
        sound = voice(random, hertz=150)
        write_wav(tmp_path / f"{number % 2}/{number}-first.wav", sound, 16_000)
        name = list(COPIES)[number % len(COPIES)]
        save(tmp_path / f"{number % 2}/{number}-{name}", COPIES[name](sound))

    dataset = load(tmp_path)
    (partition,) = make_partitions(dataset, DataSettings(source="x"))

    assert [len({clip.path.partition("-")[0] for clip in each}) for each in dataset.copies] == [1] * 48
    sides = [partition.folds[0].train, partition.validation, partition.test]
    assert sum(len({dataset.clips[each].path.partition("-")[0] for each in side}) for side in sides) == 48


@pytest.mark.parametrize("kind", ["hum", "one noise track"])
def test_recordings_that_only_share_a_background_are_not_copies(kind, tmp_path):
    random = np.random.default_rng(0)
    for number in range(30):
        hum = 0.5 * np.sin(2 * np.pi * 200 * np.arange(16_000) / 16_000) + random.normal(0, 0.001, 16_000)
        word = in_room(voice(random), np.random.default_rng(1), 0.2, seconds=1)
        write_wav(tmp_path / f"{number % 2}/{number}.wav", hum if kind == "hum" else word, 16_000)
    assert load(tmp_path).copies == []


def test_a_training_copy_is_dropped_from_a_given_split_and_disagreeing_labels_are_listed(tmp_path):
    random = np.random.default_rng(0)
    for split in ("train", "val", "test"):
        for number in range(6):
            write_wav(tmp_path / f"{split}/{'ab'[number % 2]}/{number}.wav", sound := voice(random), 16_000)
    save(tmp_path / "train/a/leak.mp3", COPIES["44k.mp3"](0.5 * sound))

    data = check(tmp_path)

    assert (data.train, data.validation, data.test, data.dropped_copies) == (6, 6, 6, 1)
    assert [(each.file, each.reason) for each in data.skipped] == [
        ("train/a/leak.mp3", "a copy of test/b/5.wav, which is in the test split.")
    ]
    assert [(each.files, each.disagree) for each in data.copies] == [(["test/b/5.wav", "train/a/leak.mp3"], True)]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("{label}/{who}_{take}.wav", "{speaker}_{}"),
        ("{label}/{label}-{who}-{take}.wav", "{}-{speaker}-{}"),
        ("{label}/{who}/{take}.wav", "{speaker}/{}"),
        ("{label}/{label}_{number}.wav", None),
        ("{label}/{number}.wav", None),
    ],
)
def test_a_pattern_is_suggested_only_where_names_seem_to_carry_a_speaker(name, pattern):
    people = [(who, take) for who in ("ann", "bob", "cy", "di") for take in range(5)]
    clips = [
        Clip(name.format(label=label, who=who, take=take, number=number), label)
        for label in ("yes", "no")
        for number, (who, take) in enumerate(people)
    ]
    assert suggest_pattern(clips) == pattern


@pytest.mark.parametrize("clue", [None, "duration", "loudness", "sample rate"])
def test_labels_that_follow_from_how_files_were_recorded_are_noticed(clue, tmp_path):
    random = np.random.default_rng(0)
    for number in range(80):
        odd = number % 2
        rate = 8000 if clue == "sample rate" and odd else RATE
        sound = tone(300 + 500 * odd, random, random.uniform(0.1, 0.15) + 0.1 * (clue == "duration" and odd), rate=rate)
        write_wav(
            tmp_path / f"{odd}/{number}.wav",
            sound * random.uniform(0.5, 1) / (1 + 4 * (clue == "loudness" and odd)),
            rate,
        )

    data = check(tmp_path)

    assert data.shortcut.strongest_clue == clue
    assert any("guessed from how the files were recorded" in each for each in data.warnings) == bool(clue)


def test_check_shows_everything_before_training(tmp_path):
    folder = write_tones(tmp_path / "data")
    shutil.copy(folder / "low/s00_0.wav", folder / "mid/s00_2.wav")
    write_wav(folder / "LOW/s01_2.wav", tone(300, np.random.default_rng(9)), 8000)
    write_wav(folder / "rare/s01_0.wav", tone(100, np.random.default_rng(9)))
    save(folder / "low/s02_2.wav", b"")
    study = save_study(tmp_path, tiny_study(folder, data={"pattern": None}))

    shown = command("check", study).stdout

    for expected in [
        "75 recordings of 4 classes",
        "'LOW' and 'low' are read as one label",
        "Chosen from the data: data.sample_rate, data.seconds",
        "Durations: 0.05 to 0.10 seconds",
        "4,000 Hz (74), 8,000 Hz (1)",
        "may not hold for new speakers",
        "data.pattern={speaker}_{}",
        "not fully scored: 'rare'",
        "labels disagree: low/s00_0.wav (low), mid/s00_2.wav (mid)",
        "Skipped low/s02_2.wav: an empty file",
    ]:
        assert expected in shown
    assert ["rare", "1", "0", "0", "0.1"] in [line.split() for line in shown.splitlines()]


def test_a_shared_speaker_stands_next_to_the_score_and_a_wrong_label_tops_the_mistakes(tones, tmp_path):
    rows = [["path", "label", "speaker", "split"]]
    for file in sorted(tones.rglob("*.wav")):
        split = {"s00_0": "test", "s01": "test", "s02": "dev"}
        rows.append(
            [str(file), file.parent.name, file.stem[:3], split.get(file.stem, split.get(file.stem[:3], "train"))]
        )
    rows[-1][1] = "high"
    study = tiny_study(save(tmp_path / "clips.csv", "\n".join(map(",".join, rows))), training={"epochs": 12})

    summary = run_inline(study, tmp_path / "runs")

    assert any("1 speaker on more than one side (s00)" in each for each in verdict(summary))
    assert [(each.file, each.label, each.predicted) for each in summary.best.mistakes] == [(rows[-1][0], "high", "mid")]
    page = (tmp_path / "runs/tiny/report.html").read_text()
    assert rows[-1][0] in page
    assert "<audio" not in page


@pytest.mark.parametrize("data", [{}, {"pattern": None}, {"folds": 3}, {"test_folds": 2}])
def test_added_recordings_move_no_old_one_and_the_old_best_is_tried_first(data, tmp_path):
    folder, out = write_tones(tmp_path / "data", noise=1), tmp_path / "runs"
    study = tiny_study(folder, data=data, training={"epochs": 2}, search={"trials": 2}, confirm={"test": False})
    old = run_inline(study, out)
    before = read_csv(out / "tiny/splits.csv")
    for file in write_tones(tmp_path / "more", speakers=5, seed=1).rglob("*.wav"):
        file.rename(
            folder / file.parent.name / file.name.replace("s0", "s0" if file.stem < "s02" else "a").replace("_", "_9")
        )
    study["search"] |= {"start_from": "tiny", "seed": 5}

    new = run_inline(study, out)

    after = read_csv(out / "tiny/splits.csv")
    assert len(after) == 102
    assert [row for row in before if row not in after] == []
    assert new.trials[0].params == old.best.params
    study["search"]["trials"] = 3
    assert run_inline(study, out).trials[:2] == new.trials[:2]
    assert read_csv(out / "tiny/splits.csv") == after


def test_starting_from_an_unknown_study_is_refused_before_anything_is_written(tones, tmp_path):
    with pytest.raises(InputError, match=r"search\.start_from: .* no finished study named 'old'"):
        run_inline(tiny_study(tones, search={"start_from": "old"}), tmp_path / "runs")
    assert not (tmp_path / "runs").exists()


@pytest.mark.long
def test_the_arabic_set_is_mostly_copies_and_spoken_digits_have_none():
    arabic = load(real_data("arabic"))
    assert len(set(arabic.digests)) == 830
    # Each command was also saved two or three times over, with samples that differ slightly.
    assert 460 <= len(set(arabic.copy_sets)) <= 475
    assert all(len(set(arabic.table["length"][arabic.copy_sets == each])) == 1 for each in arabic.copy_sets)
    assert load(real_data("fsdd"), pattern="{label}_{speaker}_{take}").copies == []


@pytest.mark.long
@pytest.mark.parametrize(
    ("source", "speakers"),
    [
        ("arabic", 0),
        ("crema_d", 91),
        ("fsdd", 6),
        ("lithuanian", 28),
        ("lithuanian/paper_split.csv", 28),
        ("pascal", 191),
        ("speech_commands_mini", 1749),
    ],
)
def test_real_sets_run_as_they_lie(source, speakers, tmp_path):
    study = tiny_study(real_data(source), data={"pattern": "{label}_{speaker}_{take}" if source == "fsdd" else None})
    study |= {"search": {"trials": 1}, "training": {"epochs": 1}, "confirm": {"test": False, "finalists": 0}}
    run_inline(study, tmp_path)
    data = json.loads((tmp_path / "tiny/summary.json").read_text())["data"]
    assert (data["speakers"], data["skipped"]) == (speakers, [])
