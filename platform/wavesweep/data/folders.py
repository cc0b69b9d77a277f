"""List a folder of recordings: a subfolder per label, or a pattern for the file names."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath

from wavesweep.audio.decode import EXTENSIONS
from wavesweep.core.errors import InputError
from wavesweep.data import speech_commands
from wavesweep.data.clip import SPLIT_NAMES, TRAIN, Clip, Listing, tidy
from wavesweep.data.pattern import NamePattern

NOT_CLASSES = {"__MACOSX", speech_commands.NOISE_FOLDER}


def audio_files(root: Path) -> list[PurePosixPath]:
    found = []
    for folder, subfolders, names in os.walk(root, followlinks=True):
        here = Path(folder).relative_to(root)
        # A link back to a folder above it would be walked without end.
        above = {(root / parent).resolve() for parent in here.parents}
        if Path(folder).resolve() in above:
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name not in NOT_CLASSES]
        files = (PurePosixPath(here, name) for name in names if not name.startswith("."))
        found += [file for file in files if file.suffix.lower() in EXTENSIONS]
    return sorted(found, key=str)


def list_folder(root: Path, pattern: NamePattern | None) -> Listing:
    files = audio_files(root)
    if not files:
        raise InputError(f"{root}: holds no audio files. Put recordings in one subfolder per label, as in yes/1.wav.")
    names_give_label = pattern is not None and pattern.has_label
    has_splits = _has_split_folders(root, files, label_depth=0 if names_give_label else 1)

    clips = []
    for file in files:
        folders = list(file.parts[:-1])
        split = SPLIT_NAMES[folders.pop(0).lower()] if has_splits else None
        if not folders and not names_give_label:
            raise InputError(
                f"{root / file}: is in no label's subfolder. Move it into one, "
                'or read labels from file names with a pattern, as in data.pattern: "{label}_{speaker}_{take}".'
            )
        clip = Clip(str(file), tidy(folders[0]) if folders else "", speech_commands.speaker(file.name), split)
        clips.append(replace(clip, **pattern.read(root / file)) if pattern else clip)
    return Listing(root, clips if has_splits else speech_commands.with_splits(root, clips), list_background(root))


def list_background(root: Path) -> Listing | None:
    folder = root / speech_commands.NOISE_FOLDER
    clips = [Clip(str(file), "noise") for file in audio_files(folder)]
    return Listing(folder, clips) if clips else None


def _has_split_folders(root: Path, files: list[PurePosixPath], label_depth: int) -> bool:
    # `train` and `test` can be spoken words too: they are splits only where they hold the labels' folders.
    in_split = [len(file.parts) > 1 + label_depth and file.parts[0].lower() in SPLIT_NAMES for file in files]
    if all(in_split):
        return True
    splits = {SPLIT_NAMES[file.parts[0].lower()] for file, inside in zip(files, in_split, strict=True) if inside}
    if TRAIN in splits and len(splits) > 1:
        raise InputError(
            f"{root / files[in_split.index(False)]}: is not under a split and a label like the other recordings. "
            "Move it to a place such as train/LABEL/, or out of the folder."
        )
    return False
