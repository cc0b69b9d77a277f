"""The conventions of Warden's Speech Commands, which many keyword sets follow."""

import hashlib
from dataclasses import replace
from pathlib import Path

from wavesweep.data.clip import SPLITS, TEST, TRAIN, VALIDATION, Clip, tidy

NOISE_FOLDER = "_background_noise_"
SPEAKER_MARK = "_nohash_"
SPLIT_LISTS = {"validation_list.txt": VALIDATION, "testing_list.txt": TEST}
HASH_RANGE = 2**27


def speaker(file_name: str) -> str:
    return file_name.partition(SPEAKER_MARK)[0] if SPEAKER_MARK in file_name else ""


def hashed_split(speaker_name: str) -> int:
    number = int(hashlib.sha1(speaker_name.encode()).hexdigest(), 16)
    percent = number % HASH_RANGE * 100 / (HASH_RANGE - 1)
    return VALIDATION if percent < 10 else TEST if percent < 20 else TRAIN


def with_splits(root: Path, clips: list[Clip]) -> list[Clip]:
    """Splits from the set's lists, or else from its hash rule. Other sets come back unchanged."""

    def stem(path: str) -> str:
        # The lists still hold when the audio was converted to another format.
        return tidy(path).replace("\\", "/").rpartition(".")[0]

    listed = {
        stem(line): split
        for name, split in SPLIT_LISTS.items()
        if (root / name).is_file()
        for line in (root / name).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    }
    if listed:
        return [replace(clip, split=listed.get(stem(clip.path), TRAIN)) for clip in clips]
    speakers = [speaker(clip.path.rpartition("/")[2]) for clip in clips]
    if not all(speakers):
        return clips
    splits = {name: hashed_split(tidy(name)) for name in set(speakers)}
    hashed = [replace(clip, split=splits[name]) for clip, name in zip(clips, speakers, strict=True)]
    # With a handful of speakers, the rule can leave a split empty or a class untrained.
    trained = {clip.label for clip in hashed if clip.split == TRAIN}
    usable = len({clip.split for clip in hashed}) == len(SPLITS) and all(clip.label in trained for clip in clips)
    return hashed if usable else clips
