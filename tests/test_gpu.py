import pytest
import torch

import wavesweep
from helpers import tiny_study

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def test_trials_share_a_gpu_repeat_exactly_and_give_a_bundle_for_the_cpu(tones, tmp_path):
    candidates = {
        "curve": {"encoder": {"kind": "curve", "order": 3}, "classifier": {"kind": "res8"}},
        "mfcc": {"encoder": {"kind": "mfcc"}, "classifier": {"kind": "bc_resnet"}},
        "logmel": {"encoder": {"kind": "logmel"}, "classifier": {"kind": "tc_resnet"}},
    }
    training = {"epochs": 8, "learning_rate": 0.01, "mixup": 0.2, "speed": 0.1, "noise": 0.5, "time_masks": 1}
    study = tiny_study(tones, candidates={"grid": candidates}, training=training, resources={"gpus": 0.5})

    summary = wavesweep.run_study(study, out=tmp_path)

    assert {(trial.status, trial.device) for trial in summary.trials} == {("complete", "cuda")}
    assert wavesweep.load_model(tmp_path / "tiny/best").predict(tones / "low/s00_0.wav").label == "low"
    assert wavesweep.train(study, out=tmp_path, trial=0).trials[0].history == summary.trials[0].history
