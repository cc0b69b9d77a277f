import csv

import numpy as np
import pytest

import wavesweep
from helpers import RATE, tiny_study, tone
from sounds import encoded
from wavesweep.data.settings import DataSettings
from wavesweep.data.sources import list_source

HEADER = ["client_id", "path", "sentence", "up_votes", "down_votes", "age", "gender", "accent", "locale", "segment"]
WORDS = {"ერთი": 300, "ორი": 800, "пӗрре": 1500}
ROWS = [
    [f"{speaker:0128x}", f"common_voice_ka_{speaker}{hertz}.mp3", word, "2", "0", "", "", "", "ka", "Benchmark"]
    for speaker in range(10)
    for word, hertz in WORDS.items()
]


def write_list(file, rows):
    file.write_text("".join("\t".join(row) + "\n" for row in [HEADER, *rows]), encoding="utf-8")
    return file


def listed(source):
    return [(clip.path, clip.label, clip.group) for clip in list_source(DataSettings(source=str(source))).clips]


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "clips").mkdir()
    for number, row in enumerate(ROWS):
        samples = tone(WORDS[row[2]], np.random.default_rng(number), seconds=0.3, rate=2 * RATE).astype("float32")
        (tmp_path / "clips" / row[1]).write_bytes(encoded(samples, 2 * RATE, "a.MP3"))
    write_list(tmp_path / "validated.tsv", ROWS)
    write_list(tmp_path / "train.tsv", ROWS[:3])
    return tmp_path


def test_a_language_folder_is_split_by_client(corpus):
    data = wavesweep.check_study(tiny_study(corpus) | {"data": {"source": str(corpus)}}).data

    assert data.classes == sorted(WORDS)
    assert data.train + data.validation + data.test == len(ROWS)
    assert data.train % 3 == data.validation % 3 == 0  # each client said all three words
    assert listed(corpus) == listed(corpus / "validated.tsv") == sorted((row[1], row[2], row[0]) for row in ROWS)


@pytest.mark.parametrize("segment", ["Benchmark", "Singleword Benchmark", ""])
def test_sentences_and_their_stray_quotes_are_passed_over(segment, corpus):
    others = ['"It opens a quote', 'and never, "ever" closes it.', *["Alone!"] * bool(segment)]
    sentences = [["someone", f"{number}.mp3", text, *[""] * 7] for number, text in enumerate(others)]
    words = [[*row[:2], f"{row[2]}.", *row[3:-1], segment] for row in ROWS]

    assert listed(write_list(corpus / "whole.tsv", sentences + words)) == listed(corpus)


@pytest.mark.parametrize("separator", ",;\t")
def test_a_list_that_a_spreadsheet_saved_gives_the_same_clips(separator, corpus):
    with (corpus / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([list(map(str.upper, HEADER)), *ROWS])

    assert listed(corpus / "saved.csv") == listed(corpus)


def test_a_list_with_no_single_words_is_refused(corpus):
    with pytest.raises(wavesweep.InputError, match=r"long\.tsv: holds no single words"):
        listed(write_list(corpus / "long.tsv", [["someone", "1.mp3", "two words"]]))
