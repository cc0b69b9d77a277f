"""Sounds that are all different, and ways to save them as other programs do."""

import io

import av
import numpy as np

FORMS = {
    "8-bit.wav": ("wav", "pcm_u8"),
    "24-bit.WAV": ("wav", "pcm_s24le"),
    "float.wav": ("wav", "pcm_f64le"),
    "a.flac": ("flac", "flac"),
    "a.MP3": ("mp3", "mp3"),
    "a.opus": ("ogg", "libopus"),
    "a.m4a": ("ipod", "aac"),
    "a.3gp": ("3gp", "aac"),
    "a.caf": ("caf", "pcm_s16be"),
    "a.webm": ("webm", "libopus"),
    "lossless.m4a": ("ipod", "alac"),
    "a.aiff": ("aiff", "pcm_s16be"),
    "a.aac": ("adts", "aac"),
}


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def encoded(samples, rate, form="a.flac", piped=False):
    """`samples` are (samples,) or (channels, samples)."""
    samples, out = np.atleast_2d(samples).astype(np.float32), Pipe() if piped else io.BytesIO()
    container_format, codec = FORMS[form]
    layout = "mono" if len(samples) == 1 else "stereo"
    with av.open(out, "w", container_format) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    return out.getvalue()


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def voice(random, seconds=0.5, rate=16_000, hertz=None):
    """Harmonics of a wandering pitch, with breath."""
    length = int(seconds * rate)
    pitch = (hertz or random.uniform(100, 220)) * np.interp(
        range(length), np.linspace(0, length, 6), random.uniform(0.9, 1.1, 6)
    )
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    harmonics = sum(np.sin(number * phase + random.uniform(0, 6)) / number for number in range(1, 9))
    return (0.2 * harmonics + random.normal(0, 0.01, length)) * np.hanning(length)


def in_room(sound, random, start, seconds=4, rate=16_000):
    """Hiss and mains hum, with the sound at `start` seconds."""
    time = np.arange(int(seconds * rate)) / rate
    room = random.normal(0, 0.02, len(time)) + 0.05 * np.sin(2 * np.pi * 50 * time + random.uniform(0, 6))
    room[int(start * rate) :][: len(sound)] += sound
    return room
