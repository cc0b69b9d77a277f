"""Training clips per second on one GPU, beside a plain DataLoader loop over the same networks."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from harness import write_noise_clips
from study_speed.plain_training import Shifted
from torch.nn import functional
from torch.utils.data import DataLoader

from wavesweep import classifiers, encoders  # noqa: F401 - registers the built-in components
from wavesweep.core.model import Model
from wavesweep.core.spec import ModelSpec
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.evaluation.scoring import Feed
from wavesweep.training.hardware import use_hardware
from wavesweep.training.learner import Learner
from wavesweep.training.settings import TrainingSettings

CLIPS, SAMPLES, BATCH, REPEATS = 4096, 16_000, 32, 3
MODELS = {
    "logmel, tc_resnet": ({"kind": "logmel"}, {"kind": "tc_resnet"}),
    "mfcc, matchboxnet": ({"kind": "mfcc"}, {"kind": "matchboxnet"}),
    "curve, res8": ({"kind": "curve"}, {"kind": "res8"}),
    "firwin, tc_resnet": ({"kind": "firwin", "mode": "strided"}, {"kind": "tc_resnet"}),
    "embedding, quantum_svm": ({"kind": "embedding"}, {"kind": "quantum_svm"}),
}


def plain_epoch(spec: ModelSpec, loader: DataLoader) -> Callable[[int], object]:
    model = Model(spec).cuda()
    optimiser = torch.optim.AdamW(model.parameters())

    def epoch(number: int) -> None:
        for clips, labels in loader:
            code = model.encoder.learned(model.encoder.features(clips.cuda(non_blocking=True)))
            targets = functional.one_hot(labels.cuda(non_blocking=True), len(spec.classes)).float()
            optimiser.zero_grad()
            model.classifier.loss(code, targets)[0].backward()
            optimiser.step()

    return epoch


def clips_a_second(epoch: Callable[[int], object]) -> float:
    seconds = []
    for number in range(1 + REPEATS):
        start = time.perf_counter()
        epoch(number)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return CLIPS / float(np.median(seconds[1:]))


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a CUDA device.")
    with tempfile.TemporaryDirectory() as folder:
        write_noise_clips(Path(folder), CLIPS, SAMPLES)
        dataset, everything = load_dataset(DataSettings(source=folder)), np.arange(CLIPS)
    clips = Shifted(torch.from_numpy(dataset.read_windows(everything)), torch.from_numpy(dataset.labels))
    clips.reach = SAMPLES // 8
    loader = DataLoader(clips, BATCH, shuffle=True, num_workers=4, pin_memory=True, persistent_workers=True)
    feed, settings = Feed(dataset, use_hardware(1, gpu=True)), TrainingSettings(batch_size=BATCH)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}; clips a second, one trial, batches of {BATCH}")
    for name, (encoder, classifier) in MODELS.items():
        shape = {"classes": dataset.classes, "sample_rate": dataset.sample_rate, "samples": SAMPLES}
        spec = ModelSpec(encoder=encoder, classifier=classifier, **shape)
        torch.backends.cudnn.deterministic = False
        plain = clips_a_second(plain_epoch(spec, loader))
        use_hardware(1, gpu=True)
        ours = clips_a_second(Learner(spec, settings, feed, everything, 0, balance=False).train_epoch)
        print(f"{name:24} plain {plain:8,.0f}   wavesweep {ours:8,.0f}   {ours / plain:.1f}x", flush=True)
