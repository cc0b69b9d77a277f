"""What `wavesweep export` writes, and what it measures of each option."""

import math
import textwrap
from collections.abc import Callable
from functools import partial

import numpy as np
import safetensors.numpy
from pydantic import BaseModel

from wavesweep.bundle.export import OPSET, SCORE_TOLERANCE, Exported, first_step, reference_windows
from wavesweep.bundle.graph import GRAPH_FILES, Graph
from wavesweep.bundle.pipeline import Pipeline
from wavesweep.bundle.predictor import Predictor
from wavesweep.core.errors import InputError, RunError
from wavesweep.core.folder import Folder
from wavesweep.core.spec import CodeSpec
from wavesweep.core.tensors import pack
from wavesweep.evaluation.costs import median_ms, one_thread

TIMED_CALLS = 200
NOTE_FILE = "README.txt"
REFERENCE_FILE = "reference.safetensors"
TEXT_STEP_FILE = "text_step.safetensors"
NOTE_TITLE = "An export of wavesweep"


class Form(BaseModel):
    """One way to run the model."""

    name: str
    validation: float | None
    """The study's score on its validation clips; None where those are not at hand."""
    latency_ms: float
    """For one window, on one thread."""
    file_bytes: int | None
    code_bytes: int


def export_to(
    folder: Folder, predictor: Predictor, int8: bool, half_code: bool, validate: Callable[[Pipeline], float] | None
) -> list[Form]:
    """The last form is the one that was asked for."""
    is_ours = folder.exists(NOTE_FILE) and folder.read(NOTE_FILE).startswith(NOTE_TITLE.encode())
    if folder.is_file() or (folder.names() and not is_ours):
        raise InputError(f"{folder}: is not an empty folder or an earlier export. Give --to a new folder.")
    spec, windows = predictor.spec, reference_windows(predictor.spec)

    def measured(name: str, pipeline: Pipeline, graphs: Exported | None) -> Form:
        with one_thread():
            latency = median_ms(partial(pipeline.score_windows, windows[:1]), calls=TIMED_CALLS)
        return Form(
            name=name,
            validation=validate(pipeline) if validate else None,
            latency_ms=latency,
            file_bytes=graphs.encoder.ByteSize() + graphs.classifier.ByteSize() if graphs else None,
            code_bytes=pipeline.encoder(windows[:1]).nbytes,
        )

    exported = Exported.of(predictor)
    forms = [measured("torch", predictor, None), measured("ONNX", exported.pipeline(), exported)]
    if int8:
        exported = exported.with_int8_weights()
        forms.append(measured("ONNX, int8 weights", exported.pipeline(), exported))
    if half_code:
        forms.append(measured(f"{forms[-1].name}, float16 code", exported.pipeline(half_code=True), exported))

    graphs = {"encoder": exported.encoder, "classifier": exported.classifier, "model": exported.whole()}
    contents = {name: graph.SerializeToString() for name, graph in graphs.items()}
    inputs = first_step(predictor, windows)
    code = Graph(contents["encoder"])(inputs)
    scores = Graph(contents["classifier"])(code)
    if not np.allclose(Graph(contents["model"])(inputs), scores, atol=SCORE_TOLERANCE):
        raise RunError("The joined graph does not give its halves' results.")

    folder.write(NOTE_FILE, _note(spec, inputs.shape[1:], forms))
    for name, content in contents.items():
        folder.write(GRAPH_FILES[name], content)
    folder.write("labels.txt", "".join(f"{label}\n" for label in spec.classes))
    folder.write(REFERENCE_FILE, safetensors.numpy.save({"input": inputs, "code": code, "scores": scores}))
    folder.remove(TEXT_STEP_FILE)
    if spec.input == "text":
        folder.write(TEXT_STEP_FILE, pack(predictor.model.encoder.prepare.state_dict()))
    return forms


def _note(spec: CodeSpec, input_shape: tuple[int, ...], forms: list[Form]) -> str:
    if spec.input == "text":
        feeding = (
            f"Text becomes the input outside the graph, in windows of {spec.samples} UTF-8 bytes, by the first step of "
            f"the {spec.encoder['kind']} encoder. {TEXT_STEP_FILE} has the tables that this step fitted."
        )
    else:
        feeding = (
            f"Average the channels and resample to {spec.sample_rate} Hz. A window is {spec.samples} samples, from -1 "
            "to 1. Pad a shorter recording with zeros, equally on both sides. All else happens inside the graph."
        )
    cutting = "evenly spaced windows that cover it and overlap by at least half"
    if spec.sound == "event":
        cutting = f"a window around each event or, where nothing stands out, {cutting}"
    paragraphs = [
        f"{NOTE_TITLE}: {forms[-1].name}, at opset {OPSET}. Every tensor is float32, and any batch size will do.",
        f"encoder.onnx takes {('batch', *input_shape)} and gives a code of {('batch', *spec.code_shape)}. "
        "classifier.onnx takes that and gives scores in the order of labels.txt. model.onnx does both.",
        feeding,
        f"From a longer input, cut {cutting}, as wavesweep.audio.windows does. Take each class's {spec.pooling} over "
        "the windows, and scale the result to a sum of one.",
        f"{spec.decision} Each graph's metadata `wavesweep` has this as `decision`, in JSON.",
        f"To be classified by the service, a code goes as safetensors bytes: the tensor `code` in float32 or float16, "
        f"with a row for each window ({math.prod(spec.code_shape):,} numbers), and the metadata "
        f"encoder_hash={spec.encoder_hash}.",
        f"{REFERENCE_FILE} has an `input`, with the `code` and the `scores` that ONNX Runtime gives for it.",
    ]
    return "\n\n".join(textwrap.fill(each.replace("'batch'", "batch"), 110) for each in paragraphs) + "\n"
