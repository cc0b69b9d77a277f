"""Decode recordings once, into one flat file that every process on the machine maps."""

import hashlib
import itertools
import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wavesweep.audio.decode import AudioError, read_audio
from wavesweep.core.console import progress_bars
from wavesweep.core.local import cache_folder, lock
from wavesweep.data.clip import Clip, Listing

VERSION = 1  # raise it whenever decoding changes
FILES_AT_ONCE = 64
FULL_SCALE = 32768
END_TOLERANCE_SECONDS = 0.1  # aligners round to frames


class Decoded(NamedTuple):
    """One file's row. A file that could not be decoded has no samples and a reason."""

    length: int = 0
    step: float = 0.0
    """What one unit of the stored 16-bit samples is worth."""
    digest: str = ""
    reason: str = ""


def decode_all(listing: Listing, sample_rate: int) -> tuple[Path, list[Decoded]]:
    """The file of samples and a row per clip. The entry is reused until one of the files changes."""
    source = cache_folder("audio") / _digest([str(listing.root.resolve()), sample_rate])
    source.mkdir(exist_ok=True)
    stamps = [(clip.name, _stamp(listing.root / clip.path)) for clip in listing.clips]
    entry = source / _digest([VERSION, stamps])
    with lock(source / "lock"):
        if not (entry / "table.json").exists():
            _drop_unused_entries(source)
            entry.mkdir(exist_ok=True)
            (entry / "table.partial").write_text(json.dumps(_write_samples(listing, sample_rate, entry / "samples")))
            (entry / "table.partial").rename(entry / "table.json")
        if entry not in _in_use:
            _in_use[entry] = lock(entry / "lock", shared=True)
    return entry / "samples", [Decoded(*row) for row in json.loads((entry / "table.json").read_text())]


# Held until this process ends, since a worker may start and map an entry at any time.
_in_use: dict[Path, object] = {}


def _drop_unused_entries(source: Path) -> None:
    for entry in source.iterdir():
        if entry.is_dir():
            with suppress(BlockingIOError), lock(entry / "lock", wait=False):
                shutil.rmtree(entry)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def _stamp(file: Path) -> tuple[int, ...]:
    try:
        status = file.stat()
    except (OSError, ValueError):
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _write_samples(listing: Listing, sample_rate: int, destination: Path) -> list[Decoded]:
    def decode_file(clips: list[Clip]) -> list[tuple[Decoded, bytes]]:
        try:
            samples = read_audio(listing.root / clips[0].path).at_rate(sample_rate)
        except AudioError as error:
            return [(Decoded(reason=error.reason), b"")] * len(clips)
        return [_store(samples, clip.span, sample_rate) for clip in clips]

    files = [list(clips) for _, clips in itertools.groupby(listing.clips, lambda clip: clip.path)]
    rows = []
    with destination.open("wb") as out, ThreadPoolExecutor(4) as pool, progress_bars() as bars:
        bar = bars.add_task("Decoding", total=len(listing.clips))
        for first in range(0, len(files), FILES_AT_ONCE):
            for row, stored in itertools.chain(*pool.map(decode_file, files[first : first + FILES_AT_ONCE])):
                rows.append(row)
                out.write(stored)
            bars.update(bar, completed=len(rows))
    return rows


def _store(samples: np.ndarray, span: tuple[float, float] | None, sample_rate: int) -> tuple[Decoded, bytes]:
    if span:
        if span[1] > (seconds := len(samples) / sample_rate) + END_TOLERANCE_SECONDS:
            return Decoded(
                reason=f"ends after its {seconds:g}-second recording does. Give start and end in seconds."
            ), b""
        samples = samples[round(span[0] * sample_rate) : round(span[1] * sample_rate)]
    if not len(samples):
        return Decoded(reason=f"shorter than one sample at {sample_rate} Hz. Record it again."), b""
    # A power of two keeps 16-bit sources exact, and gives quiet or very loud ones the full 16 bits.
    least_step = max(float(samples.max()) / (FULL_SCALE - 1), -float(samples.min()) / FULL_SCALE, 1e-30)
    step = 2.0 ** math.ceil(math.log2(least_step))
    stored = np.rint(samples / step).astype(np.int16).tobytes()
    return Decoded(len(samples), step, hashlib.sha256(stored).hexdigest()[:24]), stored
