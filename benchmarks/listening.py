"""Keywords found and false alarms raised in an hour-long stream of speakers and noise that the model never heard.

    python benchmarks/listening.py prepare WORDS NOISE FOLDER
    wavesweep study voice_remote --data FOLDER/keywords --set data.negatives=FOLDER/negatives
    python benchmarks/listening.py validation|test WORDS NOISE runs/voice_remote/best

WORDS is Speech Commands or its excerpt, and NOISE a folder of noise clips, half of which are kept for the stream.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from scipy import signal
from scipy.io import wavfile

import wavesweep
from wavesweep.audio.decode import read_audio
from wavesweep.data.clip import SPLITS
from wavesweep.data.speech_commands import hashed_split, speaker
from wavesweep.evaluation.false_alarms import rate_of

RATE, SECONDS, SCENE_SECONDS = 16_000, 3600, 60
KINDS = {"keywords": ["yes", "no", "stop", "go"], "negatives": ["left", "right"], "never heard": ["up", "down"]}


def prepare(words: Path, noises: list[Path], folder: Path) -> None:
    links = {folder / kind / word: words / word for kind in ("keywords", "negatives") for word in KINDS[kind]}
    for link, target in (links | {folder / "negatives/noise" / file.name: file for file in noises}).items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target.resolve())


def scene(number: int, recorded: list[np.ndarray], random: np.random.Generator) -> np.ndarray:
    """In turn: recorded rooms, a band of noise, recorded rooms again, and silence."""
    if number % 4 == 3:
        return np.zeros(SCENE_SECONDS * RATE)
    if number % 2 == 0:
        noise = np.concatenate([recorded[each] for each in random.integers(len(recorded), size=4 * SCENE_SECONDS)])
    else:
        band = [random.uniform(20, 300), random.uniform(600, 7900)]
        noise = signal.sosfilt(
            signal.butter(1, band, "band", fs=RATE, output="sos"), random.normal(size=SCENE_SECONDS * RATE)
        )
    return np.resize(noise, SCENE_SECONDS * RATE) / noise.std() * 10 ** (random.uniform(-55, -40) / 20)


def stream(words: Path, noises: list[Path], split: str) -> tuple[np.ndarray, list[tuple[float, str]]]:
    """Words are at -25 dB, so 15 to 30 dB above the noise. The last ten minutes hold none."""
    random = np.random.default_rng(SPLITS.index(split))
    recorded = [(samples := read_audio(file, RATE).samples) / samples.std() for file in noises]
    samples = np.concatenate([scene(number, recorded, random) for number in range(SECONDS // SCENE_SECONDS)])
    files = [file for kind in KINDS.values() for word in kind for file in sorted((words / word).iterdir())]
    files = [file for file in files if SPLITS[hashed_split(speaker(file.name))] == split]
    slot, said = (SECONDS - 600) / len(files), []
    for number, chosen in enumerate(random.permutation(len(files))):
        clip, start = read_audio(files[chosen], RATE).samples, number * slot + random.uniform(0, slot - 2)
        samples[int(start * RATE) :][: len(clip)] += clip / clip.std() * 10 ** (-25 / 20)
        said.append((start + len(clip) / RATE / 2, files[chosen].parent.name))
    return samples, said


def measure(words: Path, noises: list[Path], split: str, model: str) -> None:
    samples, said = stream(words, noises, split)
    with tempfile.TemporaryDirectory() as folder:
        wavfile.write(file := Path(folder, "stream.wav"), RATE, np.rint(samples.clip(-1, 1) * 32767).astype(np.int16))
        torch.set_num_threads(1)
        predictor, start = wavesweep.load_model(model), time.process_time()
        events = list(predictor.detect(file))
        print(f"detect: {SECONDS / (time.process_time() - start):.0f} times real time on one core")
        wavesweep.export(model, Path(folder, "export"))
        board = [sys.executable, Path(__file__).parents[1] / "serving/listen.py", Path(folder, "export/model.onnx")]
        start, raw = time.perf_counter(), file.read_bytes()[44:]
        lines = subprocess.run(board, input=raw, capture_output=True, check=True).stdout.splitlines()
        same = {(each["label"], each["start"]) for each in map(json.loads, lines)} & {each[:2] for each in events}
        print(f"listen.py: {SECONDS / (time.perf_counter() - start):.0f} times real time")
        print(f"{len(events)} and {len(lines)} events, of which {len(same)} are the same")

    kind_of, times = {word: kind for kind, words in KINDS.items() for word in words}, np.array([t for t, _ in said])
    spoken, found, false = Counter(kind_of[word] for _, word in said), set(), Counter[str]()
    for event in events:
        distances = np.abs(times - (event.start + event.end) / 2)
        nearest = int(distances.argmin())
        if distances[nearest] > 1:
            false["silence or noise"] += 1
        elif event.label == said[nearest][1] and nearest not in found:
            found.add(nearest)
        else:
            false[kind_of[said[nearest][1]]] += 1
    print(f"Found {len(found)} of {spoken['keywords']} keywords: {len(found) / spoken['keywords']:.1%}")
    for kind in (*KINDS, "silence or noise"):
        low, high = rate_of(false[kind], SECONDS / 3600).interval
        print(f"False alarms an hour on {kind} ({spoken[kind]} words): {false[kind]} ({low:.1f} to {high:.1f})")


if __name__ == "__main__":
    action, words, noise, target = sys.argv[1:]
    noises = sorted(Path(noise).iterdir(), key=lambda file: (len(file.name), file.name))
    half, quarter = len(noises) // 2, len(noises) // 4
    if action == "prepare":
        prepare(Path(words), noises[:half], Path(target))
    else:
        measure(
            Path(words),
            noises[half : half + quarter] if action == "validation" else noises[half + quarter :],
            action,
            target,
        )
