"""`demo`: six made-up words in sixty synthetic voices. It shows the tool at work and says nothing about real speech."""

import shutil
import wave
from pathlib import Path

import numpy as np

from wavesweep.core.local import cache_folder, lock

NAME = "demo"
VERSION = 1  # raise it whenever the sounds change, or caches keep the old ones
PATTERN = "{speaker}_{take}"
SAMPLE_RATE = 16_000
VOICES = 60
TAKES = 4
HARMONICS = 24
FORMANTS_HZ = {"a": (750, 1200), "e": (500, 1850), "i": (300, 2250), "o": (500, 850)}
# Reversed pairs have the same average spectrum, so a model has to follow the sound through time.
WORDS = ("ai", "ia", "ae", "ea", "ao", "oa")


def demo_folder() -> Path:
    """A folder with a subfolder of WAV files per word, made on first use."""
    cache = cache_folder(NAME)
    folder, partial = cache / f"v{VERSION}", cache / "partial"
    with lock(cache / "lock"):
        if not folder.exists():
            shutil.rmtree(partial, ignore_errors=True)
            _write_words(partial)
            partial.rename(folder)
    return folder


def _write_words(folder: Path) -> None:
    random = np.random.default_rng(0)
    for voice in range(VOICES):
        pitch_hz, tract_scale = random.uniform(90, 240), random.uniform(0.8, 1.25)
        for word in WORDS:
            (folder / word).mkdir(parents=True, exist_ok=True)
            for take in range(TAKES):
                recording = _record(_speak(word, pitch_hz, tract_scale, random), random)
                with wave.open(str(folder / word / f"voice{voice:02}_{take}.wav"), "wb") as file:
                    file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                    file.writeframes((recording * 32767).astype("<i2").tobytes())


def _speak(word: str, pitch_hz: float, tract_scale: float, random: np.random.Generator) -> np.ndarray:
    """A glide between two vowels: harmonics of the pitch, each as loud as the nearest formant makes it."""
    time = np.linspace(0, 1, int(SAMPLE_RATE * random.uniform(0.3, 0.6)), dtype=np.float32)
    pitch = pitch_hz * random.uniform(0.9, 1.1) * (1 + random.uniform(-0.2, 0.2) * time)
    glide = 1 / (1 + np.exp(-10 * (time - random.uniform(0.35, 0.65))))
    start, end = (np.multiply(FORMANTS_HZ[vowel], tract_scale * random.normal(1, 0.15, 2)) for vowel in word)
    harmonic = np.arange(1, HARMONICS + 1, dtype=np.float32)[:, None]
    loudness = sum(
        1 / (1 + ((harmonic * pitch - float(first) - float(last - first) * glide) / 110) ** 2)
        for first, last in zip(start, end, strict=True)
    )
    phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
    return (loudness * np.sin(harmonic * phase)).sum(0) * np.sqrt(np.sin(np.pi * time).clip(0))


def _record(sound: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One second of noise with the sound somewhere in it."""
    recording = random.normal(0, sound.std() * 10 ** (-random.uniform(-3, 20) / 20), SAMPLE_RATE)
    start = random.integers(SAMPLE_RATE - len(sound))
    recording[start : start + len(sound)] += sound
    return recording * random.uniform(0.1, 0.9) / np.abs(recording).max()
