import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wavesweep
from helpers import ROOT, tiny_study
from wavesweep.core.document import parse_assignment
from wavesweep.core.errors import InputError
from wavesweep.study.definition import define
from wavesweep.study.locate import open_document, ready_made
from wavesweep.study.schema import study_schema
from wavesweep.study.space import Range

GOOD = """\
name: mine
data: {source: demo}
encoder:
  kind: curve
  curve: {grid: [z, hilbert]}
  order: {int: [4, 6]}
classifier:
  kind: res8
training:
  learning_rate: {log: [1e-3, 1e-2]}
search:
  trials: 5
"""


def read(tmp_path, text=GOOD, **overrides):
    (tmp_path / "mine.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return define(open_document(tmp_path / "mine.yaml", None, overrides))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("training:", "trainig:", "line 9: trainig: no such setting. Did you mean 'training'"),
        ("training:", "train[ing:", "line 9: .* Did you mean 'training'"),
        ("learning_rate", "learnig_rate", "line 10: .* Did you mean 'learning_rate'"),
        ("trials", "trails", "line 12: search.trails: .* Did you mean 'trials'"),
        ("source", "sorce", "line 2: data.sorce: .* Did you mean 'source'"),
        ("hilbert", "hilbrt", "line 5: encoder.curve: 'hilbrt' is not allowed. Did you mean 'hilbert'"),
        ("res8", "Res8", "line 8: .* Did you mean 'res8'"),
        ("kind: res8", "knd: res8", "line 8: .* Did you mean 'kind'"),
        ("grid", "gird", "line 5: .* Did you mean 'grid'"),
        ("[4, 6]", "[6, 4]", r"line 6: .* empty. Did you mean \[4, 6\]"),
        ("[4, 6]", "[4, 60]", "line 6: encoder.order: 60 is not allowed.* 9"),
        ("[4, 6]", "[4.5, 6]", "line 6: .* two whole numbers"),
        ("[z, hilbert]", "[]", "line 5: .* at least one value"),
        ("[z, hilbert]", "[z, z]", "line 5: .* twice"),
        ("{grid: [z, hilbert]}", "[z, hilbert]", "line 5: .*write .choice"),
        ("1e-3", "0", "line 10: .* above 0"),
        ("1e-2", ".inf", "line 10: .* finite"),
        ("trials: 5", "trials: true", "line 12: search.trials: true is not allowed"),
        ("trials: 5", "objectives: [acuracy]", "line 12: .* Did you mean 'accuracy'"),
        ("trials: 5", "limits: {parameter: 5}", "line 12: .* Did you mean 'parameters'"),
        ("trials: 5", "trials: 5\n  trials: 6", "line 13: .*duplicate key"),
        ("  order", "\torder", "line 6: not valid YAML"),
        ("name: mine", "name: ../up", "line 1: name: should be"),
        ("name: mine\n", "", "name: missing"),
        ("source: demo", "source: demo, train_size: {choice: [9, 10]}", "line 2: data.train_size: can be a number"),
        ("search:", "candidates: {choice: {a: {encodr: {}}}}\nsearch:", "line 11: .* Did you mean 'encoder'"),
        ("search:", "plugins: [absent.py]\nsearch:", "line 11: .*absent.py: No such file"),
    ],
)
def test_a_mistake_names_its_line_and_the_nearest_spelling(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        read(tmp_path, GOOD.replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 5000,
        "#" * 200_000,
        "a: &a [*a]",
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
    ],
    ids=["deep", "large", "cyclic", "aliases"],
)
def test_a_huge_file_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="past the limit"):
        read(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    assert read(tmp_path, GOOD.replace("\n", "\r\n").encode(encoding)).space == read(tmp_path).space


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 9) | st.floats() | st.sampled_from(["z", "curve", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["int", "log", "grid", "choice", "kind", "encoder"]), inner, max_size=2)
    ),
    max_leaves=5,
)
KEYS = ["name", "data", "data.train_size", "encoder", "encoder.kind", "encoder.order", "training.epochs", "candidates"]


@given(st.dictionaries(st.sampled_from([*KEYS, "search.limits", "resources.gpus", "plugins"]), VALUES, min_size=1))
def test_any_value_is_accepted_or_refused_with_a_message(overrides):
    study = {"name": "a", "data": {"source": "demo"}, "encoder": {"kind": "curve"}, "classifier": {"kind": "res8"}}
    try:
        assert define(open_document(study, None, overrides)).trials_per_cell >= 1
    except InputError as error:
        assert str(error).startswith(("--set", "The study"))


def test_overrides_replace_values_and_take_the_blame(tmp_path):
    assigned = dict(map(parse_assignment, ["encoder.curve=gray", "training.epochs={int: [2, 3]}", "name=2027"]))
    definition = read(tmp_path, **assigned)

    assert definition.file.name == "2027"
    assert definition.space.searched == ["encoder.order", "training.epochs", "training.learning_rate"]
    assert parse_assignment("data.pattern={label}_{speaker}") == ("data.pattern", "{label}_{speaker}")
    with pytest.raises(InputError, match=r"--set training.epoch: .* Did you mean 'epochs'"):
        read(tmp_path, **{"training.epoch": 3})


def test_paths_are_relative_to_where_they_were_written(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert read(tmp_path, GOOD.replace("demo", "clips")).file.data.source == str(tmp_path / "clips")
    assert read(tmp_path, **{"data.source": "clips"}).file.data.source == str(tmp_path / "elsewhere/clips")


def test_trials_are_rounded_up_to_equal_cells(tmp_path):
    assert read(tmp_path).trials_per_cell == 3


def test_a_candidate_replaces_the_halves_and_merges_training(tmp_path):
    candidates = {"plain": {}, "mel": {"encoder": {"kind": "logmel"}, "training": {"epochs": 3}}}
    space = read(tmp_path, candidates={"grid": candidates}).space

    assert [cell.values for cell in space.cells] == [
        {"candidate": "plain", "encoder.curve": "z"},
        {"candidate": "plain", "encoder.curve": "hilbert"},
        {"candidate": "mel"},
    ]
    assert set(space.candidates[1].settings) == {
        "encoder.kind",
        "classifier.kind",
        "training.epochs",
        "training.learning_rate",
    }


@given(st.sampled_from(["uniform", "log"]), st.integers(1, 50), st.integers(0, 50), st.floats(0, 1), st.booleans())
def test_a_draw_stays_in_its_range(form, low, span, share, whole):
    value = Range(form, low, low + span, whole).at(share)
    assert low <= value <= low + span
    assert isinstance(value, int) or not whole


def test_a_component_from_a_notebook_cell_is_refused_with_the_fix(tones):
    wavesweep.register_encoder("from_a_cell")(type("Cell", (wavesweep.Encoder,), {}))
    with pytest.raises(InputError, match="list that file under plugins"):
        wavesweep.check_study(tiny_study(tones, encoder={"kind": "from_a_cell"}))


def test_the_schema_is_current_accepts_every_shipped_study_and_catches_mistakes(tmp_path):
    schema = json.loads((ROOT / "studies/study.schema.json").read_text())
    assert schema == study_schema(), "run make reference"
    for path in ready_made().values():
        jsonschema.validate(open_document(path, None, None).values, schema)
    for key, value in {"encoder.curve": {"grid": ["zed"]}, "training.epoch": 3, "search.trials": 0}.items():
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(open_document("sfc_curves", None, {key: value}).values, schema)


def test_the_manuals_study_and_plugin_run(tones, tmp_path):
    def example(page, language):
        return (ROOT / "docs" / page).read_text().partition(f"```{language}\n")[2].partition("```")[0]

    (tmp_path / "mine.py").write_text(example("architecture.md", "python"))
    (tmp_path / "mine.yaml").write_text(example("studies.md", "yaml"))
    own = {"plugins": [str(tmp_path / "mine.py")], "encoder": {"kind": "envelope"}, "classifier": {"kind": "linear"}}

    assert wavesweep.check_study(tmp_path / "mine.yaml", tones).trials == 12
    summary = wavesweep.train(tmp_path / "mine.yaml", tones, tmp_path / "runs", own | {"training": {"epochs": 1}})
    assert summary.best.costs["parameters"] == 153
