"""Deal whole groups into parts, so that each part gets its share of every class."""

from collections.abc import Sequence

import numpy as np


def deal_groups(
    labels: np.ndarray, groups: np.ndarray, shares: Sequence[float], seed: int, pinned: np.ndarray | None = None
) -> np.ndarray:
    """The part of each recording. The first part is the last to be left without a class.

    `pinned` holds the part that a recording must keep, or -1. A group that is pinned to several takes the first.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    labels = np.unique(labels, return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, labels.max() + 1), np.int32)
    np.add.at(counts, (groups, labels), 1)
    totals = counts.sum(0)
    targets = np.outer(np.divide(shares, sum(shares)), totals)

    # Large groups go first, which leaves the small ones to even things out.
    order = np.random.default_rng(seed).permutation(len(counts))
    order = order[np.argsort(-counts.sum(1)[order], kind="stable")]
    filled = np.zeros_like(targets)
    parts = np.full(len(counts), len(shares))
    if pinned is not None:
        np.minimum.at(parts, groups[pinned >= 0], pinned[pinned >= 0])
    is_free = parts == len(shares)
    np.add.at(filled, parts[~is_free], counts[~is_free])
    order = order[is_free[order]]
    for group in order:
        fullness = ((filled + counts[group] / 2) / targets) @ (counts[group] / totals)
        parts[group] = fullness.argmin()
        filled[parts[group]] += counts[group]

    for part, label in np.argwhere(filled == 0):
        for group in order[::-1][counts[order[::-1], label] > 0]:
            can_be_spared = (filled[parts[group]] > counts[group])[counts[group] > 0].all()
            if not filled[part, label] and (can_be_spared or part == 0):
                filled[parts[group]] -= counts[group]
                filled[part] += counts[group]
                parts[group] = part
    return parts[groups]


def stratified_order(labels: np.ndarray, seed: int) -> np.ndarray:
    """An order of which every start is a stratified sample, so that subsets nest. It opens with one of each class."""
    random = np.random.default_rng(seed)
    position = np.empty(len(labels))
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels == label))
        position[members] = np.arange(len(members)) / len(members)
    return np.argsort(position, kind="stable")
