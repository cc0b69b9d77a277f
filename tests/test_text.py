"""Text as a signal: sheets of posts, both encodings, and prediction."""

import math

import numpy as np
import openpyxl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import wavesweep
from helpers import command, read_csv, run_inline, tiny_study, write_posts
from wavesweep.core.encoder import Signal
from wavesweep.core.errors import InputError
from wavesweep.core.text import post_samples, posts_in
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.encoders.text_signals import ClassTfidf, ReleasedEncoding
from wavesweep.encoders.tfidf import BagOfWords
from wavesweep.tracking.pyfunc import BundleModel

CLEAN = 'text,label\nso good,glad\n"bad, so ""bad""",sad\n@ann café time,glad\n'


def loaded(file, content=None, **settings):
    if content is not None:
        file.write_bytes(content.encode())
    return load_dataset(DataSettings.parse({"source": str(file), **settings}))


@pytest.mark.parametrize(
    "content",
    [
        '\ufeffMy posts\r\n\r\nLabel;Tweet\r\nsad;"bad, so ""bad"""\r\n;\r\nGlad ;so  good\r\nglad;@bo café time\r\n',
        'id\tsentiment\tcontent\n1\tglad\t"so\ngood"\n2\tsad\tbad, so "bad"\n3\tglad\t@ann cafe\u0301 time',
    ],
)
def test_a_sheet_as_people_save_it_gives_the_same_posts(content, tmp_path):
    assert loaded(tmp_path / "messy.csv", content).fingerprint == loaded(tmp_path / "clean.csv", CLEAN).fingerprint


def test_a_workbook_and_a_folder_with_one_sheet_give_the_same_posts(tmp_path):
    clean = loaded(tmp_path / "clean.csv", CLEAN)
    assert loaded(tmp_path).fingerprint == clean.fingerprint
    book = openpyxl.Workbook()
    for row in [("text", "label"), *((clip.text, clip.label) for clip in clean.clips)]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert loaded(tmp_path / "book.xlsx").fingerprint == clean.fingerprint
    assert [clip.name for clip in clean.clips] == [f"clean.csv#line={line}" for line in (4, 3, 2)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\n ,a\n", "line 2: the text is empty"),
        ("text,label\nwell, yes,a\n", "line 2: more cells than the header"),
        ('text,label\n"hm,a\nfine,b\n"so" what,a\n', "line 2: .*a quote that is never closed"),
        ("text,mood\nhello,a\n", "no 'label' column among text, mood"),
        ("take,text,label\na.wav,hello,a\n", "no 'path' column among take, text, label"),
    ],
)
def test_a_bad_sheet_names_the_line_and_the_cause(content, message, tmp_path):
    with pytest.raises(InputError, match=f"posts.csv.*{message}"):
        loaded(tmp_path / "posts.csv", content)


def test_a_transcript_beside_a_path_is_not_taken_for_the_signal(tones, tmp_path):
    content, root = "path,text,label\nlow/s00_0.wav,a hum,low\nmid/s00_0.wav,a beep,mid\n", str(tones)
    assert loaded(tmp_path / "clips.csv", content, root=root).input == "sound"
    assert loaded(tmp_path / "clips.csv", root=root, columns={"text": "text"}).input == "text"


def test_repeated_posts_and_one_authors_posts_stay_together(tmp_path):
    content = "text,label,author\n@a Hi,x,p\n@b hi,y,q\nother,x,q\nalone,y,r\n"
    dataset = loaded(tmp_path / "posts.csv", content)
    assert [clip.text for clip in dataset.clips] == ["@user Hi", "@user hi", "alone", "other"]
    assert dataset.groups.tolist() == [0, 0, 1, 0]


@given(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), min_size=1))
def test_any_text_survives_being_a_window(post):
    assert posts_in(np.pad(post_samples(post), 3)[None].astype(np.float32)) == [post]


def released_by_hand(post, corpus_length):
    steps = [[-1] * 3]
    for span in (post[first : first + 5] for first in range(len(post))):
        counts = [span.count(character) for character in span]
        steps += [[n / len(span), math.log(len(post) / n), math.log(corpus_length / n)] for n in counts]
    return torch.tensor([*steps, [-2] * 3, *[[0.0] * 3] * 1024][:1024]).T


@given(st.lists(st.text("ab é😀", min_size=1, max_size=9), min_size=1, max_size=3), st.sampled_from([1, 23, 41, 300]))
def test_the_released_encoding_follows_its_description(pieces, repeats):
    posts, encoding = [piece * repeats for piece in pieces], ReleasedEncoding()
    encoding.fit(posts, None, None)
    expected = torch.stack([released_by_hand(post, len("".join(posts))) for post in posts])
    torch.testing.assert_close(encoding.signal(posts), expected)


def test_a_training_posts_own_label_does_not_show_in_its_signal():
    posts, labels = [f"word{n} {['sun', 'rain'][n % 2]}" for n in range(200)], np.arange(200) % 2

    def fitted(labels):
        step = ClassTfidf(Signal(1, 16, "text", 2), vocabulary=300)
        step.fit(posts, labels, groups=np.arange(200) // 2)
        return step

    step, relabelled = fitted(labels), fitted(np.concatenate([[1], labels[1:]]))
    signal = step.signal(posts)

    assert signal.shape == (200, 2, 8)
    assert not signal[:, :, 0].any()  # a word that no other post has tells nothing
    assert signal[:, :, 1].argmax(1).tolist() == labels.tolist()
    assert relabelled.signal(posts[:1]).equal(signal[:1])
    assert step.eval().signal(posts)[:, :, 0].argmax(1).tolist() == labels.tolist()  # as it would leak


def test_plain_tfidf_is_scikit_learns():
    from sklearn.feature_extraction.text import TfidfVectorizer

    posts, bag = ["the cat sat", "The dog sat on the cat", "dog days"], BagOfWords(20)
    bag.fit(posts, None, None)
    ours, theirs = bag.signal(posts), TfidfVectorizer().fit_transform(posts).toarray()
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-6)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    study = tiny_study(
        write_posts(folder / "posts.csv"),
        encoder={"kind": "firwin", "filters": 4, "chunks": 1},
        classifier={"kind": "mlp", "hidden": 16},
        training={"epochs": 8, "noise": 0.5, "speed": 0.1},
        search={"trials": 1},
    )
    run_inline(study, folder)
    return folder


def test_a_study_learns_from_training_posts_alone(folder):
    summary, model = wavesweep.load_summary("tiny", folder), wavesweep.load_model(folder / "tiny/best")
    posts = {clip.name: clip for clip in loaded(folder / "posts.csv").clips}
    trained = [posts[row["path"]] for row in read_csv(folder / "tiny/splits.csv") if row["split"] == "train"]
    alone = ClassTfidf(Signal(1, model.manifest.samples, "text", 2), 8000)
    alone.fit(
        [clip.text for clip in trained], np.array([clip.label == "sad" for clip in trained], int), range(len(trained))
    )

    assert summary.best.test.accuracy == 1
    assert summary.data.warnings == []
    assert model.model.encoder.prepare.table.allclose(alone.table)
    assert "120 posts of 2 classes" in (folder / "tiny/report.html").read_text()


def test_predict_gives_the_studys_scores_from_a_string_a_file_and_mlflow(folder, tmp_path):
    model, row = wavesweep.load_model(folder / "tiny/best"), read_csv(folder / "tiny/predictions.csv")[0]
    post = read_csv(folder / "posts.csv")[int(row["path"].rpartition("=")[2]) - 2]["text"]
    (tmp_path / "post.txt").write_text(f"\ufeff{post}\r\n", "utf-8")

    assert model.predict(post).scores["sad"] == pytest.approx(float(row["score_sad"]), abs=1e-5)
    assert model.predict(tmp_path / "post.txt") == model.predict(post)
    assert BundleModel(model).predict([post, "awful"])[0, 1] == pytest.approx(float(row["score_sad"]), abs=1e-5)
    assert command("predict", folder / "tiny/best", "--text", "so lonely").stdout.startswith("so lonely\tsad\t")


def test_a_long_post_is_judged_by_all_of_it(folder):
    model = wavesweep.load_model(folder / "tiny/best")
    for word, label in (("lovely ", "glad"), ("awful ", "sad")):
        assert model.predict("the bus now " * 10 + word * 200).label == label


@pytest.mark.parametrize(
    ("given", "message"),
    [("", "is empty"), ("a" * 100_001, "past the limit"), (np.zeros(9), "reads text")],
    ids=range(3),
)
def test_what_is_no_post_is_refused(given, message, folder):
    with pytest.raises(InputError, match=message):
        wavesweep.load_model(folder / "tiny/best").predict(given)


def test_evaluate_leaves_out_seen_posts_and_refuses_sound(folder, tones):
    evaluation = wavesweep.evaluate(folder / "tiny/best", folder / "posts.csv")
    assert evaluation.clips == wavesweep.load_summary("tiny", folder).data.test
    with pytest.raises(InputError, match="holds sound, and the model reads text"):
        wavesweep.evaluate(folder / "tiny/best", tones)


def test_an_encoder_for_sound_is_refused_before_anything_trains(folder):
    with pytest.raises(InputError, match=r"curve encoder cannot read text\. Use firwin or tfidf"):
        wavesweep.check_study("sfc_curves", folder / "posts.csv")
