"""Folders and sheets as people have them give the same clips and labels as their clean twins."""

import os
import random
import shutil
import unicodedata

import numpy as np
import openpyxl
import pytest

from helpers import write_tones, write_wav
from sounds import save
from wavesweep.core.errors import InputError
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.sources import list_source

ROWS = [
    ["path", "label", "speaker", "split"],
    ["a/1.wav", "007", "ann", "train"],
    ["a/2 é.wav", "NA", "bob", "validation"],
    ["b/3.wav", "no", "cy", "validation"],
    ["b/4.wav", "null", "di", "test"],
]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
EXPECTED = [
    (path, label, speaker, ["train", "validation", "test"].index(split)) for path, label, speaker, split in ROWS[1:]
]


def listed(source, **settings):
    return list_source(DataSettings.parse({"source": str(source)} | settings))


def rows_of(source, **settings):
    return [(clip.path, clip.label, clip.group, clip.split) for clip in listed(source, **settings).clips]


@pytest.fixture
def folder(tmp_path):
    for row in ROWS[1:]:
        write_wav(tmp_path / row[0], np.zeros(10))
    return tmp_path


CSV_FORMS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces and quotes": lambda text: text.replace(",", ", ").replace("ann", '"ann"'),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("/", "\\"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "headers": lambda text: text.replace("path,label,speaker,split", "File Name,CATEGORY,Speaker ID,Split"),
    "title and empty rows": lambda text: "Audio\nMy recordings, 2024\n\n" + text.replace("\n", "\n,,,\n"),
    "val and dev": lambda text: text.replace("validation", "Val", 1).replace("validation", "dev"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "other case": lambda text: text.replace(".wav", ".WAV"),
    "bare names": lambda text: text.replace("\na/", "\n").replace("\nb/", "\n").replace(".wav", ""),
    "dot slash": lambda text: text.replace("\na/", "\n./a/"),
    "another machine": lambda text: text.replace("\na/", "\nC:\\Users\\me\\a\\").replace("\nb/", "\n/home/me/b/"),
    "repeated row": lambda text: text + "a/1.wav,007,Ann,train\n",
}


@pytest.mark.parametrize("form", CSV_FORMS)
def test_a_csv_as_people_save_it(form, folder):
    assert rows_of(save(folder / "clips.csv", CSV_FORMS[form](CLEAN))) == EXPECTED


def save_workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Notes about these recordings"])
    sheet = book.create_sheet("clips")
    for row in [["My recordings"], [], *ROWS, []]:
        sheet.append(row)
    sheet["B4"], sheet["B4"].number_format, sheet["H5"] = 7, "000", "a remark"
    book.save(path)
    return path


def test_a_workbook(folder):
    assert rows_of(save_workbook(folder / "clips.XLSX")) == EXPECTED


def test_columns_and_root_cover_the_rest(folder):
    sheet = save(folder / "meta/clips.csv", CLEAN.replace("path,label,speaker", "Aufnahme,Wort,Wer"))
    columns = {"path": "aufnahme", "label": "Wort", "patient": "Wer"}
    assert rows_of(sheet, root=str(folder), columns=columns) == EXPECTED
    with pytest.raises(InputError, match=r"no column 'Word', which data.columns.label names. Did you mean 'Wort'"):
        listed(sheet, columns=columns | {"label": "Word"})


def test_a_sheet_of_patients_joins_to_the_files(tmp_path):
    for name in ["007_a", "007_b", "12_a", "99_a"]:
        write_wav(tmp_path / f"audio/{name}.wav", np.zeros(10))
    sheet = save(tmp_path / "patients.csv", "Patient ID;Age;Class\n7;30;murmur\n12;41;normal\n13;9;normal\n")

    listing = listed(sheet, pattern="{patient}_{place}")

    assert [(clip.path[6:-4], clip.label, clip.group) for clip in listing.clips] == [
        ("007_a", "murmur", "7"),
        ("007_b", "murmur", "7"),
        ("12_a", "normal", "12"),
    ]
    assert [note.rpartition(": ")[2] for note in listing.notes] == ["1, such as audio/99_a.wav.", "1, such as 13."]
    with pytest.raises(InputError, match=r"no 'path' column.*a row for each patient.*data\.pattern"):
        listed(sheet)


def test_labels_that_differ_by_case_or_spaces_are_one_and_it_is_said(folder):
    listing = listed(save(folder / "clips.csv", "path,label\na/1.wav,yes\nb/3.wav, yes\nb/4.wav,YES\na/2 é.wav,no\n"))
    assert [clip.label for clip in listing.clips] == ["yes", "no", "yes", "yes"]
    assert listing.notes == ["' yes' and 'YES' and 'yes' are read as one label, 'yes'."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header with a 'path' or 'text' column"),
        ("path,kind\na.wav,x\n", "no 'label' column among path, kind.*data.columns.label"),
        ("path,label,Label\na.wav,x,y\n", "two columns named 'label'"),
        ("path,label\n", "no rows"),
        ("path,label\na.wav,\n", "line 2: the label is empty"),
        ('path,label\na.wav,"x\nb.wav,y\n', "line 2: .*a quote that is never closed"),
        ("path,label,split\na.wav,x,tets\n", "line 2: 'tets' is not a split. Did you mean 'test'"),
        ("path,label\na.wav,x\na.wav,y\n", "line 3: a.wav is on line 2 too"),
        ("path,label,start,end\na.wav,x,2,1\n", "line 2: from '2' to '1' is not a stretch of time"),
        ("path,label\na.wav,x\n", "1 of 1 recordings cannot be read"),
        pytest.param(
            "path,label\n" + "".join(f"c{n},{n}\n" for n in range(1001)), "1,001 different labels", id="classes"
        ),
        pytest.param("path,label\n" + "," * 100_001, "past the limit of 100,000 characters", id="line"),
        ("path,label\n1.wav,x\n", "line 2: 1.wav could be a/1.wav or b/1.wav"),
    ],
)
def test_a_bad_csv_names_the_file_and_the_cause(text, message, folder):
    write_wav(folder / "b/1.wav", np.zeros(10))
    with pytest.raises(InputError, match=f"clips.csv.*{message}"):
        load_dataset(DataSettings(source=str(save(folder / "clips.csv", text))))


def add_clutter(root):
    for name in [".DS_Store", "é/._s00_0.wav", "é/Thumbs.db", "notes.txt", "__MACOSX/é/s00_0.wav", "docs/plan.txt"]:
        save(root / name, "not sound")


def link(root):
    (root / "b").rename(root.parent / "elsewhere")
    (root / "b").symlink_to(root.parent / "elsewhere")
    (root / "é/loop").symlink_to(root)


def move_each(rename):
    def move(root):
        for file in sorted(root.rglob("*.wav")):
            os.renames(file, root / rename(str(file.relative_to(root))))

    return move


FOLDER_FORMS = {
    "clutter": add_clutter,
    "links": link,
    "upper-case extensions": move_each(lambda path: path.replace(".wav", ".WAV")),
    "decomposed": move_each(lambda path: unicodedata.normalize("NFD", path)),
    "nested": move_each(lambda path: path.replace("/", "/day one/")),
    "wrapped": move_each(lambda path: f"export/My data/{path}"),
    "bytes that are not text": move_each(lambda path: path.replace("_0", os.fsdecode(b"_0\xe9"))),
    "spaces": move_each(lambda path: path.replace("/", " /")),
}


@pytest.mark.parametrize("form", FOLDER_FORMS)
def test_a_folder_as_people_have_it(form, tmp_path):
    clean = write_tones(tmp_path / "clean", {"é": 300, "b": 800, "z": 500}, speakers=3)
    FOLDER_FORMS[form](shutil.copytree(clean, tmp_path / "messy"))

    twins = [
        load_dataset(DataSettings(source=str(tmp_path / name), pattern="{speaker}_{}")) for name in ("clean", "messy")
    ]

    assert twins[1].fingerprint == twins[0].fingerprint
    assert not twins[1].skipped
    assert all(clip.name.encode() for clip in twins[1].clips)


def test_splits_may_lie_under_the_labels_and_a_pattern_may_read_folders(tmp_path):
    for path in ["yes/train/ann/1.wav", "no/Dev/bob/1.wav"]:
        write_wav(tmp_path / path, np.zeros(10))
    assert [row[1:] for row in rows_of(tmp_path, pattern="{speaker}/{}")] == [("no", "bob", 1), ("yes", "ann", 0)]


def test_a_sheet_in_the_folder_is_read_where_it_agrees_with_the_subfolders(tmp_path):
    for path in ["yes/1.wav", "no/2.wav"]:
        write_wav(tmp_path / path, np.zeros(10))
    save(tmp_path / "clips.csv", "file,label,patient\nyes/1.wav,yes,p1\nno/2.wav,no,p2\n")
    assert [clip.group for clip in listed(tmp_path).clips] == ["p2", "p1"]
    write_wav(tmp_path / "yes/new.wav", np.zeros(10))
    assert [clip.group for clip in listed(tmp_path).clips] == ["p2", "p1", ""]

    save(tmp_path / "clips.csv", "file,label,patient\nyes/1.wav,other,p1\nno/2.wav,no,p2\n")
    assert [clip.label for clip in listed(tmp_path).clips] == ["no", "yes", "yes"]
    assert "clips.csv is not read" in listed(tmp_path).notes[0]


def test_a_flat_folder_is_told_its_pattern(tmp_path):
    for name in (f"{digit}_{who}_{take}" for digit in "12" for who in ("ann", "bob", "cy") for take in "01"):
        write_wav(tmp_path / f"{name}.wav", np.zeros(10))
    with pytest.raises(InputError, match=r"data\.pattern=\{label\}_\{speaker\}_\{\}"):
        listed(tmp_path)


def mutated(content, shuffler):
    pieces = [b",", b";", b'"', b"\n", b"\r", b"\0", b"\xff", b"{", b"}", b"[", b"]", b":", b"&a ", b"*a", b"!!", b"-"]
    pieces += [
        b"1e999",
        b".nan",
        b"null",
        b"~x",
        b"..",
        b"/",
        b"\\",
        b"9" * 5000,
        b"path",
        b"fold",
        b"? ",
        b"<<: ",
        b" ",
    ]
    for _ in range(shuffler.randint(1, 3)):
        at = shuffler.randrange(len(content))
        insert = shuffler.choice([shuffler.choice(pieces), b"", content[shuffler.randrange(len(content)) :][:12]])
        content = content[:at] + insert + content[at + shuffler.choice([0, 0, 1, 4]) :]
    return content


STUDY = """name: fuzzed
data: {source: demo, pattern: "{speaker}_{take}", columns: {label: word}, train_size: {grid: [10, 20]}, seconds: 1.0}
encoder:
  kind: curve
  order: {int: [4, 6]}
candidates:
  grid:
    one: {classifier: {kind: res8, width: {choice: [0.5, 1]}}}
training: {learning_rate: {log: [1e-3, 1e-2]}}
search: {trials: 4, limits: {parameters: 1000}, objectives: [accuracy]}
"""


@pytest.mark.parametrize("rounds", [300, pytest.param(6000, marks=pytest.mark.long)])
@pytest.mark.parametrize("name", ["clips.csv", "clips.xlsx", "study.yaml"])
def test_a_fuzzed_file_is_read_or_refused_by_name(name, rounds, folder):
    from wavesweep.core.document import Document
    from wavesweep.study.definition import define

    file, shuffler, refused = folder / name, random.Random(rounds), 0
    original = {"clips.csv": CLEAN.encode(), "study.yaml": STUDY.encode()}.get(name) or save_workbook(file).read_bytes()
    for _ in range(rounds):
        save(file, mutated(original, shuffler))
        try:
            define(Document.read(file)) if name == "study.yaml" else listed(file)
        except InputError as error:
            refused += 1
            assert str(error).startswith(str(file))
            assert len(str(error)) < 6000
    assert 0 < refused < rounds


def test_a_tilde_that_names_no_user_is_part_of_the_name():
    with pytest.raises(InputError, match="~no such user: no such folder"):
        listed("~no such user")
