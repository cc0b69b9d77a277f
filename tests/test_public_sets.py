"""The built-in sources, against a local server that holds small archives in the true layouts."""

import hashlib
import http.server
import subprocess
import sys
import tarfile
import threading
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import av
import numpy as np
import pytest

from helpers import RATE, ROOT, read_csv, real_data, tone, write_wav
from wavesweep.core.errors import InputError, RunError
from wavesweep.data.download import recordings_digest
from wavesweep.data.load import load_dataset
from wavesweep.data.public_sets import ARCHIVES, KEYWORDS
from wavesweep.data.settings import DataSettings

OTHER_WORDS = [f"word{number}" for number in range(25)]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("originals"), np.random.default_rng(0)
    words = [*KEYWORDS, *OTHER_WORDS]
    for word in words:
        for speaker in "abcd":
            write_wav(folder / "commands" / word / f"{speaker}_nohash_0.wav", tone(500, random))
    write_wav(folder / "commands/_background_noise_/tap.wav", tone(50, random, seconds=20))
    for name, speaker in (("validation_list.txt", "a"), ("testing_list.txt", "b")):
        (folder / "commands" / name).write_text("".join(f"{word}/{speaker}_nohash_0.wav\n" for word in words))
    for name in (f"{digit}_{speaker}_0.wav" for digit in range(10) for speaker in ("theo", "lucas")):
        write_wav(folder / "digits/free-spoken-digit-dataset-26eb9aa/recordings" / name, tone(500, random))
    for source, name in (("commands", "speech_commands_v0.02"), ("digits", "fsdd")):
        with tarfile.open(folder / f"{name}.tar.gz", "w:gz") as archive:
            archive.add(folder / source, ".")
    return folder


@pytest.fixture
def mirror(originals, tmp_path, monkeypatch):
    state = SimpleNamespace(requests=0, cut=False, swap=False)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            names = {"/fsdd.tar.gz", "/speech_commands_v0.02.tar.gz"}
            content = (originals / ((names - {self.path}).pop() if state.swap else self.path)[1:]).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if state.cut else content)

    sums = {
        "speech_commands": hashlib.sha256((originals / "speech_commands_v0.02.tar.gz").read_bytes()).hexdigest(),
        "fsdd": recordings_digest(originals / "digits"),
    }
    for name, checksum in sums.items():
        monkeypatch.setitem(ARCHIVES, name, replace(ARCHIVES[name], sha256=checksum))
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("WAVESWEEP_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("WAVESWEEP_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield state
        server.shutdown()


def load(source, **settings):
    return load_dataset(DataSettings(source=source, **settings))


def test_speech_commands_is_fetched_once_for_all_three_tasks_with_official_splits(mirror):
    tasks = {35: load("speech_commands"), 12: load("speech_commands_12"), 10: load("speech_commands_10")}

    assert mirror.requests == 1
    for classes, dataset in tasks.items():
        assert len(dataset.classes) == classes
        counts = Counter((clip.label, clip.split) for clip in dataset.clips)
        assert all([counts[label, split] for split in range(3)] == [2, 1, 1] for label in dataset.classes)
        assert {clip.split for clip in dataset.clips if clip.group == "b"} == {2}
        assert len(dataset.background) == 1
    silence = sorted((clip.span, clip.split) for clip in tasks[12].clips if clip.label == "_silence_")
    assert [split for _, split in silence] == [0, 0, 1, 2]
    assert silence[1][0][1] <= silence[2][0][0] < silence[2][0][1] <= silence[3][0][0]


def test_fsdd_has_digits_and_speakers(mirror):
    dataset = load("fsdd")
    assert (dataset.classes, {clip.group for clip in dataset.clips}) == (list("0123456789"), {"theo", "lucas"})


@pytest.mark.parametrize("source", ["speech_commands", "fsdd"])
@pytest.mark.parametrize(("fault", "message"), [("cut", "could not be downloaded"), ("swap", "checksum")])
def test_a_bad_download_leaves_nothing_and_the_next_one_works(mirror, tmp_path, source, fault, message):
    setattr(mirror, fault, True)
    with pytest.raises(RunError, match=message):
        load(source)
    assert not any(path.is_dir() for path in (tmp_path / "cache/downloads").iterdir())

    setattr(mirror, fault, False)
    assert len(load(source)) in (140, 20)


@pytest.mark.parametrize(
    ("source", "copy", "clips"),
    [("speech_commands_10", "commands", 40), ("fsdd", "digits", 20), ("fsdd", "fsdd.tar.gz", 20)],
)
def test_a_local_copy_needs_no_download(mirror, originals, source, copy, clips):
    assert len(load(source, local_copy=str(originals / copy))) == clips
    assert mirror.requests == 0


def test_a_wrong_local_archive_is_refused_and_kept(mirror, originals):
    with pytest.raises(InputError, match=r"fsdd.tar.gz: not the archive of speech_commands"):
        load("speech_commands", local_copy=str(originals / "fsdd.tar.gz"))
    assert (originals / "fsdd.tar.gz").exists()


def test_the_checksum_of_fsdd_is_that_of_the_real_recordings():
    assert recordings_digest(real_data("fsdd")) == ARCHIVES["fsdd"].sha256


def test_librispeech_script_makes_a_csv_of_the_frequent_words(tmp_path):
    for subset, speaker in (("train-clean-100", "19"), ("dev-clean", "84"), ("test-clean", "61")):
        chapter, name = tmp_path / "LibriSpeech" / subset / speaker / "7", f"{speaker}-7-0000"
        with av.open(
            write_wav(chapter / "a.wav", tone(int(speaker), np.random.default_rng(int(speaker)), 1))
        ) as source:
            frames = list(source.decode())
        with av.open(chapter / f"{name}.flac", "w") as container:
            stream = container.add_stream("flac", rate=RATE, layout="mono")
            container.mux([packet for frame in [*frames, None] for packet in stream.encode(frame)])
        words = [("THE", 0.1, 0.1), ("CAT", 0.2, 0.1), ("THE", 0.3, 0.15), ("DOG", 0.5, 0.2), ("DOG", 0.7, 0.2)]
        lines = [f"{name} 1 {start} {duration} {word} 1.00\n" for word, start, duration in words]
        (tmp_path / f"{subset}-selected-1000.txt").write_text("".join(lines))
    paths = [tmp_path / "LibriSpeech", tmp_path, tmp_path / "words.csv"]
    script = [sys.executable, ROOT / "scripts/librispeech_words.py", *paths]

    subprocess.run([*script, "--occurrences", "2", "3"], check=True)

    rows = [row for row in read_csv(tmp_path / "words.csv") if row["split"] == "test"]
    assert [(row["label"], row["start"], row["end"], row["speaker"]) for row in rows] == [
        ("the", "0.1", "0.2", "61"),
        ("the", "0.3", "0.45", "61"),
        ("dog", "0.5", "0.7", "61"),
        ("dog", "0.7", "0.9", "61"),
    ]
    assert len(load(str(tmp_path / "words.csv"))) == 12


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("crema_d", {"1001_DFA_ANG_XX.wav": ["angry", "1001"], "1002_IEO_FEA_HI.wav": None}),
        (
            "pascal",
            {
                "Atraining_murmur/201101051104.wav": ["murmur", "a20110105"],
                "set_b/extrastole__127_1306764300147_C2.wav": None,
                "set_b/normal_noisynormal_103_1305031931979_D1.wav": ["normal", "b103"],
            },
        ),
    ],
)
def test_sheets_for_the_firwin_papers_sets_name_labels_and_people(name, files, tmp_path):
    for file in files:
        write_wav(tmp_path / file, np.zeros(8))
    subprocess.run([sys.executable, ROOT / "scripts/firwin_sheets.py", name, tmp_path], check=True)
    rows = [list(row.values()) for row in read_csv(tmp_path / "clips.csv")]
    assert rows == [[file, *expected] for file, expected in files.items() if expected]
