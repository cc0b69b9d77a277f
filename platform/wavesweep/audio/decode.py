"""The one decoder, shared by training, `predict` and serving."""

import io
import itertools
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np
import soxr
from av.container import InputContainer

from wavesweep.audio.truncation import ends_early, lacks_samples, promised_seconds
from wavesweep.core.errors import InputError

DEMUXERS = {
    "wav": ".wav .wave .rf64",
    "w64": ".w64",
    "flac": ".flac",
    "mp3": ".mp3",
    "ogg": ".ogg .oga .opus",
    "mov": ".m4a .mp4 .3gp .3gpp .3ga",
    "aac": ".aac",
    "amr": ".amr",
    "caf": ".caf",
    "matroska": ".webm .weba .mka",
    "aiff": ".aif .aiff .aifc",
    "asf": ".wma",
    "au": ".au",
}
EXTENSIONS = frozenset(" ".join(DEMUXERS.values()).split())
MAX_SECONDS = 3600
MAX_SAMPLE_RATE = 768_000
BLOCK_SAMPLES = 65_536
MAX_MAGNITUDE = 1e30  # resampling would take larger samples to infinity
OPPOSITE_CORRELATION = -0.5
# Without these, a playlist passed off as audio makes FFmpeg open other files.
CONFINED = {"protocol_whitelist": "none", "format_whitelist": ",".join(DEMUXERS)}
# FFmpeg would search up to 32 packets of every WAV for a hidden codec, which takes twice as long as decoding them.
QUICK = {"max_probe_packets": "1"}


class AudioError(InputError):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.reason = reason

    def __str__(self) -> str:
        return ": ".join(self.args)


class Limits(NamedTuple):
    seconds: float = MAX_SECONDS
    values: float = math.inf
    """Samples in all channels together. Silence at a high rate in many channels packs into next to nothing."""


USUAL_LIMITS, ANY_LENGTH = Limits(), Limits(math.inf)


class Origin(NamedTuple):
    """How a recording was saved."""

    sample_rate: int = 0
    channels: int = 0
    codec: str = ""


class Audio(NamedTuple):
    samples: np.ndarray
    """Mono float32."""
    sample_rate: int
    origin: Origin = Origin()

    def at_rate(self, sample_rate: int) -> np.ndarray:
        if sample_rate == self.sample_rate:
            return self.samples
        return soxr.resample(self.samples, self.sample_rate, sample_rate)


def decode(file: BinaryIO, name: str, sample_rate: int | None = None, limits: Limits = USUAL_LIMITS) -> Audio:
    """At `sample_rate`, or else at its own. `name` is for messages only: the bytes alone decide the format."""
    mix = _Mix(file, name, limits)
    blocks = list(mix.blocks(sample_rate))
    if mix.signs.min() < 0:  # rare, so a second pass costs less than holding every channel of every file
        blocks = list(mix.blocks(sample_rate))
    return Audio(np.concatenate(blocks), sample_rate or mix.rate, mix.origin)


def read_audio(path: str | Path, sample_rate: int | None = None, limits: Limits = USUAL_LIMITS) -> Audio:
    with opened(path) as file:
        return decode(file, str(path), sample_rate, limits)


def stream_audio(path: str | Path, sample_rate: int) -> Iterator[np.ndarray]:
    """The same samples block by block, from a recording of any length."""
    with opened(path) as file:
        mix = _Mix(file, str(path), ANY_LENGTH)
        with _container(file, str(path), ANY_LENGTH.seconds) as container:
            has_channels = _origin(container).channels > 1
        for _ in mix.blocks(None) if has_channels else ():  # finds their phases
            pass
        yield from mix.blocks(sample_rate)


def resampled(blocks: Iterable[np.ndarray], rate: int, wanted: int) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(rate, wanted, 1)
    yield from blocks if rate == wanted else map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def read_origin(path: str | Path) -> Origin:
    """From the header alone."""
    with opened(path) as file, _container(file, str(path), MAX_SECONDS) as container:
        return _origin(container)


@contextmanager
def opened(path: str | Path) -> Iterator[BinaryIO]:
    try:
        # Reopened by number, since FFmpeg would take a file's name as a hint of its format.
        with Path(path).open("rb") as named, open(named.fileno(), "rb", closefd=False) as file:
            yield file if file.seekable() else io.BytesIO(file.read())
    except OSError as error:
        raise AudioError(str(path), f"{error.strerror}. Check the path.") from error


@contextmanager
def _container(file: BinaryIO, name: str, max_seconds: float) -> Iterator[InputContainer]:
    file.seek(0)
    start = file.read(4)
    if not start:
        raise AudioError(name, "an empty file. Record or copy it again.")
    if start == b"RIFX":
        raise AudioError(name, "big-endian WAV, which FFmpeg misreads. Save it as ordinary WAV or FLAC.")
    if ends_early(file):
        raise _truncated(name)
    file.seek(0)
    try:
        with av.open(file, "r", options=CONFINED | QUICK) as container:
            if not container.streams.audio or container.streams.audio[0].codec_context is None:
                raise ValueError("no sound that can be decoded")
            if promised_seconds(container) > max_seconds + 1:
                raise _too_long(name, max_seconds)
            yield container
    except (av.FFmpegError, ValueError, OSError) as error:
        raise AudioError(name, "not audio, or damaged. Use WAV, FLAC, MP3, Ogg, M4A or WebM.") from error


def _origin(container: InputContainer) -> Origin:
    codec = container.streams.audio[0].codec_context
    # Opus always decodes at 48 kHz, and its header keeps the rate that it was given.
    given = int.from_bytes((codec.extradata or b"")[12:16], "little") if codec.codec.canonical_name == "opus" else 0
    return Origin(given or codec.sample_rate, codec.channels, codec.codec.canonical_name)


class _Mix:
    """The mean of the channels, block by block. After a pass, `signs` would bring each channel into phase.

    FFmpeg's downmix changes the gain and its resampler aliases, so neither is used.
    """

    def __init__(self, file: BinaryIO, name: str, limits: Limits) -> None:
        self.file, self.name, self.limits = file, name, limits
        self.signs, self.origin, self.rate = np.ones(1), Origin(), 0

    def blocks(self, sample_rate: int | None) -> Iterator[np.ndarray]:
        mono = self._mono()
        mono = itertools.chain([next(mono)], mono)  # the first tells the rate
        yield from mono if sample_rate in (None, self.rate) else resampled(mono, self.rate, sample_rate)

    def _mono(self) -> Iterator[np.ndarray]:
        products = np.zeros(())
        with _container(self.file, self.name, self.limits.seconds) as container:
            for block, rate in _blocks(container, self.name, self.limits):
                channels, mono, self.rate = block.shape[1], block[:, 0], rate
                if not np.abs(block).max() < MAX_MAGNITUDE:
                    raise AudioError(self.name, "holds samples that are not finite numbers. Export it again.")
                if channels > 1:
                    mono = np.einsum("sc,c->s", block, (np.ones(channels) * self.signs / channels).astype(np.float32))
                    centred = block - block.mean(0, dtype=np.float64)
                    products = products + centred.T @ centred
                yield mono
            self.origin = _origin(container)
        self.signs = _phase_signs(np.atleast_2d(products))


def _phase_signs(products: np.ndarray) -> np.ndarray:
    power = products.diagonal()
    loudest = np.argmax(power >= 0.9 * power.max())  # the first of equals, so that rounding cannot flip a whole file
    return np.where(products[loudest] < OPPOSITE_CORRELATION * np.sqrt(power * power[loudest]), -1, 1)


def _blocks(container: InputContainer, name: str, limits: Limits) -> Iterator[tuple[np.ndarray, int]]:
    """(samples, channels) and their rate."""
    to_float = av.AudioResampler(format="flt", frame_size=BLOCK_SAMPLES)
    length, rate, end = 0, 0, 0.0
    for frame in itertools.chain(container.decode(audio=0), [None]):
        if frame:
            # A stream may start late or leave out its silences, and then has fewer samples than seconds.
            end, frame.pts = (frame.time or 0) + frame.samples / frame.sample_rate, None
        for block in to_float.resample(frame):
            length, rate = length + block.samples, block.sample_rate
            if rate > MAX_SAMPLE_RATE:
                raise AudioError(name, f"past the limit of {MAX_SAMPLE_RATE:,} Hz. Resample it.")
            if length > limits.seconds * rate:
                raise _too_long(name, limits.seconds)
            if length * block.layout.nb_channels > limits.values:
                raise AudioError(name, f"past the limit of {limits.values:,} samples. Mix it down, or resample it.")
            yield block.to_ndarray().reshape(block.samples, -1), rate
    if not length:
        raise AudioError(name, "holds no samples. Record or export it again.")
    if lacks_samples(container, max(end, length / rate), rate):
        raise _truncated(name)


def _too_long(name: str, max_seconds: float) -> AudioError:
    return AudioError(name, f"past the limit of {max_seconds:g} seconds. Cut it into shorter files.")


def _truncated(name: str) -> AudioError:
    return AudioError(name, "truncated: it holds less sound than its header promises. Copy or export it again.")
