"""Metric learning, the stored SVM, and kernel models in a study."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC
from torch.nn import functional

import wavesweep
from helpers import mlflow_runs, read_csv, run_inline, tiny_study
from wavesweep.classifiers.kernel_svm import gaussian_kernel
from wavesweep.classifiers.metric_learning import balanced_batches, metric_losses
from wavesweep.classifiers.quantum_svm import QuantumSvm, QuantumSvmConfig
from wavesweep.classifiers.support_vectors import SupportVectors
from wavesweep.classifiers.svm import Svm, SvmConfig
from wavesweep.evaluation.kernels import KernelView
from wavesweep.study.definition import define
from wavesweep.study.locate import open_document
from wavesweep.study.problem import Problem
from wavesweep.training.variants import fit_temperature

EMBEDDING = {"kind": "embedding", "bands": 12, "dimensions": 3, "width": 0.25}
FLAT = """
import wavesweep
from wavesweep.classifiers.logistic import Logistic

@wavesweep.register_classifier("flat")
class Flat(Logistic):
    pass
"""


def kernel_study(source, classifier, encoder=EMBEDDING, **sections):
    sections = {"training": {"epochs": 5, "learning_rate": 0.02}, "search": {"trials": 1}} | sections
    return tiny_study(source, encoder=encoder, classifier=classifier, **sections)


@given(st.lists(st.integers(0, 30), min_size=2, max_size=9), st.integers(2, 40), st.integers(2, 5))
def test_batches_hold_equally_many_of_each_of_their_classes(counts, size, least):
    labels = torch.arange(len(counts) + 2).repeat_interleave(torch.tensor([1, *counts, 7]))
    labels = labels[torch.randperm(len(labels))]

    batches = balanced_batches(labels, size, least)

    assert len(labels) <= sum(map(len, batches)) < len(labels) + len(batches[0])
    for batch in batches:
        held = labels[batch].unique(return_counts=True)[1]
        assert len(held) >= 2
        assert held.min() == held.max() >= least
        assert len(batch) <= max(size, 2 * least)


def test_metric_losses_follow_their_definitions():
    torch.manual_seed(0)
    clips, present = torch.randn(3, 4, 5), [0, 1, 3]

    def loss(query, centroids, label):
        return -(7 * functional.cosine_similarity(query[None], centroids)).log_softmax(0)[label]

    def without(label, clip):
        centroids = clips.mean(1)
        centroids[label] = (clips[label].sum(0) - clips[label, clip]) / 3
        return centroids

    members = functional.one_hot(torch.tensor(present).repeat_interleave(4)).float()
    prototypical, ge2e, _ = metric_losses(clips.flatten(0, 1), members, torch.tensor(7.0))

    assert prototypical == pytest.approx(np.mean([loss(clips[c, 0], clips[:, 1:].mean(1), c) for c in range(3)]), 1e-5)
    assert ge2e == pytest.approx(np.mean([loss(clips[c, m], without(c, m), c) for c, m in np.ndindex(3, 4)]), 1e-5)


@pytest.mark.parametrize("present", [[0, 1], [1, 3], [0, 1, 2, 3], [0, 2, 3]])
def test_stored_svm_gives_scikit_learns_margins(present):
    torch.manual_seed(0)
    labels = np.resize(present, 90)
    points, asked = torch.randn(90, 3) + torch.tensor(labels)[:, None], 2 * torch.randn(40, 3)
    machine = SVC(C=3, gamma=0.4, decision_function_shape="ovo").fit(points.numpy(), labels)
    pairs = machine.decision_function(asked.numpy()).reshape(40, -1) * (-1 if len(present) == 2 else 1)
    duels = np.full((40, len(present), len(present)), np.inf)
    firsts, seconds = np.triu_indices(len(present), 1)
    duels[:, firsts, seconds], duels[:, seconds, firsts] = pairs, -pairs
    fitted, stored = SupportVectors(3, 4), SupportVectors(3, 4)

    fitted.adopt(machine, points)
    stored.load_state_dict(fitted.state_dict())
    margins = stored(gaussian_kernel(asked, stored.vectors, 0.4))

    np.testing.assert_allclose(margins[:, present], duels.min(2), atol=1e-4)
    outright = (margins.amax(1) > 0).numpy()
    assert np.array_equal(margins.argmax(1)[outright], machine.predict(asked.numpy())[outright])
    assert margins.softmax(1)[:, present].sum(1).allclose(torch.ones(40))


def test_temperature_is_recovered_and_a_perfect_score_leaves_doubt():
    torch.manual_seed(0)
    margins = torch.randn(4000, 4)
    assert fit_temperature(margins, (margins / 0.5).softmax(1).multinomial(1)[:, 0]) == pytest.approx(0.5, rel=0.12)

    labels = torch.arange(20) % 2
    perfect = 2.0 * functional.one_hot(labels) - 1
    assert 0.95 < (perfect / fit_temperature(perfect, labels)).softmax(1).max() < 0.99


@pytest.mark.parametrize(("kernel", "count"), [("gaussian", 12), ("linear", 3)])
def test_each_clip_is_simulated_once_for_all_values_of_gamma_and_c(kernel, count):
    simulated = []

    class Counting(QuantumSvm):
        def circuit(self, code):
            simulated.append(len(code))
            return super().circuit(code)

    model, codes = Counting(QuantumSvmConfig(kernel=kernel), (3,), 2), torch.randn(50, 3)

    variants = model.variants(iter([(codes[:40], torch.arange(40) % 2)]), iter([codes[40:]]), balance=False)

    assert len(variants) == count
    assert simulated == [40, 10]
    variants[-1].adopt(0.5)
    assert model(codes[40:]).allclose(variants[-1].margins / 0.5)


def test_cluster_distance_and_collapse():
    points, labels = np.array([[0.0, 1], [0, -1], [4, 1], [4, -1]]), np.array([0, 0, 1, 1])

    def view(gamma):
        return KernelView(gaussian_kernel(*[torch.tensor(points)] * 2, gamma).numpy(), points, labels)

    assert view(1).metrics == {"cluster_distance": 0.25}
    assert [view(gamma).collapse for gamma in (0.001, 0.1, 2)] == ["a constant", None, "the identity"]


def test_kernel_models_and_their_baselines_learn_and_are_reported(tones, tmp_path):
    candidates = {
        "gaussian": {"classifier": {"kind": "quantum_svm"}},
        "linear": {"classifier": {"kind": "quantum_svm", "kernel": "linear"}},
        "shots": {"classifier": {"kind": "quantum_svm", "device": "lightning.qubit", "shots": 500, "steps": 1}},
        "rbf": {"classifier": {"kind": "rbf_svm"}},
        "qcnn": {"encoder": {"kind": "quanvolution", "bands": 12}, "classifier": {"kind": "attention_rnn"}},
    }
    study = kernel_study(tones, {}, candidates={"grid": candidates}, confirm={"seeds": 0, "cells": True})

    summary = run_inline(study, tmp_path)

    assert all(cell.test.mean > 0.8 for cell in summary.cells), summary.cells
    assert [cell.first_ahead_by is None for cell in summary.cells] == [True, False, False, False, False]
    assert [sorted(trial.chosen) for trial in summary.trials[:2]] == [
        ["classifier.C", "classifier.gamma", "classifier.temperature"],
        ["classifier.C", "classifier.temperature"],
    ]
    assert all(0 < trial.metrics["cluster_distance"] < 0.5 for trial in summary.trials[:4])
    assert read_csv(tmp_path / "tiny/trials.csv")[0]["chosen.classifier.C"]
    assert sum("chosen.classifier.C" in run.data.params for run in mlflow_runs(tmp_path)) == 4
    assert (tmp_path / "tiny/report.html").read_text().count('alt="Kernel matrix"') == 3
    for trial in summary.trials[:4]:
        prediction = wavesweep.load_model(tmp_path / f"tiny/trials/{trial.id}").predict(tones / "low/s00_0.wav")
        assert prediction.label == "low"
        assert sum(prediction.scores.values()) == pytest.approx(1)


@pytest.mark.parametrize(("gamma", "collapse"), [(1e-4, "a constant"), (1e7, "the identity")])
def test_the_verdict_warns_of_a_collapsed_kernel(gamma, collapse, tones, tmp_path):
    run_inline(kernel_study(tones, {"kind": "quantum_svm", "gamma": gamma}), tmp_path)

    verdict = (tmp_path / "tiny/report.html").read_text().partition("</section>")[0]
    assert f"collapsed to nearly {collapse}" in verdict


def test_a_refit_keeps_what_the_folds_chose(tones, tmp_path):
    summary = run_inline(kernel_study(tones, {"kind": "rbf_svm"}, data={"folds": 2}), tmp_path)

    shipped = json.loads((tmp_path / "tiny/best/model.json").read_text())["classifier"]
    assert {f"classifier.{name}": shipped[name] for name in ("gamma", "C", "temperature")} == summary.trials[0].chosen
    assert summary.best.test.accuracy > 0.8


def test_a_users_own_network_inside_an_embedding_travels_in_the_bundle(tones, tmp_path):
    (tmp_path / "flat.py").write_text(FLAT)
    encoder = {"kind": "embedding", "network": "flat"}
    study = kernel_study(tones, {"kind": "rbf_svm"}, encoder, plugins=[str(tmp_path / "flat.py")])

    run_inline(study, tmp_path)

    assert [each["name"] for each in json.loads((tmp_path / "tiny/best/model.json").read_text())["plugins"]] == [
        "flat.py"
    ]


@pytest.mark.parametrize(
    ("encoder", "classifier", "message"),
    [
        ({"dimensions": 33}, {}, r"needs about [\d,.]+ GB for simulating 34 qubits; lower encoder.dimensions"),
        ({"dimensions": 400}, {}, "needs 401 qubits"),
        ({"network": "tc_resnt"}, {}, "Did you mean 'tc_resnet'"),
        ({"network": "rbf_svm"}, {}, "not a network"),
        ({"network_settings": {"dept": 8}}, {}, "matchboxnet's dept: no such setting"),
        ({}, {"device": "lightning.qbit"}, "Did you mean 'lightning.qubit'"),
        ({}, {"shots": 100}, "shots need a PennyLane device"),
        ({}, {"shots": 100, "device": "default.qubit", "kernel": "linear"}, "a circuit for every pair"),
    ],
)
def test_what_cannot_work_is_refused_before_training(encoder, classifier, message, tones):
    with pytest.raises(wavesweep.InputError, match=message):
        wavesweep.check_study(kernel_study(tones, {"kind": "quantum_svm"} | classifier, EMBEDDING | encoder))


def test_a_linear_kernel_matrix_too_large_for_a_trial_is_refused(tones):
    definition = define(open_document(kernel_study(tones, {"kind": "quantum_svm"}), None, None))
    params = {"encoder.kind": "embedding", "encoder.dimensions": 3, "classifier.kind": "quantum_svm"}
    params |= {"training.batch_size": 8, "data.train_size": 50_000}
    problem = Problem.load(definition, memory=10**10)

    assert problem.sizes(params)
    with pytest.raises(wavesweep.IncompatibleError, match=r"10\.0 GB of memory, and needs about 20\.0 GB for the lin"):
        problem.sizes(params | {"classifier.kernel": "linear"})


def test_the_svm_on_statistics_answers_as_scikit_learn_does_and_keeps_a_rare_class_when_capped():
    torch.manual_seed(0)
    labels = torch.tensor([0] * 200 + [1] * 6)
    codes = torch.randn(len(labels), 1, 30, 12) * (1 + 0.3 * labels[:, None, None, None])
    rows = codes[:, 0].numpy()
    plain = np.hstack([rows.mean(2), rows.std(2), np.sqrt(np.square(np.diff(rows)).mean(2))])
    plain = (plain - plain.mean(0)) / plain.std(0)

    def fitted(**settings):
        svm = Svm(SvmConfig.parse({"gamma": 0.3, "C": 3} | settings), (1, 30, 12), 2)
        svm.finish(iter([(codes, labels)]))
        svm.variants(iter([(codes, labels)]), iter([]), balance=False)[0].adopt(1.0)
        return svm

    expected = SVC(C=3, gamma=0.3 / 90).fit(plain, labels).decision_function(plain)
    np.testing.assert_allclose(fitted()(codes)[:, 1].detach(), expected, atol=0.01)
    assert fitted(most_windows=100, C=1e-3).svm.labels.bincount().tolist()[1] == 6
