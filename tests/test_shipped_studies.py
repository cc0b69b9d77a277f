"""Every shipped study is valid as it stands, and goes through a shortened run."""

import pytest

import wavesweep
from helpers import run_inline, write_posts, write_tones
from wavesweep.study.locate import open_document, ready_made

STUDIES = [name for name in ready_made() if name != "auto"]  # which has tests of its own


@pytest.fixture(scope="module")
def few_tones(tmp_path_factory):
    return write_tones(tmp_path_factory.mktemp("few_tones"), {"low": 300, "high": 1500}, speakers=14, takes=1)


@pytest.fixture
def data(name, few_tones, tmp_path):
    return write_posts(tmp_path / "posts.csv") if name.endswith("text") else few_tones


@pytest.fixture
def suiting(name, tmp_path):
    """What a study says of its own data, said of the test's."""
    if name == "voice_remote":
        return {"data.negatives": str(write_tones(tmp_path / "others", {"mid": 800}, speakers=8, takes=1))}
    few_clips = {"data.train_size": {"grid": [8, 16]}}
    return {"heart_screen": {"data.positive": "high"}, "paper/quantum_english": few_clips}.get(name, {})


@pytest.mark.parametrize("name", STUDIES)
def test_every_cell_can_be_built(name, data, suiting):
    outline = wavesweep.check_study(name, data, {"data.sample_rate": 16_000, "data.seconds": 1.0} | suiting)
    assert outline.left_out == []
    assert outline.trials >= outline.cells


@pytest.mark.long
@pytest.mark.parametrize("name", STUDIES)
def test_a_shortened_run_trains_every_cell(name, data, suiting, tmp_path):
    shorter = {"data.sample_rate": 4000, "data.seconds": 0.25, "search.trials": 1, "confirm.seeds": 1}
    if "firwin" in name:  # its chunks and decimation need the full window
        del shorter["data.sample_rate"], shorter["data.seconds"]
    study = open_document(name, data, shorter | suiting | {"training.epochs": 1}).values
    for section in [study, *study.get("candidates", {}).get("grid", {}).values()]:
        section["training"] = section.get("training", {}) | {"epochs": 1}
        if section.get("encoder", {}).get("order") == 7:
            section["encoder"]["order"] = 5

    summary = run_inline(study, tmp_path)

    assert [trial.status for trial in summary.trials] == ["complete"] * len(summary.grid) * (
        summary.data.test_folds or 1
    )
    assert summary.best.test.clips > 0
    assert all(cell.test for cell in summary.cells)
