"""From data settings to a decoded data set."""

import math
import statistics
from contextlib import suppress

import numpy as np

from wavesweep.audio.decode import AudioError, read_audio
from wavesweep.core.errors import InputError
from wavesweep.data.cache import Decoded, decode_all
from wavesweep.data.clip import SPLITS, Clip, Listing
from wavesweep.data.dataset import Dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.sources import list_source

MAX_DAMAGED_SHARE = 0.2
MAX_DEFAULT_RATE = 16_000
MAX_DEFAULT_SECONDS = 3.0
FILES_ASKED_FOR_RATE = 32


def load_dataset(settings: DataSettings, listing: Listing | None = None) -> Dataset:
    listing = listing or list_source(settings)
    sample_rate = settings.sample_rate or _usual_rate(listing)
    samples_file, rows = decode_all(listing, sample_rate)

    damaged = {clip.name: row.reason for clip, row in zip(listing.clips, rows, strict=True) if row.reason}
    if len(damaged) > MAX_DAMAGED_SHARE * len(rows):
        path, reason = next(iter(damaged.items()))
        raise InputError(
            f"{settings.source}: {len(damaged)} of {len(rows)} recordings cannot be read, and at most "
            f"{MAX_DAMAGED_SHARE:.0%} may be skipped. The first is {listing.root / path}: {reason}"
        )
    skipped = damaged | _copies_of_held_out(listing.clips, rows)
    kept = [index for index, clip in enumerate(listing.clips) if clip.name not in skipped]
    lengths = np.array([row.length for row in rows])
    seconds = settings.seconds or _usual_seconds(lengths[kept] / sample_rate)
    chosen = settings.model_copy(update={"sample_rate": sample_rate, "seconds": seconds})
    return Dataset(
        source=settings.source,
        root=listing.root,
        samples_file=samples_file,
        sample_rate=sample_rate,
        window=round(seconds * sample_rate),
        clips=[listing.clips[index] for index in kept],
        digests=[rows[index].digest for index in kept],
        offsets=(np.cumsum(lengths) - lengths)[kept],
        lengths=lengths[kept],
        steps=np.array([rows[index].step for index in kept], np.float32),
        skipped=skipped,
        background=load_dataset(chosen, listing.background) if listing.background else None,
    )


def _usual_rate(listing: Listing) -> int:
    rates = []
    for clip in listing.clips[:: math.ceil(len(listing.clips) / FILES_ASKED_FOR_RATE)]:
        with suppress(AudioError):  # listed with its reason when everything is decoded
            rates.append(read_audio(listing.root / clip.path).sample_rate)
    return min(statistics.median_low(rates or [MAX_DEFAULT_RATE]), MAX_DEFAULT_RATE)


def _usual_seconds(durations: np.ndarray) -> float:
    return min(math.ceil(np.quantile(durations, 0.9) * 10) / 10, MAX_DEFAULT_SECONDS)


def _copies_of_held_out(clips: list[Clip], rows: list[Decoded]) -> dict[str, str]:
    """Where a given split has one sound on two sides, the side that is held out longer keeps it."""
    given = [
        (clip.split, clip.name, row.digest) for clip, row in zip(clips, rows, strict=True) if clip.split is not None
    ]
    keeper = {digest: (split, path) for split, path, digest in sorted(given)}
    return {
        path: f"a copy of {keeper[digest][1]}, which is in the {SPLITS[keeper[digest][0]]} split."
        for split, path, digest in given
        if digest and split < keeper[digest][0]
    }
