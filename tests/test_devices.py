"""What can be checked of GPU training without a GPU. torch's `meta` device stands in for one."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from helpers import RATE, write_tones, write_wav
from wavesweep.cluster.machine import Machine
from wavesweep.core.registry import CLASSIFIERS, ENCODERS
from wavesweep.core.spec import ModelSpec
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.evaluation.reader import Reader
from wavesweep.evaluation.scoring import Feed
from wavesweep.study.resources import Share, gpu_share
from wavesweep.training.gpu_memory import CONTEXT_BYTES, training_bytes
from wavesweep.training.learner import Learner
from wavesweep.training.settings import TrainingSettings

AUGMENTED = {"mixup": 0.2, "speed": 0.1, "gain_db": 3, "noise": 0.5, "time_masks": 1, "frequency_masks": 1}
AUGMENTED |= {"stretch": 0.2, "warp": 0.1, "colour": 0.3}


def built_in(registry):
    return [kind for kind, each in registry.items() if each.__module__.startswith("wavesweep.")]


PAIRS = [({"kind": kind}, "mlp") for kind in built_in(ENCODERS) if kind not in ("tfidf", "pretrained")]
PAIRS += [({"kind": "firwin", "mode": "strided", "filters": [4, 4]}, "mlp")]
# Few frames, since torch works out each step of a recurrent layer in Python there.
FOR_CLASSIFIERS = {kind: {"kind": "embedding", "network": "logistic"} for kind in ["quantum_svm", "rbf_svm"]}
FOR_CLASSIFIERS |= {kind: {"kind": "logmel", "hop_ms": 200} for kind in ["lstm", "attention_rnn"]}
PAIRS += [(FOR_CLASSIFIERS.get(kind, {"kind": "logmel"}), kind) for kind in built_in(CLASSIFIERS)]


class OneDevice(TorchDispatchMode):
    """Notes what would fail on a GPU, or make the host wait for it. Reading a value raises by itself."""

    def __init__(self):
        super().__init__()
        self.faults, self.on_device = [], 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        tensors = [each for each in tree_leaves([args, kwargs, result]) if torch.is_tensor(each) and each.dim()]
        devices = {each.device.type for each in tensors}
        self.on_device += "meta" in devices
        if len(devices) > 1 and not (kwargs or {}).get("non_blocking"):
            self.faults.append(str(function))
        return result


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = write_tones(tmp_path_factory.mktemp("lengths"), speakers=2)
    random = np.random.default_rng(0)
    for number, samples in enumerate([150, 2000, 3111]):
        write_wav(folder / "low" / f"other_{number}.wav", random.normal(0, 0.1 / (1 + number), samples))
    write_wav(folder / "_background_noise_/hiss.wav", random.normal(0, 0.1, RATE))
    return load_dataset(DataSettings(source=str(folder), seconds=0.5, sound="continuous"))


def spec_of(dataset, encoder, classifier):
    halves = {"encoder": encoder, "classifier": {"kind": classifier}}
    return ModelSpec(**halves, classes=dataset.classes, sample_rate=RATE, samples=dataset.window)


@pytest.mark.parametrize(("encoder", "classifier"), PAIRS, ids=str)
def test_a_step_stays_on_its_device_and_never_waits_for_it(dataset, encoder, classifier):
    settings = TrainingSettings.parse({"optimizer": "sgd", "clip_norm": 1.0} | AUGMENTED)
    feed = Feed(dataset, torch.device("meta"))
    learner = Learner(spec_of(dataset, encoder, classifier), settings, feed, np.arange(len(dataset)), 0, balance=True)
    learner.step(torch.arange(6), 0.1)  # constants are copied once

    with OneDevice() as watched:
        result = learner.step(torch.arange(6, 12), 0.2)

    assert (watched.faults, result.device.type) == ([], "meta")
    assert watched.on_device > 50


def test_the_watch_sees_a_tensor_from_the_host():
    with OneDevice() as watched:
        torch.ones(3).to("meta")
    assert watched.faults


def test_samples_that_stay_on_a_device_give_the_same_windows(dataset):
    class Elsewhere(str):
        type = "elsewhere"

    windows = np.arange(len(dataset.window_owners))[::-1].copy()
    reader = Reader(dataset, Elsewhere("cpu"))

    assert reader._windows is not None
    assert np.array_equal(reader(windows).numpy(), dataset.read_windows(windows))


def test_a_larger_model_or_batch_is_expected_to_need_more_of_a_gpu(dataset):
    small, large = (spec_of(dataset, {"kind": "curve", "order": order}, "res8") for order in (4, 7))
    needs = [training_bytes(*each, 1, dataset) - CONTEXT_BYTES for each in [(small, 256), (large, 256), (large, 512)]]

    assert needs[1] > 256 * 45 * 128 * 128 * 4 > needs[0]  # the first layer's output alone
    assert needs[2] == pytest.approx(2 * needs[1], rel=0.01)


@pytest.mark.parametrize(
    ("machine", "held_by_memory", "most_trials", "at_once"),
    [
        ((16, 1), 40, None, 8),
        ((16, 1), 3.7, None, 3),
        ((8, 4), 40, None, 8),
        ((64, 2), 0.5, None, 2),
        ((32, 4), 9, 4, 4),
    ],
)
def test_trials_are_packed_by_memory_and_spread_over_every_gpu(machine, held_by_memory, most_trials, at_once):
    machines = [Machine(*machine), Machine(4, 0)]
    share = gpu_share(machines, Share(1, 1, 1), held_by_memory, most_trials)
    assert Share(1, share, 1).trials_on(machines) == at_once


def test_a_slurm_job_uses_only_what_it_was_given(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    for name, value in {"JOB_ID": "7", "CPUS_PER_TASK": "1", "CPUS_ON_NODE": "64", "MEM_PER_CPU": "1024"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert Machine.here() == Machine(cpus=1, gpus=0, memory=2**30)

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    assert Machine.here().gpus == 2
