"""Which recordings train, validate and test, with no speaker and no copy on two sides."""

from dataclasses import dataclass

import numpy as np

from wavesweep.core.decision import NONE
from wavesweep.core.errors import InputError
from wavesweep.data.clip import SPLITS, TEST, TRAIN, VALIDATION
from wavesweep.data.dataset import Dataset
from wavesweep.data.ledger import Ledger, marks_of
from wavesweep.data.settings import MAX_FOLDS, DataSettings
from wavesweep.data.sources import labelling_advice
from wavesweep.data.stratify import deal_groups, stratified_order


@dataclass(frozen=True)
class Fold:
    """The recordings for one model. With no validation part, it is a final refit."""

    train: np.ndarray
    validation: np.ndarray

    def limited_to(self, size: int | None, labels: np.ndarray, seed: int) -> Fold:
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


def with_given_folds(dataset: Dataset, settings: DataSettings) -> DataSettings:
    """A `fold` column sets the number of folds. They are test folds, unless there is other test data."""
    count = len({clip.fold for clip in dataset.clips} - {""})
    if not count:
        return settings
    has_test = any(clip.split == TEST for clip in dataset.clips)
    rotates_test = not has_test and bool(settings.test_folds or not settings.folds)
    folds = count if has_test else count - 1 if settings.folds else None
    if not 2 <= (count if folds is None else folds) <= MAX_FOLDS:
        raise InputError(
            f"{dataset.source}: its fold column has {count} different values, and {2 + count - (folds or count)} to "
            f'{MAX_FOLDS} are needed. Correct it, or ignore it with data.columns: {{fold: ""}}.'
        )
    return settings.model_copy(update={"folds": folds, "test_folds": count if rotates_test else None})


def make_partitions(dataset: Dataset, settings: DataSettings, ledger: Ledger | None = None) -> list[Partition]:
    """One partition, or one for each test fold."""
    if len(dataset.classes) < 2:
        raise InputError(
            f"{dataset.source}: every recording has the label {dataset.classes[0]!r}, and a classifier needs two or "
            f"more. {' '.join([labelling_advice(dataset.clips), *dataset.notes])}"
        )
    settings, ledger = with_given_folds(dataset, settings), ledger or Ledger()
    # Negatives that nothing ties to a side are dealt apart, so that every side gets its share of them.
    is_tied = [not clip.is_negative or clip.split is not None for clip in dataset.clips]
    is_loose = ~np.isin(dataset.groups, dataset.groups[is_tied])
    splitter = _Splitter(dataset, settings, ledger, np.flatnonzero(~is_loose))
    partitions = splitter.by_given_folds() if any(clip.fold for clip in dataset.clips) else splitter.by_splits()
    if is_loose.any():
        loose = _NegativeSplitter(dataset, settings, ledger, np.flatnonzero(is_loose)).by_splits()
        partitions = [_joined(*pair) for pair in zip(partitions, loose, strict=True)]
    scored = [*(each.validation for each in partitions), np.concatenate([each.test for each in partitions])]
    if dataset.is_negative.any() and not all(dataset.classes.index(NONE) in dataset.labels[side] for side in scored):
        raise InputError(
            "data.negatives: too few recordings or speakers for every split to get its own. Add "
            "more, or save a long one's unrelated parts as files of their own."
        )
    for fold in (fold for each in partitions for fold in each.folds):
        for label in np.setdiff1d(dataset.labels, dataset.labels[fold.train]):
            raise InputError(
                f"{dataset.source}: the class {dataset.classes[label]!r} has no recording left to train on. "
                "Add recordings of it by other speakers, remove the class, or split anew with another data.seed."
            )
    return partitions


class _Splitter:
    fills_every_part = True

    def __init__(self, dataset: Dataset, settings: DataSettings, ledger: Ledger, recordings: np.ndarray) -> None:
        self.dataset, self.settings, self.ledger = dataset, settings, ledger
        self.everything, self.nothing = recordings, np.arange(0)
        self.given = np.array([clip.split or TRAIN for clip in dataset.clips])[recordings]
        self.marks = marks_of(dataset)

    def by_splits(self) -> list[Partition]:
        settings = self.settings
        if settings.test_folds:
            tests = self._deal(self.everything, [1.0] * settings.test_folds, f"{settings.test_folds} test folds")
            return [
                self._around(test, np.setdiff1d(self.everything, test), self.nothing, f"{number} of {len(tests)}")
                for number, test in enumerate(tests)
            ]
        parts = {split: self.everything[self.given == split] for split in (TRAIN, VALIDATION, TEST)}
        if not len(parts[TRAIN]):
            raise InputError(f"{self.dataset.source}: no recording is in the train split. Put some there.")
        shares = {VALIDATION: settings.validation_share, TEST: settings.test_share}
        missing = {split: share for split, share in shares.items() if not len(parts[split])}
        if missing:
            purpose = f"{', '.join(SPLITS[split] for split in (TRAIN, *missing))} splits"
            made = self._deal(parts[TRAIN], [1 - sum(missing.values()), *missing.values()], purpose)
            parts.update(zip((TRAIN, *missing), made, strict=True))
        return [self._around(parts[TEST], parts[TRAIN], parts[VALIDATION])]

    def by_given_folds(self) -> list[Partition]:
        """A fold is never divided between training and a score, unless there are only two."""
        names = np.array([clip.fold for clip in self.dataset.clips])[self.everything]
        folds = [self.everything[names == name] for name in sorted(set(names) - {""}, key=lambda n: (len(n), n))]
        if not self.settings.test_folds:
            test = self.everything[self.given == TEST]
            return [_rotated(folds, test) if len(test) else _rotated(folds[:-1], folds[-1])]
        partitions = []
        for number, test in enumerate(folds):
            rest = folds[number + 1 :] + folds[:number]
            if len(rest) == 1:
                partitions.append(self._around(test, rest[0], self.nothing, f"{number} given"))
            else:
                partitions.append(Partition(_rotated(rest, test).folds[: self.settings.folds or 1], test))
        return partitions

    def _around(self, test: np.ndarray, train: np.ndarray, validation: np.ndarray, within: str = "") -> Partition:
        if count := self.settings.folds:
            return _rotated(self._deal(np.union1d(train, validation), [1.0] * count, f"{count} folds", within), test)
        if not len(validation):
            share = self.settings.validation_share
            train, validation = self._deal(train, [1 - share, share], "training and validation splits", within)
        return Partition([Fold(train, validation)], test)

    def _deal(self, recordings: np.ndarray, shares: list[float], purpose: str, within: str = "") -> list[np.ndarray]:
        labels, groups = self.dataset.labels[recordings], self.dataset.groups[recordings]
        name, marks = f"{purpose} {within} {shares} {self.settings.seed}", self.marks[recordings]
        # So much may have been taken away that the old places leave a part empty.
        for pinned in (self.ledger.recall(name, marks), None):
            parts = deal_groups(labels, groups, shares, self.settings.seed, pinned)
            if len(np.unique(parts)) == len(shares) or not self.fills_every_part:
                break
        else:
            smallest = min(np.unique(labels), key=lambda label: len(np.unique(groups[labels == label])))
            raise InputError(
                f"{self.dataset.source}: too few speakers or distinct recordings ({len(np.unique(groups))}, and "
                f"{len(np.unique(groups[labels == smallest]))} of the class {self.dataset.classes[smallest]!r}) to "
                f"make {purpose} that share none and train every class. Add recordings by other speakers, ask for "
                "fewer folds, or give the split yourself."
            )
        self.ledger.note(name, marks, parts)
        return [recordings[parts == part] for part in range(len(shares))]


class _NegativeSplitter(_Splitter):
    """A part may stay empty here, since negatives that are tied to a side may fill it."""

    fills_every_part = False

    def _deal(self, recordings: np.ndarray, shares: list[float], purpose: str, within: str = "") -> list[np.ndarray]:
        return (
            super()._deal(recordings, shares, f"negatives' {purpose}", within)
            if len(recordings)
            else [recordings] * len(shares)
        )


def _joined(first: Partition, second: Partition) -> Partition:
    pairs = zip(first.folds, second.folds, strict=True)
    folds = [Fold(np.union1d(a.train, b.train), np.union1d(a.validation, b.validation)) for a, b in pairs]
    return Partition(folds, np.union1d(first.test, second.test))


def _rotated(parts: list[np.ndarray], test: np.ndarray) -> Partition:
    """Each part validates once."""
    whole = np.sort(np.concatenate(parts))
    return Partition([Fold(np.setdiff1d(whole, part), part) for part in parts], test)
