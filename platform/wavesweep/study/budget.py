"""A study's clock, which runs on across restarts, and what `search.minutes` still allows."""

import math
import time

from wavesweep.study.record import Record

SAVE_EVERY_SECONDS = 2
CLOSING_SECONDS = 20
CLOSING_SHARE = 0.15
MOST_RESERVED_SHARE = 0.5


class Budget:
    def __init__(self, record: Record, trials_per_cell: int, minutes: float | None, started: float) -> None:
        self.record = record
        self._origin = started - record.notes.get("seconds", 0.0)
        self._saved = 0.0
        self.asked = [trials_per_cell, minutes]
        if record.notes.get("budget", {}).get("asked") != self.asked:
            record.note("budget", {"asked": self.asked, "since": record.notes.get("seconds", 0.0), "closed": False})
        total = 60 * minutes if minutes else math.inf
        granted = max(total - record.notes["budget"]["since"], 0)
        self._end = total - min(CLOSING_SECONDS, CLOSING_SHARE * granted)  # for the test and the report
        self._most_reserved = MOST_RESERVED_SHARE * granted
        self.is_timed = minutes is not None

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._origin

    @property
    def left(self) -> float:
        return self._end - self.elapsed

    @property
    def search_closed(self) -> bool:
        """Recorded, so that a restart in the middle of confirmation does not search on."""
        return self.record.notes["budget"]["closed"]

    def close_search(self) -> None:
        self.record.note("budget", self.record.notes["budget"] | {"closed": True})

    def allows(self, seconds: float, reserved: float = 0.0) -> bool:
        return seconds + min(reserved, self._most_reserved) <= self.left

    def deadline(self) -> float | None:
        return time.time() + self.left if self.is_timed else None

    @property
    def is_due(self) -> bool:
        return self.elapsed - self._saved > SAVE_EVERY_SECONDS

    def save(self) -> None:
        self._saved = self.elapsed
        self.record.note("seconds", self._saved)
