"""Choose a rate and a window from the recordings, and place the windows."""

import math
import zlib
from contextlib import suppress

import numpy as np

from wavesweep.audio.decode import AudioError, read_origin
from wavesweep.audio.events import event_seconds
from wavesweep.audio.windows import window_starts
from wavesweep.core.console import progress_bars
from wavesweep.core.spec import Sound
from wavesweep.data.clip import Listing
from wavesweep.data.settings import LEAST_RATE
from wavesweep.data.store import Store

MAX_DEFAULT_RATE = 16_000
MAX_DEFAULT_SECONDS = 3.0
RECORDINGS_ASKED = 200
SECONDS_HEARD = 60
SHORT_SECONDS = 1.5
EVENT_SHARE = 0.25


def usual_rate(listing: Listing) -> int:
    """A low one, or a model could tell the recordings of each rate apart by the band that the others lack."""
    rates = []
    for clip in listing.clips[:: math.ceil(len(listing.clips) / RECORDINGS_ASKED)]:
        with suppress(AudioError, OSError):  # listed with its reason when everything is decoded
            if (listing.root / clip.path).is_file():
                rates.append(read_origin(listing.root / clip.path).sample_rate)
    return int(np.clip(np.quantile(rates or [MAX_DEFAULT_RATE], 0.1, method="higher"), LEAST_RATE, MAX_DEFAULT_RATE))


def usual_framing(store: Store, rows: np.ndarray) -> tuple[Sound, float]:
    """What kind of sound these rows hold, and the seconds of a window for it."""
    durations = store.table["length"][rows] / store.sample_rate
    whole = min(_rounded_up(np.quantile(durations, 0.9)), MAX_DEFAULT_SECONDS)
    if whole <= SHORT_SECONDS:
        return "event", whole
    asked = range(0, len(durations), math.ceil(len(durations) / RECORDINGS_ASKED))

    def measure() -> list[float]:
        rate = store.sample_rate
        return [event_seconds(store.recording(row)[: SECONDS_HEARD * rate], rate) for row in rows[asked]]

    extents = np.array(store.remember(f"extents-{zlib.crc32(rows[asked].tobytes())}", measure))
    is_event = extents <= np.minimum(EVENT_SHARE * durations[asked], SHORT_SECONDS)
    if np.mean(is_event | (durations[asked] <= 1)) <= 0.5:
        return "continuous", whole
    return "event", min(whole, _rounded_up(max(1, 2 * np.quantile(extents[is_event], 0.9) if is_event.any() else 0)))


def _rounded_up(seconds: float) -> float:
    return math.ceil(seconds * 10) / 10


def place_windows(store: Store, size: int, sound: Sound) -> list[list[int]]:
    """The starts of the windows of each of the store's rows."""

    def place() -> list[list[int]]:
        with progress_bars() as bars:
            rows = bars.track(range(len(store.table)), description="Placing windows")
            return [window_starts(store.recording(row), store.sample_rate, size, sound) for row in rows]

    return store.remember(f"windows-{size}-{sound}", place)
