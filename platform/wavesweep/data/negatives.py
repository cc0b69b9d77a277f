"""`data.negatives`: recordings that hold none of the classes, and the decoys that are trained on beside them."""

import os
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from wavesweep.audio.windows import window_starts
from wavesweep.core.decision import NONE
from wavesweep.core.errors import InputError
from wavesweep.data import speech_commands
from wavesweep.data.clip import Clip, Listing, folded
from wavesweep.data.dataset import Dataset, Decoys, Places
from wavesweep.data.files import audio_files
from wavesweep.data.pattern import NamePattern
from wavesweep.data.remote import on_this_machine

WINDOWS_A_HALF_HEARD = 3
WINDOWS_A_SILENCE = 3
HARDLY_HEARD_DB = -70


def with_negatives(listing: Listing, sources: list[str], pattern: str | None) -> Listing:
    """A folder of negatives may lie inside the data, and is then neither a class nor noise to mix in."""
    if listing.is_text:
        raise InputError(f"data.negatives: names recordings, and the data is text. Label such posts {NONE} instead.")
    root = listing.root.resolve()
    found = {_real(root, clip): clip for source in sources for clip in _listed(source, root, pattern)}
    listed = [(_real(root, clip), clip) for clip in listing.clips]
    own = [clip for file, clip in listed if file not in found]
    own = [replace(clip, label=NONE) if folded(clip.label) == NONE else clip for clip in own]
    if all(clip.label == NONE for clip in own):
        raise InputError("data.negatives: covers every recording, which leaves no class. Name a folder of their own.")
    speakers = {file: clip.group for file, clip in listed if clip.group}
    places = {clip.group: clip for clip in own if clip.group}
    has_splits = any(clip.split is not None for clip in own)

    def placed(file: str, clip: Clip) -> Clip:
        """A speaker's other words go where their keywords do."""
        clip = replace(clip, group=speakers.get(file, clip.group))
        if known := places.get(clip.group):
            return replace(clip, split=known.split, fold=known.fold)
        return clip if has_splits else replace(clip, split=None)

    if background := listing.background:
        kept = [clip for clip in background.clips if _real(background.root, clip) not in found]
        background = replace(background, clips=kept) if kept else None
    names = {clip.name for clip in found.values()}
    skipped = {name: reason for name, reason in listing.skipped.items() if name not in names}
    return replace(listing, clips=[*own, *starmap(placed, found.items())], background=background, skipped=skipped)


def _listed(source: str, root: Path, pattern: str | None) -> list[Clip]:
    place = on_this_machine(source)
    folder, paths = (place.parent, [place.name]) if place.is_file() else (place, place.is_dir() and audio_files(place))
    if not paths:
        raise InputError(f"{source}: holds no audio files. Point data.negatives at recordings of other sounds.")
    clips = [Clip(path, NONE, speech_commands.speaker(path.rpartition("/")[2]), is_negative=True) for path in paths]
    names = NamePattern(pattern or "{}")  # negatives need not be named as the data is
    speakers = {clip.path: (names.read(clip.path) or {}).get("group", clip.group) for clip in clips}
    start = os.path.relpath(folder.resolve(), root)
    return [
        replace(clip, path=os.path.normpath(f"{start}/{clip.path}"), group=speakers[clip.path])
        for clip in speech_commands.with_splits(folder, clips)
    ]


def _real(root: Path, clip: Clip) -> str:
    return os.path.realpath(root / clip.path)


def in_pieces(dataset: Dataset) -> Dataset:
    """Each negative becomes pieces of a window's length, which are scored one by one and stay on one side."""
    size, rate = dataset.window, dataset.sample_rate
    counts = np.where(dataset.is_negative, np.maximum(dataset.table["length"] // size, 1), 1)
    owners = np.repeat(np.arange(len(dataset)), counts)
    number = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    table = dataset.table[owners]
    table["offset"] += number * size
    table["length"] = np.where(number == counts[owners] - 1, table["length"] - number * size, size)
    whole = np.split(dataset.window_starts, np.cumsum(dataset.window_counts)[:-1])
    clips, starts = [], []
    for owner, first, length in zip(owners.tolist(), (number * size).tolist(), table["length"].tolist(), strict=True):
        clip = dataset.clips[owner]
        span = round(first / rate, 3), round((first + length) / rate, 3)
        clips.append(replace(clip, span=span) if counts[owner] > 1 else clip)
        starts.append(window_starts(np.empty(length), rate, size, "continuous") if clip.is_negative else whole[owner])
    placed: dict[str, Any] = {
        "window_counts": np.array(list(map(len, starts))),
        "window_starts": np.concatenate(starts),
    }
    return replace(dataset, clips=clips, table=table, copy_sets=dataset.copy_sets[owners], **placed)


def with_decoys(dataset: Dataset, silences: np.ndarray) -> Dataset:
    """`silences` are rows of the store. Every decoy belongs to a recording, and is trained on only if that is."""
    random, size = np.random.default_rng(0), dataset.window
    windows = random.permutation(dataset.windows_of(np.flatnonzero(dataset.labels != dataset.classes.index(NONE))))
    # Half of a sound that goes on is still that sound.
    cut, quiet = (
        windows[::WINDOWS_A_HALF_HEARD] if dataset.sound == "event" else windows[:0],
        windows[::WINDOWS_A_SILENCE],
    )
    halves = dataset.table[dataset.window_owners[cut]]
    starts = dataset.window_starts[cut]
    for row, window in enumerate(cut):
        energy = np.cumsum(dataset.read_windows(window[None])[0] ** 2, dtype=float)
        share = random.uniform(0.1, 0.5)  # of the sound's energy, which the window still holds
        is_leaving = row % 2
        starts[row] += np.searchsorted(energy, energy[-1] * (1 - share if is_leaving else share)) - size * (
            not is_leaving
        )
    if dataset.sound != "event":  # a steady noise may be one of the classes
        silences = silences[silences["peak_db"] < HARDLY_HEARD_DB]
    rooms = silences[np.arange(len(quiet)) % len(silences)]
    room_starts = random.integers(0, np.maximum(rooms["length"] - size, 0) + 1)
    places = Places.of(np.concatenate([halves, rooms]), np.concatenate([starts, room_starts]))
    return replace(dataset, decoys=Decoys(places, dataset.window_owners[np.concatenate([cut, quiet])]))
