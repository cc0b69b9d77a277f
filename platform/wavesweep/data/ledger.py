"""Where each recording was dealt, so that it stays there when others are added."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import safetensors.numpy

from wavesweep.data.dataset import Dataset

Deal = tuple[np.ndarray, np.ndarray]
"""Recordings' marks in rising order, and the part of each."""


def marks_of(dataset: Dataset) -> np.ndarray:
    """A mark outlasts a new name, label or model rate. It covers the speaker: naming speakers needs a new deal."""
    pairs = zip(dataset.table["key"].tolist(), dataset.clips, strict=True)
    digests = (hashlib.blake2b(key + clip.group.casefold().encode(), digest_size=8).digest() for key, clip in pairs)
    return np.frombuffer(b"".join(digests), "<u8")


@dataclass
class Ledger:
    """Deals by name. A name holds the deal's purpose, shares and seed."""

    earlier: Sequence[dict[str, Deal]] = ()
    """Of other studies. The first to know a recording decides."""
    deals: dict[str, Deal] = field(default_factory=dict)

    @classmethod
    def after(cls, stored: Sequence[bytes]) -> Ledger:
        loaded = map(safetensors.numpy.load, stored)
        return cls([{name: (each[f"marks:{name}"], each[name]) for name in each if ":" not in name} for each in loaded])

    def recall(self, name: str, marks: np.ndarray) -> np.ndarray:
        """-1 for a recording that is new."""
        parts = np.full(len(marks), -1)
        for known, their_parts in (deals[name] for deals in self.earlier if name in deals):
            places = np.searchsorted(known, marks).clip(max=len(known) - 1)
            parts = np.where((parts < 0) & (known[places] == marks), their_parts[places], parts)
        return parts

    def note(self, name: str, marks: np.ndarray, parts: np.ndarray) -> None:
        order = np.argsort(marks)
        self.deals[name] = marks[order], parts[order].astype(np.int8)

    def pack(self) -> bytes:
        marks = {f"marks:{name}": deal[0] for name, deal in self.deals.items()}
        return safetensors.numpy.save(marks | {name: deal[1] for name, deal in self.deals.items()})
