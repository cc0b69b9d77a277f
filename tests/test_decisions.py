"""Calibration, thresholds and screening."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn import metrics

import wavesweep
from helpers import command, read_csv, run_inline, tiny_study, write_tones
from wavesweep.core.decision import Decision
from wavesweep.evaluation.calibration import answer_threshold, calibrating_temperature, reliability
from wavesweep.evaluation.screening import by_patient, ranking_merits, screen, threshold_for


@given(st.lists(st.tuples(st.integers(0, 12), st.booleans()), min_size=2, max_size=60), st.sampled_from([0.5, 0.9, 1]))
def test_ranking_merits_are_scikit_learns_even_with_ties(rows, sensitivity):
    scores, is_positive = np.array([row[0] / 12 for row in rows]), np.array([row[1] for row in rows])
    found = ranking_merits(scores, is_positive, sensitivity)
    if len(set(is_positive)) < 2:
        assert found == {}
        return
    false, true, _ = metrics.roc_curve(is_positive, scores, drop_intermediate=False)
    assert found == pytest.approx(
        {
            "roc_auc": metrics.roc_auc_score(is_positive, scores),
            "average_precision": metrics.average_precision_score(is_positive, scores),
            "specificity": 1 - false[true >= sensitivity].min(),
        }
    )


def test_a_threshold_from_few_positives_keeps_its_sensitivity_on_new_ones():
    random = np.random.default_rng(0)
    caught = [1 - threshold_for(random.random(25), 0.9) for _ in range(2000)]
    assert 0.9 <= np.mean(caught) <= 0.94


def test_screening_intervals_cover_the_truth_with_patients_who_differ():
    random, covered = np.random.default_rng(0), []
    patients = np.repeat(np.arange(60), 3)
    is_positive = patients < 20
    for _ in range(40):
        scores = 1.5 * is_positive + 0.8 * random.normal(size=60)[patients] + 0.6 * random.normal(size=180)
        found = screen(scores, is_positive, scores > 0.5, patients, 0.9)
        truths = {"roc_auc": 1.5 / 2**0.5, "sensitivity_at_threshold": 1, "specificity": 1.5 - special.ndtri(0.9)}
        ends = [(special.ndtr(value), *getattr(found, name).interval) for name, value in truths.items()]
        covered.append([low <= truth <= high for truth, low, high in ends])
    assert np.mean(covered, 0).min() >= 0.9
    assert found.roc_auc.interval[1] - found.roc_auc.interval[0] < 0.3
    assert screen(is_positive * 1.0, is_positive, is_positive, patients, 0.9).roc_auc.interval[0] < 0.98


def test_calibration_finds_the_temperature_that_made_the_labels():
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(4000, 4))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(1)

    found = calibrating_temperature(lambda each: special.softmax(3 * logits / each, 1), labels, "accuracy")

    assert found == pytest.approx(3, rel=0.08)
    errors = [reliability(special.softmax(3 * logits / each, 1), labels, "accuracy").error for each in (found, 1)]
    assert errors[0] < 0.03 and errors[1] > 0.15


def test_thresholds_give_these_answers():
    classes = list("abc")
    scores = np.array([[0.9, 0.05, 0.05], [0.5, 0.3, 0.2], [0.1, 0.2, 0.7], [0.25, 0.6, 0.15]])
    assert Decision().answers(scores, classes).tolist() == ["a", "a", "c", "b"]
    assert Decision(threshold=0.65).answers(scores, classes).tolist() == ["a", "none", "c", "none"]
    assert Decision(threshold=0.3, positive="b").answers(scores, classes).tolist() == ["a", "b", "c", "b"]
    assert Decision(threshold=0.7, positive="b").answers(scores, classes).tolist() == ["a", "a", "c", "a"]
    labels = np.array([0, 1, 2, 1])
    chosen = [answer_threshold(scores, labels, classes, "accuracy", wrong) for wrong in (None, 0.25, 0.1)]
    assert chosen == [None, 0, pytest.approx(0.55)]
    with_none = [
        answer_threshold(scores, np.array([0, truth, 2, 1]), ["a", "b", "none"], "accuracy", None) for truth in (1, 2)
    ]
    assert with_none == [0, pytest.approx(0.55)]  # raised only where that puts a mistake right


def test_a_patient_is_positive_if_any_recording_is():
    scores, labels = np.array([[0.9, 0.1], [0.3, 0.7], [0.6, 0.4], [0.5, 0.5]]), np.array([0, 1, 0, 1])
    names = np.array(["ann", "ann", "bo", ""], object)
    for pooling, pooled in {"mean": [0.4, 0.4], "max": [0.7, 0.4]}.items():
        found, own, _ = by_patient(scores, labels, names, pooling, positive=1)
        assert (found[:, 1].tolist(), own.tolist()) == (pytest.approx(pooled), [1, 0])
    assert by_patient(scores, labels, names, "mean", positive=None) is None


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    folder = write_tones(tmp_path_factory.mktemp("clinic"), {"well": 300, "ill": 800}, speakers=30, noise=1.6)
    devices = ["<b>", "Pad ", "pad"]
    rows = [
        f"{file.relative_to(folder)};{file.parent.name};{file.parent.name}{file.name[:3]};{devices[n % 3]}"
        for n, file in enumerate(sorted(folder.rglob("*.wav")))
    ]
    (folder / "clips.csv").write_text("\n".join(["path;label;patient;Device", *rows]))
    return folder


def test_a_screen_is_searched_for_reported_and_obeyed(clinic, tmp_path):
    data = {"pattern": None, "positive": "ILL", "breakdown": ["device"], "folds": 2, "test_folds": 2}
    study = tiny_study(clinic / "clips.csv", data=data, search={"trials": 2, "objectives": ["roc_auc"]})

    summary = run_inline(study, tmp_path)

    rows = [row for row in read_csv(tmp_path / "tiny/predictions.csv") if row["split"] == "test"]
    is_ill, flagged = (np.array([row[column] == "ill" for row in rows]) for column in ("label", "predicted"))
    found, decision = summary.best.test.screening, summary.best.decision
    assert found.roc_auc.value == pytest.approx(metrics.roc_auc_score(is_ill, [float(r["score_ill"]) for r in rows]))
    assert found.sensitivity_at_threshold.value == pytest.approx(metrics.recall_score(is_ill, flagged))
    assert found.specificity_at_threshold.value == pytest.approx(metrics.recall_score(~is_ill, ~flagged))
    assert summary.best.validation_detail.screening.sensitivity_at_threshold.value >= 0.9
    assert (len(rows), summary.best.test.patients.clips) == (120, 60)
    assert [(each.value, each.clips) for each in summary.best.test.breakdown] == [("<b>", 40), ("pad", 80)]
    assert all(t.history[t.best_epoch - 1]["roc_auc"] == max(r["roc_auc"] for r in t.history) for t in summary.trials)
    page = (tmp_path / "tiny/report.html").read_text()
    assert "ROC curve" in page and "&lt;b&gt;" in page and "per patient" in page

    model = wavesweep.load_model(tmp_path / "tiny/best")
    answers = [model.predict(file) for file in clinic.rglob("*.wav")]
    assert [each.label == "ill" for each in answers] == [each.scores["ill"] >= decision.threshold for each in answers]
    assert any(each.label != max(each.scores, key=each.scores.get) for each in answers)
    evaluation = wavesweep.evaluate(model, clinic / "clips.csv", clips="all", breakdown=["Device"])
    assert evaluation.screening.positives == 60 and len(evaluation.breakdown) == 2

    laxer = run_inline(study | {"decision": {"sensitivity": 0.5}}, tmp_path)
    assert laxer.trials == summary.trials and laxer.best.decision.threshold > decision.threshold


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        ({"data.positive": "il"}, "Did you mean 'ill'"),
        ({"data.breakdown": ["devise"]}, "Did you mean 'Device'"),
        ({"search.objectives": ["specificity"]}, "Name it in data.positive"),
        ({"search.objectives": ["misses"]}, "in data.negatives"),
        ({"decision.false_alarms_per_hour": 2}, "in data.negatives"),
        ({"data.negatives": "nowhere"}, "holds no audio files"),
    ],
)
def test_a_decision_that_cannot_be_made_is_refused(clinic, overrides, said, tmp_path):
    with pytest.raises(wavesweep.InputError, match=said):
        wavesweep.check_study(tiny_study(clinic / "clips.csv", data={"pattern": None}), None, overrides, tmp_path)


@pytest.mark.long
def test_a_model_may_say_none_without_negatives(hard_tones, tmp_path):
    summary = run_inline(tiny_study(hard_tones, decision={"wrong_answers": 0.1}), tmp_path)

    said = command("predict", tmp_path / "tiny/best", *hard_tones.rglob("*.wav")).stdout

    assert summary.best.validation_detail.at_threshold.wrong <= 0.1 < 1 - summary.best.validation["accuracy"]
    assert {line.split("\t")[1] for line in said.splitlines()} > {"none"}
