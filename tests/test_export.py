"""`wavesweep export`, read back with ONNX Runtime alone."""

import shutil

import numpy as np
import onnxruntime
import pytest
import safetensors.numpy

import wavesweep
from helpers import ROOT, command, run_inline, tiny_study, write_posts
from wavesweep.audio.decode import read_audio

FAMILIES = {
    "curve": ({"kind": "curve", "order": 3}, {"kind": "res8", "width": 0.3}),
    "mfcc": ({"kind": "mfcc"}, {"kind": "bc_resnet"}),
    "exact": ({"kind": "firwin", "filters": [8, 4], "chunks": 2}, {"kind": "lstm"}),
    "strided": ({"kind": "firwin", "mode": "strided"}, {"kind": "mlp"}),
    "gaussian": (
        {"kind": "embedding", "dimensions": 3},
        {"kind": "quantum_svm", "device": "lightning.qubit", "steps": 2},
    ),
    "linear": ({"kind": "embedding", "dimensions": 3}, {"kind": "quantum_svm", "kernel": "linear", "steps": 2}),
    "qcnn": ({"kind": "quanvolution"}, {"kind": "attention_rnn"}),
}


def trained(source, out, encoder, classifier):
    run_inline(tiny_study(source, encoder=encoder, classifier=classifier, search={"trials": 1}), out)
    return out / "tiny/best"


def run(file, rows):
    session = onnxruntime.InferenceSession(file)
    return session.run(None, {session.get_inputs()[0].name: rows})[0]


def assert_matches_the_bundle(folder, bundle, tones, tolerance):
    files, model = sorted(tones.rglob("*.wav"))[::10], wavesweep.load_model(bundle)
    waveforms = np.stack([read_audio(file).samples for file in files])
    expected = [list(model.predict(file).scores.values()) for file in files]
    for rows in (slice(1), slice(None)):
        split = run(folder / "classifier.onnx", run(folder / "encoder.onnx", waveforms[rows]))
        for scores in (split, run(folder / "model.onnx", waveforms[rows])):
            np.testing.assert_allclose(scores, expected[rows], atol=tolerance)
    assert (folder / "labels.txt").read_text().splitlines() == model.classes


def test_options_are_measured_and_the_folder_has_what_a_port_needs(tones, tmp_path):
    bundle, to = trained(tones, tmp_path, {"kind": "logmel"}, {"kind": "tc_resnet"}), tmp_path / "export"

    torch, onnx, int8, half = wavesweep.export(bundle, to, int8=True, half_code=True)

    assert torch.validation == onnx.validation == wavesweep.load_summary("tiny", tmp_path).best.validation["accuracy"]
    assert half.validation > 0.8
    assert int8.file_bytes < 0.5 * onnx.file_bytes
    assert 2 * half.code_bytes == onnx.code_bytes
    assert_matches_the_bundle(to, bundle, tones, tolerance=0.05)
    reference = safetensors.numpy.load_file(to / "reference.safetensors")
    np.testing.assert_allclose(run(to / "model.onnx", reference["input"]), reference["scores"], atol=1e-5)
    assert all(
        each in " ".join((to / "README.txt").read_text().split()) for each in ("opset 18", "4000 Hz", "400 samples")
    )
    assert str(ROOT).encode() not in (to / "model.onnx").read_bytes()
    with pytest.raises(wavesweep.InputError, match="not an empty folder"):
        wavesweep.export(bundle, tmp_path)


@pytest.mark.long
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_exports(family, tones, tmp_path):
    bundle = shutil.move(trained(tones, tmp_path / "runs", *FAMILIES[family]), tmp_path / "bundle")

    forms = wavesweep.export(bundle, tmp_path / "export")

    assert forms[1].file_bytes < 1_500_000  # Firwin's taps, and not the megabytes that they are computed from
    assert [form.validation for form in forms] == [None, None]
    assert_matches_the_bundle(tmp_path / "export", bundle, tones, tolerance=2e-3)


@pytest.mark.long
@pytest.mark.parametrize("encoder", [{"kind": "firwin"}, {"kind": "tfidf"}])
def test_a_text_model_exports_from_its_signal_on(encoder, tmp_path):
    bundle = trained(write_posts(tmp_path / "posts.csv"), tmp_path, encoder, {"kind": "mlp"})

    result = command("export", bundle, "--to", tmp_path / "export")

    assert result.returncode == 0, result.stderr
    torch, onnx = (line.split()[1] for line in result.stdout.splitlines() if "%" in line)
    assert torch == onnx
    assert safetensors.numpy.load_file(tmp_path / "export/text_step.safetensors")


@pytest.mark.long
def test_a_graph_that_differs_from_torch_is_no_success(tones, tmp_path):
    (tmp_path / "odd.py").write_text(ODD)
    study = tiny_study(
        tones, encoder={"kind": "logmel"}, classifier={"kind": "odd"}, plugins=[str(tmp_path / "odd.py")]
    )
    run_inline(study, tmp_path)

    with pytest.raises(wavesweep.RunError, match="does not give torch's results"):
        wavesweep.export(tmp_path / "tiny/best", tmp_path / "export")
    assert not (tmp_path / "export").exists()


ODD = """
import torch
import wavesweep
from wavesweep.classifiers.logistic import Logistic

@wavesweep.register_classifier("odd")
class Odd(Logistic):
    def forward(self, code):
        return super().forward(-code if torch.compiler.is_exporting() else code)
"""
