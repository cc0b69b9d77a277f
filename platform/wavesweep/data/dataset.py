"""A data set in memory: one flat array of samples, and a table with a row per recording."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wavesweep.audio.windows import copy_window
from wavesweep.core.decision import NONE
from wavesweep.core.spec import Input, Sound
from wavesweep.data import demo
from wavesweep.data.clip import Clip
from wavesweep.data.posts import Posts
from wavesweep.data.store import Store


class Places(NamedTuple):
    """For each window: where its recording lies in the store, its start in that, and what one unit is worth."""

    offset: np.ndarray
    length: np.ndarray
    start: np.ndarray
    step: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, starts: np.ndarray) -> Places:
        return cls(rows["offset"].copy(), rows["length"].copy(), starts, rows["step"].copy())


class Decoys(NamedTuple):
    """Windows of silence and of half-heard sounds. They are trained on as `none`, and never scored."""

    places: Places
    owners: np.ndarray


@dataclass(frozen=True)
class Dataset:
    """It pickles without its samples: each process maps the same file, so a machine holds them once."""

    source: str
    root: Path
    store: Store | Posts
    sample_rate: int
    window: int
    """Samples in a window."""
    sound: Sound
    clips: list[Clip]
    table: np.ndarray
    """The store's row for each clip."""
    copy_sets: np.ndarray
    """A number that a recording shares with its copies."""
    window_counts: np.ndarray
    window_starts: np.ndarray
    """Recording by recording."""
    copies: list[list[Clip]]
    """Those that were dropped too."""
    dropped_copies: int
    skipped: dict[str, str]
    """The reason for each file that was left out."""
    notes: list[str]
    background: Dataset | None = None
    decoys: Decoys | None = None
    """Their numbers follow those of the recordings' own windows."""

    def __len__(self) -> int:
        return len(self.clips)

    def carrying_samples(self) -> Dataset:
        """One that pickles with its samples, for other machines."""
        store = Store(self.store.folder, self.store.samples) if isinstance(self.store, Store) else self.store
        return replace(self, store=store, background=self.background and self.background.carrying_samples())

    @property
    def synthetic(self) -> bool:
        return self.source == demo.NAME

    @property
    def input(self) -> Input:
        return "text" if isinstance(self.store, Posts) else "sound"

    @cached_property
    def classes(self) -> list[str]:
        return sorted({clip.label for clip in self.clips})

    @cached_property
    def labels(self) -> np.ndarray:
        index = {label: number for number, label in enumerate(self.classes)}
        return np.array([index[clip.label] for clip in self.clips])

    @cached_property
    def speakers(self) -> np.ndarray:
        """Each recording's speaker or patient, or an empty name."""
        return np.array([clip.group for clip in self.clips], object)

    @cached_property
    def is_negative(self) -> np.ndarray:
        return np.array([clip.is_negative for clip in self.clips])

    @property
    def seconds(self) -> float:
        return self.window / self.sample_rate

    @property
    def digests(self) -> list[str]:
        return self.table["digest"].astype(str).tolist()

    @cached_property
    def groups(self) -> np.ndarray:
        """A number shared by recordings that must stay together: one speaker's, one file's, and copies."""
        from scipy.sparse import coo_array, csgraph

        first: dict[tuple[str, object], int] = {}
        links = [
            (row, first.setdefault(key, row))
            for row, (clip, copy_set) in enumerate(zip(self.clips, self.copy_sets.tolist(), strict=True))
            for key in (("audio", copy_set), ("speaker", clip.group), ("file", clip.path))
            if key[1] != ""
        ]
        graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), shape=(len(self), len(self)))
        return csgraph.connected_components(graph, directed=False)[1]

    @cached_property
    def fingerprint(self) -> str:
        """Covers sound, labels, speakers and given splits, and not where the folder lies."""
        rows = [
            (digest, step, clip.label, clip.group, clip.split, clip.fold)
            for digest, step, clip in zip(self.digests, self.table["step"].tolist(), self.clips, strict=True)
        ]
        noise = self.background.digests if self.background else []
        return hashlib.sha256(json.dumps([self.sample_rate, self.window, rows, noise]).encode()).hexdigest()[:16]

    @cached_property
    def window_owners(self) -> np.ndarray:
        """Each window's recording."""
        return np.repeat(np.arange(len(self)), self.window_counts)

    @cached_property
    def window_places(self) -> Places:
        own = Places.of(self.table[self.window_owners], self.window_starts)
        return Places(*map(np.concatenate, zip(own, self.decoys.places, strict=True))) if self.decoys else own

    def training_windows(self, recordings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These recordings' windows and decoys, and the label of each."""
        windows = self.windows_of(recordings)
        labels = self.labels[self.window_owners[windows]]
        if not self.decoys:
            return windows, labels
        decoys = len(self.window_owners) + np.flatnonzero(np.isin(self.decoys.owners, recordings))
        return np.append(windows, decoys), np.append(labels, np.full(len(decoys), self.classes.index(NONE)))

    def windows_of(self, recordings: np.ndarray) -> np.ndarray:
        """The numbers of these recordings' windows, recording by recording."""
        chosen = self.window_counts[recordings]
        return np.repeat(np.cumsum(self.window_counts)[recordings] - np.cumsum(chosen), chosen) + np.arange(
            chosen.sum()
        )

    def read_windows(self, windows: np.ndarray) -> np.ndarray:
        """(len(windows), window) float32."""
        samples, places = self.store.samples, self.window_places
        batch = np.zeros((len(windows), self.window), np.float32)
        for window, offset, length, start in zip(batch, *(each[windows].tolist() for each in places[:3]), strict=True):
            copy_window(samples[offset : offset + length], start, window)
        batch *= places.step[windows, None]
        return batch
