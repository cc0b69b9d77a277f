import pytest
import torch

import wavesweep
from helpers import run_inline, tiny_study, write_posts
from test_training import EVERY_AUGMENTATION, start, train
from wavesweep.bundle.manifest import Manifest
from wavesweep.core.folder import Folder
from wavesweep.serving.halves import HALVES
from wavesweep.serving.release import Findings, Release
from wavesweep.serving.settings import HalfSettings
from wavesweep.training.hardware import use_hardware

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")]


def test_trials_share_a_gpu_repeat_exactly_and_give_a_bundle_for_the_cpu(tones, tmp_path):
    candidates = {
        "curve": {"encoder": {"kind": "curve", "order": 3}, "classifier": {"kind": "res8"}},
        "mfcc": {"encoder": {"kind": "mfcc"}, "classifier": {"kind": "bc_resnet"}},
        "logmel": {"encoder": {"kind": "logmel"}, "classifier": {"kind": "tc_resnet"}},
        "exact": {"encoder": {"kind": "firwin", "filters": [8, 8], "chunks": 2}, "classifier": {"kind": "lstm"}},
        "quantum": {"encoder": {"kind": "embedding", "dimensions": 4}, "classifier": {"kind": "quantum_svm"}},
        "qcnn": {"encoder": {"kind": "quanvolution"}, "classifier": {"kind": "attention_rnn"}},
        "strided": {
            "encoder": {"kind": "firwin", "mode": "strided"},
            "classifier": {"kind": "mlp"},
            "training": {"optimizer": "radam"},
        },
    }
    training = {"epochs": 8, "learning_rate": 0.01, "mixup": 0.2, "speed": 0.1, "noise": 0.5, "time_masks": 1}
    study = tiny_study(tones, candidates={"grid": candidates}, training=training, resources={"gpus": 0.5})

    summary = wavesweep.run_study(study, out=tmp_path)

    assert {(trial.status, trial.device) for trial in summary.trials} == {("complete", "cuda")}
    assert wavesweep.load_model(tmp_path / "tiny/best").predict(tones / "low/s00_0.wav").label == "low"
    for trial in summary.trials:
        assert wavesweep.train(study, out=tmp_path, trial=trial.id).trials[0].history == trial.history


def test_text_trains_on_a_gpu(tmp_path):
    encoders = [{"kind": "tfidf"}, {"kind": "firwin"}, {"kind": "firwin", "text": "released"}]
    candidates = {f"c{n}": {"encoder": each, "classifier": {"kind": "mlp"}} for n, each in enumerate(encoders)}
    study = tiny_study(write_posts(tmp_path / "posts.csv"), candidates={"grid": candidates}, resources={"gpus": 0.5})

    summary = wavesweep.run_study(study, out=tmp_path)

    assert {(trial.status, trial.device) for trial in summary.trials} == {("complete", "cuda")}
    assert wavesweep.load_model(tmp_path / "tiny/best").predict("a lovely day").label == "glad"


def test_a_replica_on_a_gpu_gives_the_cpus_scores(tones, tmp_path):
    study = tiny_study(tones, encoder={"kind": "embedding"}, classifier={"kind": "quantum_svm"}, search={"trials": 1})
    run_inline(study, tmp_path)
    bundle, file = Folder.local(tmp_path / "tiny/best"), tones / "low/s00_0.wav"
    release = Release(
        "tiny", 1, Manifest.read(bundle), {name: bundle.read(name) for name in bundle.names()}, Findings()
    )
    encoder, classifier = (half(release, HalfSettings(gpus=0.5)) for half in HALVES.values())

    (prediction,) = classifier(encoder([file.read_bytes()]))

    assert prediction.scores == pytest.approx(wavesweep.load_model(bundle.path).predict(file).scores, abs=1e-3)


@pytest.mark.parametrize(
    "training", [EVERY_AUGMENTATION, {"optimizer": "sgd", "momentum": 0.9}, {"optimizer": "radam"}]
)
def test_steps_never_wait_for_the_gpu_and_go_on_from_a_checkpoint(tones, training):
    whole, first_half, second_half = (start(tones, use_hardware(1, gpu=True), **training) for _ in range(3))
    for _ in range(3):
        first_half.run_epoch()
    second_half.restore(first_half.checkpoint())

    assert train(second_half).history == train(whole).history
    (learner,) = whole.learners
    batch = learner.model.train().classifier.batches(learner.labels, 8)[0]
    torch.cuda.set_sync_debug_mode("error")
    try:
        learner.step(batch, 0.5)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize(("resources", "at_once"), [({}, 2), ({"gpus": 0.5, "workers": 2}, 1)])
def test_auto_packs_a_gpu_and_a_team_trains_on_one(resources, at_once, tones, tmp_path):
    study = tiny_study(tones, encoder={"kind": "logmel"}, classifier={"kind": "tc_resnet"}, resources=resources)

    summary = wavesweep.run_study(study, out=tmp_path)

    assert wavesweep.check_study(study, out=tmp_path).workers >= at_once
    assert {(trial.status, trial.device, trial.precision) for trial in summary.trials} == {
        ("complete", "cuda", "bfloat16")
    }
