"""A bundle, run by torch. `predict`, `evaluate` and the MLflow model all go through this."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from wavesweep.bundle.pipeline import Pipeline
from wavesweep.bundle.store import load_bundle, load_seen
from wavesweep.core.folder import Folder


class Predictor(Pipeline):
    def __init__(self, folder: Folder, trust_code: bool = False, device: str = "cpu") -> None:
        self.manifest, self.model = load_bundle(folder, trust_code)
        self.seen, self.trained = load_seen(folder)
        self.model.to(device)
        halves = (partial(on_arrays, half, device=device) for half in (self.model.encoder, self.model.score))
        super().__init__(self.manifest, *halves)


@torch.inference_mode()
def on_arrays(step: Callable[[Tensor], Tensor], rows: np.ndarray, device: str = "cpu") -> np.ndarray:
    return step(torch.tensor(rows, dtype=torch.float32, device=device)).contiguous().cpu().numpy()
