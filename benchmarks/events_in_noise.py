"""Put each one-second clip of a folder somewhere in five seconds of noise: `events_in_noise.py WORDS NOISE OUT`."""

import sys
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from wavesweep.audio.decode import read_audio
from wavesweep.data.files import audio_files

RATE, SECONDS, SNR_DB = 16_000, 5, (5, 25)

words, noise_folder, out = map(Path, sys.argv[1:])
random = np.random.default_rng(0)
noises = [read_audio(noise_folder / path, RATE).samples for path in audio_files(noise_folder)]
for path in audio_files(words):
    word = read_audio(words / path, RATE).samples[:RATE]
    room = np.resize(np.roll(noises[random.integers(len(noises))], random.integers(RATE)), SECONDS * RATE)
    room *= word.std() / room.std() / 10 ** (random.uniform(*SNR_DB) / 20)
    room[random.integers((SECONDS - 1) * RATE) :][: len(word)] += word
    file = (out / path).with_suffix(".wav")
    file.parent.mkdir(parents=True, exist_ok=True)
    wavfile.write(file, RATE, (room / np.abs(room).max() * 30_000).astype(np.int16))
