"""A data set of text. It is small beside sound, so it is held in memory and needs no cache."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from wavesweep.core.text import TEXT_RATE, post_samples
from wavesweep.data.clip import Clip
from wavesweep.data.store import ROW

MAX_DEFAULT_BYTES = 1024
BYTES_STEP = 16


@dataclass(frozen=True)
class Posts:
    """Stands where a `Store` does, with a row for each clip in the clips' own order."""

    samples: np.ndarray
    table: np.ndarray
    sample_rate = TEXT_RATE

    @classmethod
    def of(cls, clips: list[Clip]) -> Posts:
        posts = [post_samples(clip.text) for clip in clips]
        table = np.zeros(len(clips), ROW)
        table["length"], table["step"], table["codec"] = [len(post) for post in posts], 1, "text"
        table["offset"], table["sample_rate"] = np.cumsum(table["length"]) - table["length"], TEXT_RATE
        table["key"] = table["digest"] = [hashlib.sha256(post.data).hexdigest()[:24] for post in posts]
        return cls(np.concatenate(posts), table)

    def recording(self, row: int) -> np.ndarray:
        offset = self.table["offset"][row]
        return self.samples[offset : offset + self.table["length"][row]]

    def remember(self, name: str, compute: Callable[[], Any]) -> Any:
        return compute()

    def usual_window(self) -> int:
        """In bytes. It holds 99 posts in 100."""
        return min(int(np.ceil(np.quantile(self.table["length"], 0.99) / BYTES_STEP)) * BYTES_STEP, MAX_DEFAULT_BYTES)


def copied_posts(clips: list[Clip]) -> np.ndarray:
    """For each clip, a number that it shares with the posts that differ only by letter case."""
    first: dict[str, int] = {}
    return np.array([first.setdefault(clip.text.casefold(), row) for row, clip in enumerate(clips)])
