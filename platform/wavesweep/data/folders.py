"""List a folder of recordings: a subfolder per label, or a pattern for the file names."""

from dataclasses import replace
from pathlib import Path

from wavesweep.core.errors import InputError
from wavesweep.data import speech_commands
from wavesweep.data.clip import SPLIT_NAMES, TRAIN, Clip, Listing, in_order, tidy
from wavesweep.data.files import audio_files
from wavesweep.data.pattern import NamePattern

UNLABELLED = "is in no label's subfolder. Move it into one."


def list_folder(root: Path, pattern: NamePattern | None) -> Listing:
    """Where nothing gives a label, there are no clips and every file is skipped."""
    paths = audio_files(root)
    if not paths:
        raise InputError(f"{root}: holds no audio files. Put recordings in one subfolder per label, as in yes/1.wav.")
    return _list(root, [path.split("/") for path in paths], pattern)


def _list(root: Path, files: list[list[str]], pattern: NamePattern | None) -> Listing:
    wrapper = files[0][0]
    if wrapper.lower() not in SPLIT_NAMES and all(len(parts) > 2 and parts[0] == wrapper for parts in files):
        # As an unpacked archive has it.
        inner = _list(root / wrapper, [parts[1:] for parts in files], pattern)
        clips = [replace(clip, path=f"{wrapper}/{clip.path}") for clip in inner.clips]
        skipped = {f"{tidy(wrapper)}/{name}": reason for name, reason in inner.skipped.items()}
        notes = inner.notes or [f"Every recording is under {tidy(wrapper)}/, which is not taken for a label."]
        return Listing(root, clips, inner.background or list_background(root), skipped, notes)

    names_give_label = pattern is not None and pattern.has_label
    split_depth = _split_depth(root, files, label_depth=0 if names_give_label else 1)
    clips, skipped = [], {}
    for parts in files:
        folders = parts[:-1]
        split = None if split_depth is None else SPLIT_NAMES[folders.pop(split_depth).lower()]
        clip = Clip("/".join(parts), folders[0] if folders else "", speech_commands.speaker(parts[-1]), split)
        if folders or names_give_label:
            clips.append(clip)
        else:
            skipped[clip.name] = UNLABELLED
    listing = Listing(root, in_order(clips), list_background(root), skipped)
    listing = pattern.fill(listing, overrule=True) if pattern else listing
    return replace(listing, clips=speech_commands.with_splits(root, listing.clips)) if split_depth is None else listing


def list_background(root: Path) -> Listing | None:
    folder = root / speech_commands.NOISE_FOLDER
    clips = [Clip(path, "noise") for path in audio_files(folder)] if folder.is_dir() else []
    return Listing(folder, clips) if clips else None


def _split_depth(root: Path, files: list[list[str]], label_depth: int) -> int | None:
    """0 for train/yes/, and 1 for yes/train/."""
    # `train` and `test` can be spoken words too: they are splits only where they hold the labels' folders.
    in_split = [len(parts) > 1 + label_depth and parts[0].lower() in SPLIT_NAMES for parts in files]
    if all(in_split):
        return 0
    splits = {SPLIT_NAMES[parts[0].lower()] for parts, inside in zip(files, in_split, strict=True) if inside}
    if TRAIN in splits and len(splits) > 1:
        raise InputError(
            f"{root.joinpath(*files[in_split.index(False)])}: is not under a split and a label like the other "
            "recordings. Move it to a place such as train/LABEL/, or out of the folder."
        )
    return 1 if all(len(parts) > 2 and parts[1].lower() in SPLIT_NAMES for parts in files) else None
