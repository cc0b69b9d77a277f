"""Guess a `data.pattern` from file names. It is only ever suggested, since a wrong guess would give wrong scores."""

import re
from collections import Counter
from collections.abc import Sequence

from wavesweep.data.clip import SPLIT_NAMES, Clip, folded

LEAST_SPEAKERS = 3
MOST_NAMES = 5000


def suggest_pattern(clips: Sequence[Clip], with_label: bool = False) -> str | None:
    """One that reads a speaker; or, `with_label`, a label and perhaps a speaker."""
    clips = clips[:: 1 + len(clips) // MOST_NAMES]
    labels = [folded(clip.label) for clip in clips]
    paths = [folded(clip.path).split("/") for clip in clips]
    folders = [parts[-2] for parts in paths if len(parts) > 2 and parts[-2] not in SPLIT_NAMES]
    if not with_label and len(folders) == len(paths) and _could_be_speakers(folders, labels):
        return "{speaker}/{}"
    stems = [parts[-1].rpartition(".")[0] for parts in paths]
    for separator in "_- ":
        names = [stem.split(separator) for stem in stems]
        count = min(map(len, names), default=0)
        columns = [[name[place] for name in names] for place in range(count if count > 1 else 0)]
        fields = ["{}"] * len(columns)
        if with_label:
            place = next(
                (place for place, values in enumerate(columns) if 1 < len(set(values)) <= len(values) / 3), None
            )
            if place is None:
                continue
            fields[place], labels = "{label}", columns[place]
        # A bare number at the end counts takes.
        likely = [
            place
            for place, values in enumerate(columns)
            if _could_be_speakers(values, labels) and not (place == count - 1 and _mostly_numbers(values))
        ]
        if likely:
            fields[likely[0]] = "{speaker}"
        if likely or with_label:
            return separator.join(fields + ["{}"] * (fields[-1] != "{}" and any(len(name) > count for name in names)))
    return None


def _mostly_numbers(values: list[str]) -> bool:
    return sum(bool(re.fullmatch(r"(take|rep|t|r)?\d+", value)) for value in values) > len(values) / 3


def _could_be_speakers(values: list[str], labels: list[str]) -> bool:
    counts = Counter(values)
    repeats_the_label = len(set(zip(values, labels, strict=True))) == len(counts) <= len(set(labels))
    return LEAST_SPEAKERS <= len(counts) <= len(values) / 2 and not repeats_the_label
