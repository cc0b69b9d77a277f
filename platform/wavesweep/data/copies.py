"""Find the recordings that occur more than once, without comparing every pair."""

from collections import Counter

import numpy as np

from wavesweep.audio.likeness import SIGNATURE_BITS, is_copy
from wavesweep.core.console import progress_bars
from wavesweep.data.clip import SPLITS, Clip
from wavesweep.data.store import Store

SORTINGS = 96
NEIGHBOURS = 4
MOST_BITS_APART = 84  # unrelated recordings are 128 apart, give or take 9
FALSE_LEADS = 2


def copy_sets(store: Store) -> np.ndarray:
    """For each row of the store, a number that its copies share."""
    return np.array(store.remember("copies", lambda: _search(store)), int)


def _search(store: Store) -> list[int]:
    _, distinct, exact = np.unique(store.table["digest"], return_index=True, return_inverse=True)
    parents = list(range(len(distinct)))
    misses: Counter[int] = Counter()

    def root(member: int) -> int:
        while parents[member] != member:
            parents[member] = parents[parents[member]]
            member = parents[member]
        return member

    pairs = _close_pairs(store.table["signature"][distinct])
    with progress_bars() as bars:
        for first, second in bars.track(pairs.tolist(), description="Looking for copies"):
            # Bounded, since every clip of a steady hum has much the same signature.
            if root(first) != root(second) and max(misses[first], misses[second]) < FALSE_LEADS:
                if is_copy(store.recording(distinct[first]), store.recording(distinct[second]), store.sample_rate):
                    parents[root(first)] = root(second)
                else:
                    misses.update((first, second))
    return [root(member) for member in exact.tolist()]


def _close_pairs(signatures: np.ndarray) -> np.ndarray:
    """(pairs, 2), closest first. Sorted by a random choice of its bits, a signature often lies beside its copy's."""
    count, random = len(signatures), np.random.default_rng(0)
    bits, words = np.unpackbits(signatures, axis=1).T.copy(), signatures.view(np.uint64)
    found = np.empty(0, np.int64)
    for _ in range(SORTINGS):
        order = np.argsort(2 ** np.arange(32) @ bits[random.permutation(SIGNATURE_BITS)[:32]], kind="stable")
        ranked, apart = words[order], np.full((NEIGHBOURS, count), SIGNATURE_BITS)
        for step in range(1, NEIGHBOURS + 1):
            apart[step - 1, :-step] = np.bitwise_count(ranked[:-step] ^ ranked[step:]).sum(1)
        close = np.flatnonzero(apart.min(0) <= MOST_BITS_APART)
        low, high = np.sort([order[close], order[close + 1 + apart[:, close].argmin(0)]], axis=0)
        found = np.concatenate([found, (apart[:, close].min(0) * count + low) * count + high])
    found = np.unique(found)
    return np.stack([found // count % count, found % count], axis=1)


def copies_to_drop(clips: list[Clip], sets: np.ndarray) -> dict[str, str]:
    """Where a given split or fold has one recording on two sides, the side that is held out longest keeps it."""
    sides = [(clip.split or 0, clip.fold) for clip in clips]
    keepers = {
        number: (side, row) for side, number, row in sorted(zip(sides, sets.tolist(), range(len(clips)), strict=True))
    }
    dropped = {}
    for clip, side, number in zip(clips, sides, sets.tolist(), strict=True):
        kept_side, row = keepers[number]
        if side != kept_side:
            place = f"the {SPLITS[kept_side[0]]} split" if side[0] != kept_side[0] else f"fold {kept_side[1]}"
            dropped[clip.name] = f"a copy of {clips[row].name}, which is in {place}."
    return dropped


def listed_copies(clips: list[Clip], sets: np.ndarray) -> list[list[Clip]]:
    members: dict[int, list[Clip]] = {}
    for row in np.flatnonzero(np.bincount(sets)[sets] > 1).tolist():
        members.setdefault(sets[row], []).append(clips[row])
    return list(members.values())
