"""Which recordings train, validate and test, with no speaker and no copy on two sides."""

from dataclasses import dataclass

import numpy as np

from wavesweep.core.errors import InputError
from wavesweep.data.clip import SPLITS, TEST, TRAIN, VALIDATION
from wavesweep.data.dataset import Dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.stratify import deal_groups, stratified_order


@dataclass(frozen=True)
class Fold:
    """The recordings for one model. With no validation part, it is a final refit."""

    train: np.ndarray
    validation: np.ndarray

    def limited_to(self, size: int | None, labels: np.ndarray, seed: int) -> "Fold":
        if size is None:
            return self
        return Fold(np.sort(self.train[stratified_order(labels[self.train], seed)[:size]]), self.validation)


@dataclass(frozen=True)
class Partition:
    """The data of one selection: what its trials are scored on, and the test part that they never see."""

    folds: list[Fold]
    test: np.ndarray

    @property
    def validation(self) -> np.ndarray:
        return np.concatenate([fold.validation for fold in self.folds])

    @property
    def non_test(self) -> np.ndarray:
        return np.union1d(self.folds[0].train, self.folds[0].validation)


def make_partitions(dataset: Dataset, settings: DataSettings) -> list[Partition]:
    """One partition, or one for each test fold."""
    if len(dataset.classes) < 2:
        raise InputError(
            f"{dataset.source}: every recording has the label {dataset.classes[0]!r}, and a classifier needs two or "
            "more. Add a subfolder or rows for another label, or read labels from file names with data.pattern."
        )
    everything = np.arange(len(dataset))

    def deal(recordings: np.ndarray, shares: list[float], purpose: str) -> list[np.ndarray]:
        parts = deal_groups(dataset.labels[recordings], dataset.groups[recordings], shares, settings.seed)
        if len(np.unique(parts)) < len(shares):
            raise InputError(
                f"{dataset.source}: too few speakers or distinct recordings "
                f"({len(np.unique(dataset.groups[recordings]))}) to make {purpose} that share none and train every "
                "class. Add recordings by other speakers, ask for fewer folds, or give the split yourself."
            )
        return [recordings[parts == part] for part in range(len(shares))]

    def partition(train: np.ndarray, validation: np.ndarray, test: np.ndarray) -> Partition:
        if settings.folds:
            rest = np.union1d(train, validation)
            held_out = deal(rest, [1.0] * settings.folds, f"{settings.folds} folds")
            return Partition([Fold(np.setdiff1d(rest, part), part) for part in held_out], test)
        if not len(validation):
            share = settings.validation_share
            train, validation = deal(train, [1 - share, share], "training and validation splits")
        return Partition([Fold(train, validation)], test)

    if settings.test_folds:
        tests = deal(everything, [1.0] * settings.test_folds, f"{settings.test_folds} test folds")
        partitions = [partition(np.setdiff1d(everything, test), everything[:0], test) for test in tests]
    else:
        given = np.array([clip.split or TRAIN for clip in dataset.clips])
        parts = {split: everything[given == split] for split in (TRAIN, VALIDATION, TEST)}
        if not len(parts[TRAIN]):
            raise InputError(f"{dataset.source}: no recording is in the train split. Put some there.")
        shares = {VALIDATION: settings.validation_share, TEST: settings.test_share}
        missing = {split: share for split, share in shares.items() if not len(parts[split])}
        if missing:
            made = deal(parts[TRAIN], [1 - sum(missing.values()), *missing.values()], f"{', '.join(SPLITS)} splits")
            parts.update(zip((TRAIN, *missing), made, strict=True))
        partitions = [partition(parts[TRAIN], parts[VALIDATION], parts[TEST])]

    for fold in (fold for each in partitions for fold in each.folds):
        for label in np.setdiff1d(dataset.labels, dataset.labels[fold.train]):
            raise InputError(
                f"{dataset.source}: the class {dataset.classes[label]!r} has no recording left to train on. "
                "Add recordings of it by other speakers, or remove the class."
            )
    return partitions
