"""From what a user types after `--data` to a list of labelled recordings."""

from dataclasses import replace
from pathlib import Path

from wavesweep.core.errors import InputError, suggest
from wavesweep.data import common_voice, demo
from wavesweep.data.clip import Clip, Listing, folded, in_order
from wavesweep.data.files import audio_files
from wavesweep.data.folders import list_folder
from wavesweep.data.manifest import list_manifest
from wavesweep.data.pattern import NamePattern
from wavesweep.data.pattern_hints import suggest_pattern
from wavesweep.data.public_sets import PUBLIC_SETS
from wavesweep.data.remote import DATA_FILES, on_this_machine
from wavesweep.data.settings import DataSettings
from wavesweep.data.sheets import SHEET_EXTENSIONS
from wavesweep.data.spellings import merge_spellings

BUILT_IN = (demo.NAME, *PUBLIC_SETS)


def list_source(settings: DataSettings) -> Listing:
    source = settings.source
    if source == demo.NAME:
        return list_folder(demo.demo_folder(), NamePattern(demo.PATTERN))
    if source in PUBLIC_SETS:
        return PUBLIC_SETS[source](on_this_machine(settings.local_copy) if settings.local_copy else None)
    path = on_this_machine(source, () if settings.root else DATA_FILES)
    if not path.exists():
        hint = suggest(path.name, BUILT_IN)
        raise InputError(
            f"{source}: no such folder or file. Give a folder with one subfolder per label, or a CSV file with path "
            f"and label columns. {hint if hint.startswith('Did') else ''}".strip()
        )
    if (path / common_voice.LIST).is_file() and (path / common_voice.CLIPS_FOLDER).is_dir():
        path /= common_voice.LIST
    pattern = NamePattern(settings.pattern) if settings.pattern else None
    return merge_spellings((_list_folder_and_sheets if path.is_dir() else list_manifest)(path, settings, pattern))


def labelling_advice(clips: list[Clip]) -> str:
    pattern = suggest_pattern(clips, with_label=True)
    example = f"perhaps with --set 'data.pattern={pattern}'" if pattern else "with a data.pattern"
    return f"Put them in one subfolder per label, or read labels from file names, {example}."


def _list_folder_and_sheets(folder: Path, settings: DataSettings, pattern: NamePattern | None) -> Listing:
    """A sheet that lies in the folder may name the speakers, and to overlook it would put them on two sides."""
    sheets = sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in SHEET_EXTENSIONS and not file.name.startswith((".", "~$"))
    )
    try:
        listing = list_folder(folder, pattern)
    except InputError:
        if len(sheets) != 1 or audio_files(folder):
            raise
        return list_manifest(sheets[0], settings, pattern)  # its posts, or recordings that lie elsewhere
    has_labels = len({folded(clip.label) for clip in listing.clips}) > 1
    read, notes = {}, []
    for sheet in sheets:
        try:
            listed = list_manifest(sheet, settings, pattern)
            if listed.is_text:
                raise InputError("It holds text and names no recording. To classify the text, give it as --data.")
            read[sheet] = _joined(listing, listed) if has_labels else listed
        except InputError as error:
            notes.append(f"{sheet.name} is not read. {error}")
    if len(read) == 1:
        ((sheet, listed),) = read.items()
        return replace(listed, notes=[f"The recordings are read as {sheet.name} lists them.", *listed.notes])
    if read:
        names = " and ".join(sheet.name for sheet in read)
        raise InputError(f"{folder}: holds {names}, and each lists recordings. Give --data the one to use.")
    if not listing.clips:
        advice = labelling_advice([Clip(path, "") for path in listing.skipped])
        raise InputError(" ".join([f"{folder}: its recordings are in no label's subfolder.", advice, *notes]))
    return replace(listing, notes=listing.notes + notes)


def _joined(by_folder: Listing, by_sheet: Listing) -> Listing:
    """The sheet's rows, with the files, speakers and splits that only the folders have."""
    known, listed = {clip.path: clip for clip in by_folder.clips}, {clip.path for clip in by_sheet.clips}
    unlisted = [clip for clip in by_folder.clips if clip.path not in listed]
    pairs = [(clip, known.get(clip.path, clip)) for clip in by_sheet.clips]
    if (
        by_folder.root != by_sheet.root
        or len(unlisted) == len(known)
        or any(folded(row.label) != folded(file.label) for row, file in pairs)
        or (unlisted and any(clip.fold or clip.span for clip in by_sheet.clips))
    ):
        raise InputError("Its files or labels differ from the subfolders'. To use it, give it as --data.")
    if not any(clip.group or clip.fold or clip.span or clip.facts or clip.split is not None for clip in by_sheet.clips):
        raise InputError("It adds nothing to what the subfolders say.")
    clips = [
        replace(row, group=row.group or file.group, split=file.split if row.split is None else row.split)
        for row, file in pairs
    ]
    notes = [
        f"Files that it lacks go by their subfolders: {len(unlisted):,}, such as {clip.name}." for clip in unlisted[:1]
    ]
    skipped = {name: reason for name, reason in by_folder.skipped.items() if name not in listed}
    return replace(by_sheet, clips=in_order(clips + unlisted), skipped=skipped | by_sheet.skipped, notes=notes)
