"""The one decoder, shared by training, `predict` and serving."""

import io
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soxr

from wavesweep.core.errors import InputError

EXTENSIONS = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".3gp", ".caf", ".webm", ".aif", ".aiff"}
)
MAX_SECONDS = 3600
MAX_SAMPLE_RATE = 768_000
# Without these, a playlist passed off as audio makes FFmpeg open other files.
CONFINED = {"protocol_whitelist": "none", "format_whitelist": "wav,w64,flac,mp3,ogg,mov,aac,caf,matroska,aiff"}


class AudioError(InputError):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.reason = reason

    def __str__(self) -> str:
        return ": ".join(self.args)


class Audio(NamedTuple):
    samples: np.ndarray
    """Mono float32."""
    sample_rate: int

    def at_rate(self, sample_rate: int) -> np.ndarray:
        # FFmpeg's own resampler aliases audibly.
        if sample_rate == self.sample_rate:
            return self.samples
        return soxr.resample(self.samples, self.sample_rate, sample_rate)


def decode(content: bytes, name: str, max_seconds: float = MAX_SECONDS) -> Audio:
    """`name` is for messages only: the bytes alone decide the format."""
    if content.startswith(b"RIFX"):
        raise AudioError(name, "big-endian WAV, which FFmpeg misreads. Save it as ordinary WAV or FLAC.")
    pieces: list[np.ndarray] = []
    length = rate = 0
    to_float = av.AudioResampler(format="flt")
    try:
        with av.open(io.BytesIO(content), "r", options=CONFINED) as container:
            for frame in container.decode(audio=0):
                rate = frame.sample_rate
                length += frame.samples
                if length > max_seconds * rate or rate > MAX_SAMPLE_RATE:
                    limit = f"{max_seconds:g} seconds" if rate <= MAX_SAMPLE_RATE else f"{MAX_SAMPLE_RATE} Hz"
                    raise AudioError(name, f"past the limit of {limit}. Cut or resample it.")
                # FFmpeg's downmix changes the gain, so average the channels here.
                pieces += [part.to_ndarray().reshape(part.samples, -1).mean(1) for part in to_float.resample(frame)]
    except (av.FFmpegError, ValueError, IndexError, OSError) as error:
        raise AudioError(name, "not audio, or damaged. Use WAV, FLAC, MP3, Ogg, M4A or WebM.") from error
    if not length:
        raise AudioError(name, "holds no samples. Record or export it again.")
    samples = np.concatenate(pieces)
    if not np.isfinite(samples).all():
        raise AudioError(name, "holds samples that are not finite numbers. Export it again.")
    return Audio(samples, rate)


def read_audio(path: str | Path) -> Audio:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise AudioError(str(path), f"{error.strerror}. Check the path.") from error
    return decode(content, str(path))
