"""From data settings to a decoded data set."""

from collections import Counter
from dataclasses import replace

import numpy as np

from wavesweep.audio.windows import window_starts
from wavesweep.core.decision import NONE
from wavesweep.core.errors import InputError
from wavesweep.core.spec import Sound
from wavesweep.data.cache import decoded
from wavesweep.data.clip import Clip, Listing
from wavesweep.data.copies import copies_to_drop, copy_sets, listed_copies
from wavesweep.data.dataset import Dataset
from wavesweep.data.framing import place_windows, usual_framing, usual_rate
from wavesweep.data.negatives import in_pieces, with_decoys, with_negatives
from wavesweep.data.posts import Posts, copied_posts
from wavesweep.data.settings import DataSettings
from wavesweep.data.silence import silence_files
from wavesweep.data.sources import list_source
from wavesweep.data.store import Store

MAX_DAMAGED_SHARE = 0.2
MAX_CLASSES = 1000
MAX_SLICES = 200


def load_dataset(settings: DataSettings) -> Dataset:
    listing = list_source(settings)
    if (classes := len({clip.label for clip in listing.clips})) > MAX_CLASSES:
        raise InputError(
            f"{settings.source}: has {classes:,} different labels, past the limit of {MAX_CLASSES:,}. Check that the "
            "right column, subfolders or part of data.pattern gives them."
        )
    _check_breakdown(settings, listing)
    if settings.negative_sources:
        listing = with_negatives(listing, settings.negative_sources, settings.pattern)
    if listing.is_text:
        return _load_posts(settings, listing)
    dataset = _load(settings, listing, MAX_DAMAGED_SHARE)
    if not listing.background:
        return dataset
    framing = {"sample_rate": dataset.sample_rate, "seconds": dataset.seconds, "sound": "continuous"}
    noise = _load(settings.model_copy(update=framing), listing.background, damaged_share=1)
    skipped = {f"{noise.root.name}/{name}": reason for name, reason in noise.skipped.items()}
    return replace(dataset, background=noise, skipped=dataset.skipped | skipped)


def _load(settings: DataSettings, listing: Listing, damaged_share: float) -> Dataset:
    own = [clip for clip in listing.clips if not clip.is_negative]
    rate = settings.sample_rate or usual_rate(replace(listing, clips=own))
    rooms = [Clip(str(file), NONE) for file in silence_files(rate)] if len(own) < len(listing.clips) else []
    store, keys, damaged = decoded(replace(listing, clips=listing.clips + rooms), settings.source, rate)
    silences = store.table[store.rows_of([keys.pop(room.name) for room in rooms])]
    damaged = listing.skipped | damaged
    total = len(keys) + len(damaged)
    if not keys or len(damaged) > damaged_share * total:
        path, reason = next(iter(damaged.items()))
        raise InputError(
            f"{settings.source}: {len(damaged):,} of {total:,} recordings cannot be read, and at most "
            f"{MAX_DAMAGED_SHARE:.0%} may be skipped. The first is {listing.root / path}: {reason}"
        )
    readable = [clip for clip in listing.clips if clip.name in keys]
    labels = {clip.label for clip in readable}
    for clip in (clip for clip in listing.clips if clip.label not in labels):
        raise InputError(
            f"{settings.source}: no recording of the class {clip.label!r} can be read. Replace them, or remove the "
            f"class. The first is {listing.root / clip.name}: {damaged[clip.name]}"
        )

    rows = store.rows_of([keys[clip.name] for clip in readable])
    usual_sound, usual_seconds = usual_framing(store, np.unique(rows[[not clip.is_negative for clip in readable]]))
    sound, window = settings.sound or usual_sound, round((settings.seconds or usual_seconds) * store.sample_rate)
    listing = replace(listing, clips=readable, skipped=damaged)
    placed = place_windows(store, window, sound)
    dataset = _assemble(settings, listing, store, rows, copy_sets(store)[rows], window, sound, placed)
    return with_decoys(in_pieces(dataset), silences) if rooms else dataset


def _check_breakdown(settings: DataSettings, listing: Listing) -> None:
    values = Counter(column for column, _ in {fact for clip in listing.clips for fact in clip.facts})
    for column in settings.breakdown:
        if not values[column]:
            raise InputError(
                f"{settings.source}: no sheet with the column {column!r} is read, so scores cannot be broken down by "
                "it. Give the sheet itself as --data."
            )
        if values[column] > MAX_SLICES:
            raise InputError(
                f"{settings.source}: the column {column!r} has {values[column]:,} different values, past the limit of "
                f"{MAX_SLICES} for a breakdown. Add a column that groups them."
            )


def _load_posts(settings: DataSettings, listing: Listing) -> Dataset:
    posts, rows = Posts.of(listing.clips), np.arange(len(listing.clips))
    window = settings.text_bytes or posts.usual_window()
    placed = [window_starts(posts.recording(row), posts.sample_rate, window, "continuous") for row in rows.tolist()]
    return _assemble(settings, listing, posts, rows, copied_posts(listing.clips), window, "continuous", placed)


def _assemble(
    settings: DataSettings,
    listing: Listing,
    store: Store | Posts,
    rows: np.ndarray,
    sets: np.ndarray,
    window: int,
    sound: Sound,
    placed: list[list[int]],
) -> Dataset:
    """`rows` in the store and copy `sets` go by clip, and the `placed` windows by the store's row."""
    dropped = copies_to_drop(listing.clips, sets)
    kept = [number for number, clip in enumerate(listing.clips) if clip.name not in dropped]
    starts = [placed[row] for row in rows[kept].tolist()]
    return Dataset(
        source=settings.source,
        root=listing.root,
        store=store,
        sample_rate=store.sample_rate,
        window=window,
        sound=sound,
        clips=[listing.clips[number] for number in kept],
        table=store.table[rows[kept]],
        copy_sets=sets[kept],
        window_counts=np.array([len(each) for each in starts]),
        window_starts=np.array([start for each in starts for start in each]),
        copies=listed_copies(listing.clips, sets),
        dropped_copies=len(dropped),
        skipped=listing.skipped | dropped,
        notes=listing.notes,
    )
