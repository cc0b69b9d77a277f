"""Generated rooms in which nothing happens: hiss, rumble and hum, from still to gusty, and true silence."""

import io
from pathlib import Path

import numpy as np

from wavesweep.core.folder import Folder
from wavesweep.core.local import cache_folder

ROOMS = 40
SECONDS = 6
COLOUR_POINTS = 12


def silence_files(sample_rate: int) -> list[Path]:
    from scipy.io import wavfile

    folder = Folder.local(cache_folder("silence") / f"1-{sample_rate}")
    names = [f"{number}.wav" for number in range(ROOMS)]
    for number, name in enumerate(names):
        if not folder.exists(name):
            wavfile.write(content := io.BytesIO(), sample_rate, _room(number, sample_rate))
            folder.write(name, content.getvalue())
    return [Path(folder.locate(name)) for name in names]


def _room(number: int, rate: int) -> np.ndarray:
    random, time = np.random.default_rng(number), np.arange(SECONDS * rate) / rate
    octaves = np.log2(np.fft.rfftfreq(len(time), 1 / rate).clip(20) / 20)
    bumps = np.interp(octaves, np.linspace(0, octaves[-1], COLOUR_POINTS), random.normal(0, 5, COLOUR_POINTS))
    colour = 10 ** ((bumps - random.uniform(0, 6) * octaves) / 20)
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=len(time))) * colour, len(time))
    gusts = np.interp(time, np.linspace(0, SECONDS, 3 * SECONDS), random.normal(0, number % 3 * 3, 3 * SECONDS))
    sound = noise / noise.std() * 10 ** (gusts / 20)
    if number % 4 == 1:
        mains = random.choice([50, 60])
        sound += sum(random.uniform(0, 3) / n * np.sin(2 * np.pi * mains * n * time) for n in range(1, 8))
    # The quietest are left with little but the steps of 16 bits.
    peak = 10 ** (random.uniform(-80, -10) / 20) if number else 0
    return np.rint(32767 * peak * sound / np.abs(sound).max()).astype(np.int16)
