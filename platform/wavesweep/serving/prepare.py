"""Check a bundle, export it, and find the faster runtime for each half: `python -m ... BUNDLE RESULTS`.

It is a process of its own, so that a running service neither loads torch nor waits for the exporter.
"""

import os
import sys
import time
from functools import partial

from wavesweep.bundle.export import Exported, reference_windows
from wavesweep.bundle.graph import GRAPH_FILES
from wavesweep.bundle.predictor import Predictor
from wavesweep.core.errors import RunError, describe
from wavesweep.core.folder import Folder
from wavesweep.evaluation.costs import median_ms, one_thread
from wavesweep.serving.release import FINDINGS_FILE, Findings


def prepare(bundle: Folder, results: Folder) -> None:
    predictor = Predictor(bundle, trust_code=True)  # it was promoted in the operator's own workspace
    windows, findings = reference_windows(predictor.spec), Findings()
    inputs = {"encoder": windows, "classifier": predictor.encoder(windows)}
    predictor.prediction(predictor.classifier(inputs["classifier"]))
    try:
        if predictor.spec.input == "text":
            raise RunError("A text model's first step has no graph.")
        exported = Exported.of(predictor)
    except RunError as error:
        findings.why_no_graphs = str(error)
    else:
        graphs = exported.pipeline()
        for half, rows in inputs.items():
            results.write(GRAPH_FILES[half], getattr(exported, half).SerializeToString())
            in_onnx, in_torch = (
                median_ms(partial(getattr(each, half), rows), time.thread_time) for each in (graphs, predictor)
            )
            findings.faster_in_onnx += [half] * (in_onnx < in_torch)
    results.write(FINDINGS_FILE, findings.model_dump_json())


if __name__ == "__main__":
    os.nice(5)  # requests come first
    try:
        with one_thread():
            prepare(*map(Folder.local, sys.argv[1:]))
    except Exception as error:
        sys.exit(describe(error))
