"""Decode and resample many files at once, into a store."""

import hashlib
import json
import math
import threading
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, cpu_count, delayed

from wavesweep.audio.decode import Audio, AudioError, Limits, read_audio
from wavesweep.audio.likeness import signature
from wavesweep.core.console import progress_bars
from wavesweep.core.folder import Folder
from wavesweep.data.store import INDEX_FILE, ROW, SAMPLES_FILE, TABLE_FILE, Store

FULL_SCALE = 32768
END_TOLERANCE_SECONDS = 0.1  # aligners round to frames
MOST_THREADS = 4
FILES_A_TASK = 16


class Wanted(NamedTuple):
    file: Path
    span: tuple[float, float] | None
    limits: Limits


def fill_store(folder: Path, wanted: dict[str, Wanted], sample_rate: int, donors: list[Store], version: int) -> None:
    """What a donor holds already is copied from it."""
    folder.mkdir(exist_ok=True)
    table, reasons = np.zeros(len(wanted), ROW), {}
    rows = {key: row for row, key in enumerate(sorted(wanted))}
    writing = threading.Lock()

    def add(key: str, row: np.ndarray, samples: np.ndarray) -> None:
        with writing:
            table[rows[key]] = row
            table["key"][rows[key]], table["offset"][rows[key]] = key, out.tell() // samples.itemsize
            out.write(samples.data)

    def decode_file(file: Path, keys: list[str]) -> int:
        try:
            audio = read_audio(file, sample_rate, wanted[keys[0]].limits)
        except AudioError as error:
            reasons.update(dict.fromkeys(keys, error.reason))
            return len(keys)
        for key in keys:
            try:
                add(key, *_quantised(audio, wanted[key].span))
            except AudioError as error:
                reasons[key] = error.reason
        return len(keys)

    with (folder / SAMPLES_FILE).open("wb") as out, progress_bars() as bars:
        missing = dict(wanted)
        for donor in donors:
            for row, key in enumerate(donor.table["key"].astype(str).tolist()):
                if missing.pop(key, None):
                    add(key, donor.table[row], donor.recording(row))
        by_file = defaultdict(list)
        for key, each in missing.items():
            by_file[each.file].append(key)
        bar = bars.add_task("Decoding", total=len(missing))
        threads = min(cpu_count(), MOST_THREADS)
        batch = min(FILES_A_TASK, 1 + len(by_file) // (FILES_A_TASK * threads))
        pool = Parallel(threads, "threading", return_as="generator_unordered", batch_size=batch)
        for done in pool(delayed(decode_file)(*each) for each in by_file.items()):
            bars.advance(bar, done)
    np.save(folder / TABLE_FILE, table[table["length"] > 0])
    index = {"version": version, "sample_rate": sample_rate, "reasons": reasons}
    Folder.local(folder).write(INDEX_FILE, json.dumps(index))  # last, since it makes the store whole


def _quantised(audio: Audio, span: tuple[float, float] | None) -> tuple[np.ndarray, np.ndarray]:
    samples, rate = audio.samples, audio.sample_rate
    if span:
        if span[1] > (seconds := len(samples) / rate) + END_TOLERANCE_SECONDS:
            raise AudioError("", f"ends after its {seconds:g}-second recording does. Give start and end in seconds.")
        samples = samples[round(span[0] * rate) : round(span[1] * rate)]
    if not len(samples):
        raise AudioError("", f"shorter than one sample at {rate} Hz. Record it again.")
    # A power of two keeps 16-bit sources exact, and gives quiet or very loud ones the full 16 bits.
    least_step = max(float(samples.max()) / (FULL_SCALE - 1), -float(samples.min()) / FULL_SCALE, 1e-30)
    step = 2.0 ** math.ceil(math.log2(least_step))
    scaled = samples / step
    stored = np.rint(scaled, out=scaled).astype(np.int16)
    level = max(float(np.einsum("s,s", scaled, scaled) / len(scaled)) ** 0.5, 1e-3) * step
    loudness = 20 * math.log10(level), 20 * math.log10(least_step * FULL_SCALE)
    digest = hashlib.sha256(stored.data).hexdigest()[:24]
    return np.array(("", 0, len(stored), step, digest, signature(stored, rate), *loudness, *audio.origin), ROW), stored
