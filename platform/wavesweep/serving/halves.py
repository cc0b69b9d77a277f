"""The two halves of a served model, each of which takes a batch of requests. Only a code passes between them."""

import tempfile
from collections.abc import Sequence
from functools import partial

import numpy as np

from wavesweep.bundle.graph import GRAPH_FILES, Graph
from wavesweep.bundle.pipeline import Half, Pipeline
from wavesweep.bundle.prediction import Prediction
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.serving.limits import AUDIO
from wavesweep.serving.release import Release
from wavesweep.serving.settings import HalfSettings


def _load(half: str, release: Release, settings: HalfSettings) -> Half:
    threads = max(1, int(settings.cpus))
    if half in release.findings.faster_in_onnx and settings.runtime == "auto" and not settings.gpus:
        return Graph(release.files[GRAPH_FILES[half]], threads)
    import torch

    from wavesweep.bundle.predictor import Predictor

    torch.set_num_threads(threads)
    torch.backends.cudnn.allow_tf32 = False  # scoring is float32, and TF32 keeps fewer digits
    with tempfile.TemporaryDirectory() as temporary:
        folder = Folder.local(temporary)
        for name, content in release.files.items():
            folder.write(name, content)
        predictor = Predictor(folder, trust_code=True, device="cuda" if settings.gpus else "cpu")
    predictor.score_windows(predictor.model.trial_window().numpy())  # the first call is slow
    return getattr(predictor, half)


class _Half:
    """Bad input is returned in its request's place and not raised, so that the rest of the batch is answered."""

    name: str

    def __init__(self, release: Release, settings: HalfSettings) -> None:
        self.run = _load(self.name, release, settings)
        self.pipeline = Pipeline(release.manifest, self.run, self.run)


class EncoderHalf(_Half):
    name = "encoder"

    def __call__(self, contents: Sequence[bytes]) -> list[np.ndarray | InputError]:
        decode = partial(self.pipeline.decode, name="The request's body", limits=AUDIO)
        return self.pipeline.through(self.run, decode, contents)


class ClassifierHalf(_Half):
    name = "classifier"

    def __call__(self, codes: Sequence[np.ndarray]) -> list[Prediction | InputError]:
        return list(map(self.pipeline.outcome, self.pipeline.together(self.run, codes)))


HALVES = {half.name: half for half in (EncoderHalf, ClassifierHalf)}
