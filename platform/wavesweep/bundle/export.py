"""A bundle's halves as ONNX graphs, checked against torch."""

import contextlib
import io
import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from wavesweep.bundle.graph import SPEC_KEY, Graph
from wavesweep.bundle.int8 import with_int8_weights
from wavesweep.bundle.pipeline import Pipeline
from wavesweep.bundle.predictor import Predictor, on_arrays
from wavesweep.core.errors import RunError, describe
from wavesweep.core.spec import CodeSpec
from wavesweep.core.text import post_samples

OPSET = 18
CODE_TOLERANCE = 2e-3  # of the largest value
SCORE_TOLERANCE = 2e-3
REFERENCE_POSTS = ("one of a few words", "What a lovely day!", "so sad", "?", "a b c d e f g h i j k l m n o p")


class _Part(nn.Module):
    def __init__(self, half: nn.Module, step: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.half_, self.step = half, step
        self.training = False  # `eval` would have Firwin forget the taps that it is to export

    def forward(self, rows: Tensor) -> Tensor:
        return self.step(rows)


@dataclass(frozen=True)
class Exported:
    predictor: Predictor
    encoder: onnx.ModelProto
    classifier: onnx.ModelProto

    @classmethod
    def of(cls, predictor: Predictor) -> Exported:
        """Raises RunError for a model that cannot be exported, or whose graphs disagree with it."""
        model, windows = predictor.model, reference_windows(predictor.spec)
        encoder, is_text = model.encoder, predictor.spec.input == "text"
        first = _Part(
            encoder, (lambda signal: encoder.learned(encoder.features(signal))) if is_text else encoder.forward
        )
        inputs, codes = first_step(predictor, windows), predictor.encoder(windows)
        exported = cls(
            predictor,
            _graph(first, inputs, ("signal" if is_text else "waveform", "code"), predictor.spec),
            _graph(_Part(model.classifier, model.score), codes, ("code", "scores"), predictor.spec),
        )
        exported._check(windows, codes)
        return exported

    def with_int8_weights(self) -> Exported:
        model = self.predictor.model
        graphs = (
            with_int8_weights(graph, {f"half_.{name}" for name, _ in half.named_parameters()})
            for graph, half in ((self.encoder, model.encoder), (self.classifier, model.classifier))
        )
        return Exported(self.predictor, *graphs)

    def whole(self) -> onnx.ModelProto:
        encoder, classifier = (
            onnx.compose.add_prefix(graph, prefix, rename_inputs=False, rename_outputs=False)
            for graph, prefix in ((self.encoder, "encoder/"), (self.classifier, "classifier/"))
        )
        return onnx.compose.merge_models(encoder, classifier, io_map=[("code", "code")])

    def pipeline(self, half_code: bool = False) -> Pipeline:
        encoder, classifier = (Graph(each.SerializeToString()) for each in (self.encoder, self.classifier))

        def encode(windows: np.ndarray) -> np.ndarray:
            code = encoder(first_step(self.predictor, windows))
            return code.astype(np.float16) if half_code else code

        return Pipeline(self.predictor.spec, encode, classifier)

    def _check(self, windows: np.ndarray, codes: np.ndarray) -> None:
        scores = self.predictor.classifier(codes)
        try:
            graphs = self.pipeline()
            for rows in (slice(None), slice(1)):
                np.testing.assert_allclose(
                    graphs.encoder(windows[rows]), codes[rows], atol=CODE_TOLERANCE * abs(codes).max(), rtol=0
                )
                np.testing.assert_allclose(graphs.classifier(codes[rows]), scores[rows], atol=SCORE_TOLERANCE, rtol=0)
        except Exception as error:  # ONNX Runtime's errors share no class
            raise RunError(f"The exported model does not give torch's results ({describe(error)}).") from error


def first_step(predictor: Predictor, windows: np.ndarray) -> np.ndarray:
    """What the encoder's graph takes: the windows, or the signal that text becomes outside it."""
    return on_arrays(predictor.model.encoder.prepare, windows) if predictor.spec.input == "text" else windows


def reference_windows(spec: CodeSpec) -> np.ndarray:
    """Made up, so that an export holds none of the user's data: chirps at several places and levels, and silence."""
    windows = np.zeros((len(REFERENCE_POSTS), spec.samples), np.float32)
    if spec.input == "text":
        for window, post in zip(windows, REFERENCE_POSTS, strict=True):
            samples = post_samples(post)[: spec.samples]
            window[: len(samples)] = samples
        return windows
    random, steps = np.random.default_rng(0), np.arange(spec.samples)
    for number, window in enumerate(windows[:-1], 1):
        burst = np.exp(-((10 * (steps / spec.samples - number / 5)) ** 2))
        chirp = np.sin(0.15 * number * steps * (1 + steps / spec.samples))
        window[:] = (burst * chirp + random.normal(0, 0.02, spec.samples)) / 2**number
    return windows


def _graph(part: _Part, example: np.ndarray, names: tuple[str, str], spec: CodeSpec) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program = torch.onnx.export(
                part,
                (torch.from_numpy(example[:3]),),
                input_names=names[:1],
                output_names=names[1:],
                dynamic_shapes=({0: "batch"},),
                opset_version=OPSET,
                verbose=False,
            )
    except Exception as error:
        cause = describe(error.__cause__ or error)
        raise RunError(f"{type(part.half_).__name__} cannot be exported to ONNX ({cause}).") from error
    assert program
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    onnx.helper.set_model_props(graph, {SPEC_KEY: spec.model_dump_json(include=set(CodeSpec.model_fields))})
    return graph
