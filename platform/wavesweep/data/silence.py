"""Generated rooms in which nothing happens: hiss, rumble and hum, from still to gusty, and true silence."""

import io
from pathlib import Path

import numpy as np

from wavesweep.core.folder import Folder
from wavesweep.core.local import cache_folder

ROOMS = 200
SECONDS = 4


def silence_files(sample_rate: int) -> list[Path]:
    from scipy.io import wavfile

    folder = Folder.local(cache_folder("silence") / f"{ROOMS}-{sample_rate}")
    names = [f"{number}.wav" for number in range(ROOMS)]
    for number, name in enumerate(names):
        if not folder.exists(name):
            wavfile.write(content := io.BytesIO(), sample_rate, _room(number, sample_rate))
            folder.write(name, content.getvalue())
    return [Path(folder.locate(name)) for name in names]


def _room(number: int, rate: int) -> np.ndarray:
    random, time = np.random.default_rng(number), np.arange(SECONDS * rate) / rate
    sound = _noise(random, time, rate)
    if number % 2:  # a fan starts, or a door opens
        sound = np.where(
            np.searchsorted(np.sort(random.uniform(0, SECONDS, 4)), time) % 2, sound, _noise(random, time, rate)
        )
    for middle in random.uniform(0, SECONDS, number % 3 * 3):  # a rustle or a breath, at most 8 dB above the room
        swell = np.exp(-(((time - middle) / 10 ** random.uniform(-2, -0.6)) ** 2))
        sound += random.uniform(0.5, 2.3) * swell * _noise(random, time, rate)
    # The quietest are left with little but the steps of 16 bits.
    peak = 10 ** (random.uniform(-80, -10) / 20) if number else 0
    return np.rint(32767 * peak * sound / np.abs(sound).max()).astype(np.int16)


def _noise(random: np.random.Generator, time: np.ndarray, rate: int) -> np.ndarray:
    """Of a random colour, at about unit power."""
    octaves = np.log2(np.fft.rfftfreq(len(time), 1 / rate).clip(20) / 20)
    points = int(random.integers(4, 40))
    bumps = np.interp(octaves, np.linspace(0, octaves[-1], points), random.normal(0, random.uniform(1, 8), points))
    low, high = random.uniform(0, 4), random.uniform(4, 10)
    decibels = bumps - random.uniform(0, 6) * octaves - 12 * ((low - octaves).clip(0) + (octaves - high).clip(0))
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=len(time))) * 10 ** (decibels / 20), len(time))
    gusts = random.normal(0, random.choice([0, 0, 1.5, 3]), 4 * SECONDS)
    sound = noise / noise.std() * 10 ** (np.interp(time, np.linspace(0, SECONDS, len(gusts)), gusts) / 20)
    if random.random() < 0.25:
        mains = random.choice([50, 60])
        sound += sum(random.uniform(0, 2) / n * np.sin(2 * np.pi * mains * n * time) for n in range(1, 8))
    return sound
