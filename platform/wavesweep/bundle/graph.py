"""An exported graph, run by ONNX Runtime. Each carries its model's description, so one file is enough."""

import os

import numpy as np

from wavesweep.core.spec import CodeSpec

SPEC_KEY = "wavesweep"
GRAPH_FILES = {"encoder": "encoder.onnx", "classifier": "classifier.onnx", "model": "model.onnx"}
# Read when ONNX Runtime loads, which an export may do before any Graph is made.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class Graph:
    def __init__(self, content: bytes, threads: int = 1) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self.spec = CodeSpec.model_validate_json(self._session.get_modelmeta().custom_metadata_map[SPEC_KEY])

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self._session.run(None, {self._input: np.asarray(rows, np.float32)})[0]
