"""The two halves of a served model, each of which takes a batch of requests. Only a code passes between them."""

import tempfile
from collections.abc import Sequence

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
        pipeline, short = self.pipeline, {}
        results: dict[int, np.ndarray | InputError] = {}
        for number, content in enumerate(contents):
            try:
                audio = pipeline.decode(content, "The request's body", AUDIO)
            except InputError as error:
                results[number] = InputError(str(error))  # without the traceback, which holds the body
                continue
            if len(audio.samples) > pipeline.spec.samples * pipeline.batch // 8:  # it is a batch by itself
                results[number] = pipeline.encode(audio)
            else:
                short[number] = np.concatenate(list(pipeline.windows(audio)))
        results |= zip(short, pipeline.together(self.run, list(short.values())), strict=True)
        return [results[number] for number in range(len(contents))]


class ClassifierHalf(_Half):
    name = "classifier"

    def __call__(self, codes: Sequence[np.ndarray]) -> list[Prediction | InputError]:
        results: list[Prediction | InputError] = []
        for scores in self.pipeline.together(self.run, codes):
            try:
                results.append(self.pipeline.prediction(scores))
            except InputError as error:
                results.append(InputError(str(error)))
        return results


HALVES = {half.name: half for half in (EncoderHalf, ClassifierHalf)}
