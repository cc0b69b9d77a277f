"""How a study's data is split, in numbers, in words and as `splits.csv`."""

import numpy as np

from wavesweep.core.spreadsheet import to_csv
from wavesweep.data.clip import SPLITS, TEST, TRAIN, VALIDATION
from wavesweep.evaluation.summary import DataSummary, Skipped
from wavesweep.study.problem import Problem


def _sides(problem: Problem) -> np.ndarray:
    """Each recording's split. With folds it is that of the first, and further columns of `splits.csv` tell the rest."""
    first = problem.partitions[0]
    sides = np.full(len(problem.dataset), TRAIN)
    sides[first.folds[0].validation] = VALIDATION
    sides[first.test] = TEST
    return sides


def summarise_data(problem: Problem) -> DataSummary:
    dataset, sides = problem.dataset, _sides(problem)
    sides_of: dict[str, set[int]] = {}
    for clip, side in zip(dataset.clips, sides.tolist(), strict=True):
        if clip.group:
            sides_of.setdefault(clip.group, set()).add(side)
    train, validation, test = np.bincount(sides, minlength=len(SPLITS)).tolist()
    return DataSummary(
        source=dataset.source,
        synthetic=dataset.synthetic,
        fingerprint=dataset.fingerprint,
        classes=dataset.classes,
        sample_rate=dataset.sample_rate,
        seconds=dataset.window / dataset.sample_rate,
        train=train,
        validation=validation,
        test=test,
        folds=problem.data_settings.folds,
        test_folds=problem.data_settings.test_folds,
        speakers=len(sides_of),
        without_speaker=sum(not clip.group for clip in dataset.clips),
        speakers_on_two_sides=sum(len(each) > 1 for each in sides_of.values()),
        skipped=[Skipped(file=file, reason=reason) for file, reason in dataset.skipped.items()],
    )


def splits_csv(problem: Problem) -> str:
    header = ["path", "label", "group", "split"]
    pairs = zip(problem.dataset.clips, _sides(problem).tolist(), strict=True)
    rows: list[list[object]] = [[clip.name, clip.label, clip.group, SPLITS[side]] for clip, side in pairs]
    columns = {}
    if problem.data_settings.test_folds:
        columns["test_fold"] = [partition.test for partition in problem.partitions]
    elif problem.data_settings.folds:
        columns["fold"] = [fold.validation for fold in problem.partitions[0].folds]
    for name, parts in columns.items():
        header.append(name)
        number_of = {recording: number for number, part in enumerate(parts) for recording in part.tolist()}
        for recording, row in enumerate(rows):
            row.append(number_of.get(recording))
    return to_csv(header, rows)
