"""The two deployments of a model. Only a code passes from one to the other."""

import numpy as np

from wavesweep.bundle.prediction import Prediction
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.serving.limits import MAX_SECONDS


class _Half:
    """Bad input is returned and not raised, since Ray would log it as a fault and wrap it in a traceback."""

    def __init__(self, bundle: Folder) -> None:
        # Here, so that the gateway, which imports this file, never loads torch.
        import torch

        from wavesweep.bundle.predictor import Predictor

        torch.set_num_threads(1)
        self.predictor = Predictor(bundle, trust_code=True)  # it was promoted in the operator's own workspace
        self.predictor.score_windows(self.predictor.model.trial_window().numpy())  # the first call is slow

    def ready(self) -> None:
        """A call returns once this half has started."""


class EncoderHalf(_Half):
    def __call__(self, content: bytes) -> np.ndarray | InputError:
        try:
            return self.predictor.encode(self.predictor.decode(content, "The request's body", MAX_SECONDS))
        except InputError as error:
            return error


class ClassifierHalf(_Half):
    def __call__(self, code: np.ndarray) -> Prediction | InputError:
        try:
            return self.predictor.classify(code)
        except InputError as error:
            return error
