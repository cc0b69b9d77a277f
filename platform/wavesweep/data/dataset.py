"""A data set in memory: one flat array of samples, and a table with a row per recording."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from wavesweep.audio.windows import copy_window, window_starts
from wavesweep.data import demo
from wavesweep.data.clip import Clip


@lru_cache(maxsize=2)
def _mapped(samples_file: Path, inode: int) -> np.ndarray:
    return np.asarray(np.memmap(samples_file, np.int16, mode="r"))


@dataclass(frozen=True)
class Dataset:
    """It pickles without its samples: each process maps the same file, so a machine holds them once."""

    source: str
    root: Path
    samples_file: Path
    sample_rate: int
    window: int
    """Samples in a window."""
    clips: list[Clip]
    digests: list[str]
    offsets: np.ndarray
    lengths: np.ndarray
    steps: np.ndarray
    skipped: dict[str, str]
    """The reason for each file that was left out."""
    background: "Dataset | None" = None

    def __len__(self) -> int:
        return len(self.clips)

    @property
    def synthetic(self) -> bool:
        return self.source == demo.NAME

    @cached_property
    def classes(self) -> list[str]:
        return sorted({clip.label for clip in self.clips})

    @cached_property
    def labels(self) -> np.ndarray:
        index = {label: number for number, label in enumerate(self.classes)}
        return np.array([index[clip.label] for clip in self.clips])

    @cached_property
    def groups(self) -> np.ndarray:
        """A number shared by recordings that must stay together: one speaker's, one file's, and exact copies."""
        from scipy.sparse import coo_array, csgraph

        first: dict[tuple[str, str], int] = {}
        links = [
            (row, first.setdefault(key, row))
            for row, (clip, digest) in enumerate(zip(self.clips, self.digests, strict=True))
            for key in (("audio", digest), ("speaker", clip.group), ("file", clip.path))
            if key[1]
        ]
        graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), shape=(len(self), len(self)))
        return csgraph.connected_components(graph, directed=False)[1]

    @cached_property
    def fingerprint(self) -> str:
        """Covers sound, labels, speakers and given splits, and not where the folder lies."""
        rows = [
            (digest, step, clip.label, clip.group, clip.split)
            for digest, step, clip in zip(self.digests, self.steps.tolist(), self.clips, strict=True)
        ]
        noise = self.background.digests if self.background else []
        return hashlib.sha256(json.dumps([self.sample_rate, self.window, rows, noise]).encode()).hexdigest()[:16]

    @cached_property
    def window_table(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Windows per recording; and for each window, its recording and where in that it starts."""
        starts = [window_starts(length, self.window) for length in self.lengths.tolist()]
        counts = np.array([len(each) for each in starts])
        return counts, np.repeat(np.arange(len(self)), counts), np.concatenate(starts)

    def windows_of(self, recordings: np.ndarray) -> np.ndarray:
        """The numbers of these recordings' windows, recording by recording."""
        counts = self.window_table[0]
        chosen = counts[recordings]
        return np.repeat(np.cumsum(counts)[recordings] - np.cumsum(chosen), chosen) + np.arange(chosen.sum())

    def read_windows(self, windows: np.ndarray) -> np.ndarray:
        """(len(windows), window) float32."""
        samples = _mapped(self.samples_file, self.samples_file.stat().st_ino)
        _, owners, starts = self.window_table
        recordings = owners[windows]
        batch = np.zeros((len(windows), self.window), np.float32)
        places = zip(self.offsets[recordings].tolist(), self.lengths[recordings].tolist(), strict=True)
        for row, (offset, length), start in zip(batch, places, starts[windows].tolist(), strict=True):
            copy_window(samples[offset : offset + length], start, row)
        batch *= self.steps[recordings, None]
        return batch
