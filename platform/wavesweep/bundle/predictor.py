"""Use a bundle on recordings of any length. `predict`, serving and the MLflow model all go through this."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from wavesweep.audio.decode import Audio, decode, read_audio
from wavesweep.audio.windows import cut_windows, window_starts
from wavesweep.bundle.prediction import Prediction
from wavesweep.bundle.store import load_bundle, load_seen
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.text import TEXT_RATE, decode_post, post_samples, read_post, tidy_post
from wavesweep.evaluation.scoring import windows_at_once


class Predictor:
    def __init__(self, folder: Folder, trust_code: bool = False) -> None:
        self.manifest, self.model = load_bundle(folder, trust_code)
        self.seen = load_seen(folder)
        self._batch = windows_at_once(self.manifest.samples)

    @property
    def classes(self) -> list[str]:
        return self.manifest.classes

    def predict(self, recording: str | Path | np.ndarray, sample_rate: int | None = None) -> Prediction:
        """For an audio file, or for mono samples at `sample_rate`, which is the model's own by default.

        A text model takes a string as the text itself, and a Path as a file that holds it.
        """
        if self.manifest.input == "text":
            audio = _as_post(recording)
        elif isinstance(recording, str | Path):
            audio = read_audio(recording, self.manifest.sample_rate)
        else:
            audio = Audio(_as_samples(recording), sample_rate or self.manifest.sample_rate)
        # Batch by batch, so that a long recording's whole code is never held.
        return self._prediction([self._scores(self._code(batch)) for batch in self._windows(audio)])

    def decode(self, content: bytes, name: str, most_seconds: float) -> Audio:
        """A file's bytes as the samples that this model reads."""
        if self.manifest.input == "text":
            return _post_audio(decode_post(content, name), name)
        return decode(io.BytesIO(content), name, self.manifest.sample_rate, most_seconds)

    def encode(self, audio: Audio) -> np.ndarray:
        """(windows, *code_shape)."""
        return np.concatenate([self._code(batch) for batch in self._windows(audio)])

    def classify(self, code: np.ndarray) -> Prediction:
        return self._prediction([self._scores(batch) for batch in self._batches(code)])

    def score_windows(self, windows: np.ndarray) -> np.ndarray:
        """(batch, samples) → (batch, classes), for windows of the model's own rate and length."""
        return np.concatenate([self._scores(self._code(batch)) for batch in self._batches(windows)])

    def _windows(self, audio: Audio) -> Iterator[np.ndarray]:
        spec = self.manifest
        samples = audio.at_rate(spec.sample_rate)
        for starts in self._batches(np.array(window_starts(samples, spec.sample_rate, spec.samples, spec.sound))):
            yield cut_windows(samples, starts.tolist(), spec.samples)

    def _batches(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, range(self._batch, len(rows), self._batch))

    @torch.inference_mode()
    def _code(self, windows: np.ndarray) -> np.ndarray:
        return self.model.encoder(torch.tensor(windows, dtype=torch.float32)).contiguous().numpy()

    @torch.inference_mode()
    def _scores(self, code: np.ndarray) -> np.ndarray:
        return self.model.score(torch.tensor(code)).numpy()

    def _prediction(self, window_scores: list[np.ndarray]) -> Prediction:
        rows = np.concatenate(window_scores)
        scores = self.model.pool(rows, np.array([len(rows)]))[0]
        if not np.isfinite(scores).all():
            raise InputError("The model's scores for this input are not finite. Check that its values are in range.")
        by_label = dict(zip(self.classes, scores.tolist(), strict=True))
        return Prediction(label=self.classes[scores.argmax()], scores=by_label)


def _post_audio(text: str, name: str) -> Audio:
    return Audio(post_samples(tidy_post(text, name)), TEXT_RATE)


def _as_post(given: object) -> Audio:
    if isinstance(given, Path):
        return _post_audio(read_post(given), str(given))
    if not isinstance(given, str):
        raise InputError(f"This model reads text, not {type(given).__name__}. Give a string, or a Path to a file.")
    return _post_audio(given, "The text")


def _as_samples(values: np.ndarray) -> np.ndarray:
    samples = np.asarray(values)
    if samples.ndim != 1 or not samples.size or samples.dtype.kind != "f" or not np.isfinite(samples).all():
        raise InputError(
            f"Samples must be a one-dimensional array of finite floats, and these are {samples.dtype} of shape "
            f"{samples.shape}. Average the channels, and scale whole numbers to between -1 and 1."
        )
    return samples.astype(np.float32)
