"""From a recording to its label, whatever runs the two halves. It needs no torch, so a device can use it too."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

import numpy as np

from wavesweep.audio.decode import Audio, Limits, decode, read_audio, resampled, stream_audio
from wavesweep.audio.listening import Event, Listener
from wavesweep.audio.windows import cut_windows, window_starts, windows_at_once
from wavesweep.bundle.prediction import Prediction
from wavesweep.core.errors import InputError
from wavesweep.core.spec import CodeSpec
from wavesweep.core.text import TEXT_RATE, decode_post, post_samples, read_post, tidy_post

Half = Callable[[np.ndarray], np.ndarray]
Rows = np.ndarray | InputError
Recording = str | Path | np.ndarray


class Pipeline:
    def __init__(self, spec: CodeSpec, encoder: Half, classifier: Half) -> None:
        """The halves take a batch: of windows, and of their codes."""
        self.spec, self.encoder, self.classifier = spec, encoder, classifier
        self.batch = windows_at_once(spec.samples)

    @property
    def classes(self) -> list[str]:
        return self.spec.classes

    def predict(self, recording: Recording, sample_rate: int | None = None) -> Prediction:
        """For an audio file, or for mono samples at `sample_rate`, which is the model's own by default.

        A text model takes a string as the text itself, and a Path as a file that holds it.
        """
        return self.prediction(self._over_windows(self.score_windows, self.read(recording, sample_rate)))

    def predict_many(self, recordings: Iterable[Recording]) -> Iterator[Prediction | InputError]:
        """Several times as fast as one by one. A recording that cannot be read gives its error, in its place."""
        for some in batched(recordings, self.batch, strict=False):
            yield from map(self.outcome, self.through(self.score_windows, self.read, some))

    def detect(
        self,
        recording: Recording | Iterable[np.ndarray],
        sample_rate: int | None = None,
        threshold: float | None = None,
    ) -> Iterator[Event]:
        """What is heard when: in an audio file of any length, in mono samples, or in blocks of them as they come."""
        spec = self.spec
        if spec.input == "text":
            raise InputError("This model reads text, and only a model of sound can listen. Use predict.")
        if isinstance(recording, str | Path):
            blocks = stream_audio(recording, spec.sample_rate)
        else:
            given = (
                _as_samples(each)
                for each in ([recording] if isinstance(recording, np.ndarray) else recording)
                if len(each)
            )
            blocks = resampled(given, sample_rate or spec.sample_rate, spec.sample_rate)
        listener = Listener.of(spec.model_dump(), self.score_windows)
        return (listener if threshold is None else replace(listener, threshold=threshold)).events(blocks)

    def read(self, recording: Recording, sample_rate: int | None = None) -> Audio:
        if self.spec.input == "text":
            return _as_post(recording)
        if isinstance(recording, str | Path):
            return read_audio(recording, self.spec.sample_rate)
        return Audio(_as_samples(recording), sample_rate or self.spec.sample_rate)

    def decode(self, content: bytes, name: str, limits: Limits) -> Audio:
        """A file's bytes as the samples that this model reads."""
        if self.spec.input == "text":
            return _post_audio(decode_post(content, name), name)
        return decode(io.BytesIO(content), name, self.spec.sample_rate, limits)

    def encode(self, audio: Audio) -> np.ndarray:
        """(windows, *code_shape)."""
        return self._over_windows(self.encoder, audio)

    def _over_windows(self, half: Half, audio: Audio) -> np.ndarray:
        """Batch by batch, so that scoring a long recording never holds its whole code."""
        return np.concatenate([half(batch) for batch in self.windows(audio)])

    def score_windows(self, windows: np.ndarray) -> np.ndarray:
        """(batch, samples) → (batch, classes), for windows of the model's own rate and length."""
        return np.concatenate([self.classifier(self.encoder(batch)) for batch in self.batches(windows)])

    def through[Given](self, half: Half, read: Callable[[Given], Audio], given: Sequence[Given]) -> list[Rows]:
        """Read each, and run a half on its windows. Short ones share batches, and no two long ones are held at once."""
        short, results = {}, dict[int, Rows]()
        for number, each in enumerate(given):
            try:
                audio = read(each)
            except InputError as error:
                results[number] = InputError(str(error))  # without the traceback, which holds what was read
                continue
            if len(audio.samples) > self.spec.samples * self.batch // 8:
                results[number] = self._over_windows(half, audio)
            else:
                short[number] = np.concatenate(list(self.windows(audio)))
        results |= zip(short, self.together(half, list(short.values())), strict=True)
        return [results[number] for number in range(len(given))]

    def together(self, half: Half, recordings: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Run a half on the rows of several recordings at once, and give each its own back."""
        if not recordings:
            return []
        rows = np.concatenate([half(batch) for batch in self.batches(np.concatenate(recordings))])
        return np.split(rows, np.cumsum([len(each) for each in recordings[:-1]], dtype=int))

    def windows(self, audio: Audio) -> Iterator[np.ndarray]:
        spec = self.spec
        samples = audio.at_rate(spec.sample_rate)
        for starts in self.batches(np.array(window_starts(samples, spec.sample_rate, spec.samples, spec.sound))):
            yield cut_windows(samples, starts.tolist(), spec.samples)

    def batches(self, rows: np.ndarray) -> list[np.ndarray]:
        return [rows[first : first + self.batch] for first in range(0, len(rows), self.batch)]

    def outcome(self, window_scores: Rows) -> Prediction | InputError:
        try:
            return window_scores if isinstance(window_scores, InputError) else self.prediction(window_scores)
        except InputError as error:
            return InputError(str(error))

    def prediction(self, window_scores: np.ndarray) -> Prediction:
        scores = self.spec.pool(window_scores, np.array([len(window_scores)]))[0]
        if not np.isfinite(scores).all():
            raise InputError("The model's scores for this input are not finite. Check that its values are in range.")
        by_label = dict(zip(self.classes, scores.tolist(), strict=True))
        return Prediction(label=self.spec.decision.answers(scores[None], self.classes)[0], scores=by_label)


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
