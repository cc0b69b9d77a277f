"""Decoded recordings on disk: one flat file of samples that every process on the machine maps, and a table."""

import json
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from wavesweep.audio.likeness import SIGNATURE_BITS
from wavesweep.core.folder import Folder

SAMPLES_FILE, TABLE_FILE, INDEX_FILE = "samples", "table.npy", "index.json"
ROW = np.dtype(
    [
        ("key", "S40"),  # of the file's bytes and the clip's span
        ("offset", np.int64),
        ("length", np.int64),
        ("step", np.float32),  # what one unit of the 16-bit samples is worth
        ("digest", "S24"),  # of the samples
        ("signature", np.uint8, SIGNATURE_BITS // 8),
        ("level_db", np.float32),
        ("peak_db", np.float32),
        ("sample_rate", np.int32),  # this and the rest are as the file was saved
        ("channels", np.int16),
        ("codec", "S16"),
    ]
)


@lru_cache(maxsize=2)
def _mapped(file: Path, inode: int) -> np.ndarray:
    return np.asarray(np.memmap(file, np.int16, mode="r"))


class Store:
    def __init__(self, folder: Path, carried: np.ndarray | None = None) -> None:
        """`carried` are its samples, for a machine that lacks the folder."""
        self.folder, self._carried = folder, carried

    def __reduce__(self) -> tuple[type, tuple[Path, np.ndarray | None]]:
        return Store, (self.folder, self._carried)

    @staticmethod
    def is_whole(folder: Path, version: int | None = None) -> bool:
        return (folder / INDEX_FILE).exists() and version in (None, Store(folder)._index["version"])

    @cached_property
    def _index(self) -> dict[str, Any]:
        return json.loads((self.folder / INDEX_FILE).read_text())

    @property
    def sample_rate(self) -> int:
        return self._index["sample_rate"]

    @property
    def reasons(self) -> dict[str, str]:
        """For each key that could not be decoded."""
        return self._index["reasons"]

    @cached_property
    def table(self) -> np.ndarray:
        """In the order of its keys."""
        return np.load(self.folder / TABLE_FILE)

    @cached_property
    def samples(self) -> np.ndarray:
        if self._carried is not None:
            return self._carried
        return _mapped(self.folder / SAMPLES_FILE, (self.folder / SAMPLES_FILE).stat().st_ino)

    def recording(self, row: int) -> np.ndarray:
        offset = self.table["offset"][row]
        return self.samples[offset : offset + self.table["length"][row]]

    def rows_of(self, keys: list[str]) -> np.ndarray:
        return np.searchsorted(self.table["key"], np.array(keys, ROW["key"]))

    def remember(self, name: str, compute: Callable[[], Any]) -> Any:
        """A JSON value that follows from the sound and from `name` alone."""
        file = self.folder / f"{name}.json"
        if not file.exists():
            Folder.local(self.folder).write(file.name, json.dumps(compute()))
        return json.loads(file.read_text())
