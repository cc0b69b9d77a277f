"""How a study's data is split, in numbers, in words and as `splits.csv`."""

from collections import Counter

import numpy as np

from wavesweep.core.decision import NONE
from wavesweep.core.spreadsheet import to_csv
from wavesweep.data.clip import SPLITS, TEST, TRAIN, VALIDATION
from wavesweep.data.dataset import Dataset
from wavesweep.data.pattern_hints import suggest_pattern
from wavesweep.evaluation.data_summary import ClassCount, Copies, DataSummary, Skipped
from wavesweep.evaluation.shortcut import shortcut_score
from wavesweep.report.data_wording import warnings
from wavesweep.study.problem import Problem

FRAMING = {"sound": ("sample_rate", "seconds", "sound"), "text": ("text_bytes",)}


def _sides(problem: Problem) -> np.ndarray:
    """Each recording's split. With folds it is that of the first, and further columns of `splits.csv` tell the rest."""
    first = problem.partitions[0]
    sides = np.full(len(problem.dataset), TRAIN)
    sides[first.folds[0].validation] = VALIDATION
    sides[first.test] = TEST
    return sides


def summarise_data(problem: Problem) -> DataSummary:
    dataset, settings, sides = problem.dataset, problem.data_settings, _sides(problem)
    table, clips, is_sound = dataset.table, dataset.clips, dataset.input == "sound"
    durations = table["length"] / dataset.sample_rate
    speakers, non_test = dataset.speakers, problem.partitions[0].non_test
    nameless = int(((speakers == "") & ~dataset.is_negative).sum())
    train, validation, test = np.bincount(sides, minlength=len(SPLITS)).tolist()

    def count(number: int, label: str) -> ClassCount:
        members = dataset.labels == number
        return ClassCount(
            label=label,
            **dict(zip(SPLITS, np.bincount(sides[members], minlength=len(SPLITS)).tolist(), strict=True)),
            speakers=len(set(speakers[members]) - {""}),
            median_seconds=np.median(durations[members]),
        )

    data = DataSummary(
        source=dataset.source,
        synthetic=dataset.synthetic,
        fingerprint=dataset.fingerprint,
        classes=dataset.classes,
        input=dataset.input,
        sample_rate=dataset.sample_rate,
        seconds=dataset.seconds,
        sound=dataset.sound,
        pooling=settings.pooling,
        chosen=[name for name in FRAMING[dataset.input] if getattr(settings, name) is None],
        train=train,
        validation=validation,
        test=test,
        folds=settings.folds,
        test_folds=settings.test_folds,
        per_class=[count(*each) for each in enumerate(dataset.classes)],
        unscored_classes=_unscored_classes(problem),
        durations=(durations.min(), np.median(durations), durations.max()),
        rates=dict(Counter(table["sample_rate"].tolist()).most_common()),
        formats=dict(Counter(table["codec"].astype(str).tolist()).most_common()),
        speakers=len(set(speakers) - {""}),
        without_speaker=nameless,
        suggested_pattern=_suggested_pattern(problem) if nameless == len(clips) and is_sound else None,
        speakers_on_two_sides=_shared_speakers(problem, speakers),
        copies=[Copies(files=[c.name for c in each], labels=[c.label for c in each]) for each in dataset.copies],
        dropped_copies=dataset.dropped_copies,
        shortcut=shortcut_score(dataset, non_test[~dataset.is_negative[non_test]]) if is_sound else None,
        skipped=[Skipped(file=file, reason=reason) for file, reason in dataset.skipped.items()],
        notes=dataset.notes + _negatives(dataset),
    )
    return data.model_copy(update={"warnings": warnings(data)})


def _negatives(dataset: Dataset) -> list[str]:
    if not (files := {clip.path for clip in dataset.clips if clip.is_negative}):
        return []
    minutes = dataset.table["length"][dataset.is_negative].sum() / dataset.sample_rate / 60
    return [
        f"The class {NONE} has {minutes:,.1f} minutes from {len(files):,} negatives. They are split by recording, and "
        "counted in pieces of one window."
    ]


def _suggested_pattern(problem: Problem) -> str | None:
    names_give_label = "{label}" in (problem.data_settings.pattern or "")
    pattern = suggest_pattern(problem.dataset.clips, with_label=names_give_label)
    return pattern if pattern and "{speaker}" in pattern else None


def _shared_speakers(problem: Problem, speakers: np.ndarray) -> list[str]:
    shared = set()
    for partition in problem.partitions:
        for fold in partition.folds:
            train, validation, test = (set(speakers[side]) for side in (fold.train, fold.validation, partition.test))
            shared |= train & validation | (train | validation) & test
    return sorted(shared - {""})


def _unscored_classes(problem: Problem) -> list[str]:
    dataset, partitions = problem.dataset, problem.partitions
    scored = [np.concatenate([getattr(each, side) for each in partitions]) for side in ("validation", "test")]
    everywhere = np.intersect1d(*(dataset.labels[side] for side in scored))
    return [dataset.classes[label] for label in np.setdiff1d(dataset.labels, everywhere)]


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
