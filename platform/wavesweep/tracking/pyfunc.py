"""What `mlflow.pyfunc.load_model` runs."""

from typing import Any

import numpy as np

from wavesweep.bundle.predictor import Predictor
from wavesweep.core.folder import Folder


class BundleModel:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        """(batch, samples) at the model's rate → (batch, classes). Rows of another length are cut into windows.

        A text model takes strings.
        """
        if self.predictor.manifest.input == "text":
            return self._each(np.asarray(model_input, object).ravel())
        rows = np.atleast_2d(np.asarray(model_input, np.float32))
        if rows.shape[1:] == (self.predictor.manifest.samples,):
            return self.predictor.score_windows(rows)
        return self._each(rows)

    def _each(self, rows: np.ndarray) -> np.ndarray:
        return np.array([list(self.predictor.predict(row).scores.values()) for row in rows], np.float32)


def _load_pyfunc(data_path: str) -> BundleModel:
    return BundleModel(Predictor(Folder.local(data_path), trust_code=True))  # loading an MLflow model runs its code
