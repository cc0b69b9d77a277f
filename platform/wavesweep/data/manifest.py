"""List the recordings that a sheet names: with a row for each, or a row for each patient. Or list its posts."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wavesweep.core.errors import InputError, suggest
from wavesweep.core.text import tidy_post
from wavesweep.data import common_voice
from wavesweep.data.clip import SPLIT_NAMES, SPLITS, TEST, Clip, Listing, folded, in_order, tidy
from wavesweep.data.columns import Table
from wavesweep.data.files import FileFinder, audio_files
from wavesweep.data.folders import list_background
from wavesweep.data.pattern import NamePattern
from wavesweep.data.remote import on_this_machine
from wavesweep.data.settings import DataSettings

Entries = Iterator[tuple[int, Clip]]


def list_manifest(manifest: Path, settings: DataSettings, pattern: NamePattern | None) -> Listing:
    root = on_this_machine(settings.root) if settings.root else manifest.parent
    if not root.is_dir():
        raise InputError(f"{root}: no such folder. Point data.root at the folder that holds the recordings.")
    table = Table(manifest, settings.columns, by_patient=bool(pattern and pattern.has_group), facts=settings.breakdown)
    if common_voice.is_common_voice(table):
        root = root / common_voice.CLIPS_FOLDER if (root / common_voice.CLIPS_FOLDER).is_dir() else root
        return Listing(root, in_order(_found(table, common_voice.single_words(manifest), root)))
    if "text" in table.columns:
        return _posts(table)
    if "path" not in table.columns and not ("group" in table.columns and pattern and pattern.has_group):
        joining = 'If it has a row for each patient, match them to file names, as in data.pattern: "{patient}_{take}".'
        raise table.missing("path", joining * ("group" in table.columns))
    if "label" not in table.columns and not (pattern and pattern.has_label):
        raise table.missing("label")
    listing = _by_path(table, root, pattern) if "path" in table.columns else _by_patient(table, root, pattern)
    return replace(listing, clips=in_order(listing.clips), background=list_background(root))


def _posts(table: Table) -> Listing:
    if "label" not in table.columns:
        raise table.missing("label")
    name = table.file.name
    rows = ((line, f"{name}#line={line}", clip) for line, clip in _entries(table))
    posts = [replace(clip, path=path) for path, clip in _distinct(table, rows).items()]
    return Listing(table.file.parent, in_order(posts))


def _found(table: Table, entries: Entries, root: Path) -> list[Clip]:
    finder = FileFinder(root)
    found = ((line, replace(clip, path=finder.find(clip.path, f"{table.file}, line {line}"))) for line, clip in entries)
    return list(_distinct(table, ((line, clip.name, clip) for line, clip in found)).values())


def _by_path(table: Table, root: Path, pattern: NamePattern | None) -> Listing:
    clips = _found(table, _entries(table), root)
    return pattern.fill(Listing(root, clips), overrule=False) if pattern else Listing(root, clips)


def _by_patient(table: Table, root: Path, pattern: NamePattern | None) -> Listing:
    assert pattern
    rows = _distinct(table, ((line, folded(clip.group), clip) for line, clip in _entries(table)))
    # A spreadsheet drops the zeros of 007.
    unpadded = {name.lstrip("0"): row for name, row in rows.items()}
    files = pattern.fill(Listing(root, [Clip(path, "") for path in audio_files(root)]), overrule=False)
    clips, strangers = [], []
    for file in files.clips:
        row = rows.get(folded(file.group))
        row = row or (unpadded.get(folded(file.group).lstrip("0")) if len(unpadded) == len(rows) else None)
        if row:
            clips.append(replace(row, path=file.path, label=row.label or file.label))
        else:
            strangers.append(file)
    if not clips:
        example = f", and {strangers[0].path} belongs to {strangers[0].group!r}" if strangers else ""
        raise InputError(
            f"{table.file}: names no patient who has a file under {root}. Its first is "
            f"{next(iter(rows.values())).group!r}{example}. Check data.pattern and data.root."
        )
    heard = {clip.group for clip in clips}
    unheard = [row.group for row in rows.values() if row.group not in heard]
    notes = [
        f"{table.file.name}: {what}: {len(names):,}, such as {names[0]}."
        for what, names in {
            "files that are left out because no row names their patient": [file.name for file in strangers],
            "rows with no file": unheard,
        }.items()
        if names
    ]
    return Listing(root, clips, skipped=files.skipped, notes=notes)


def _distinct(table: Table, entries: Iterator[tuple[int, str, Clip]]) -> dict[str, Clip]:
    def meaning(clip: Clip) -> Clip:
        return replace(clip, label=folded(clip.label), group=folded(clip.group))

    firsts: dict[str, tuple[int, Clip]] = {}
    for line, name, clip in entries:
        first_line, first = firsts.setdefault(name, (line, clip))
        if first is not clip and meaning(first) != meaning(clip):
            raise InputError(
                f"{table.file}, line {line}: {name} is on line {first_line} too, with other values. "
                "Delete one of the rows."
            )
    if not firsts:
        raise InputError(f"{table.file}: has a header and no rows. Add a row for each recording.")
    return {name: clip for name, (_, clip) in firsts.items()}


def _entries(table: Table) -> Entries:
    for line, row in table:
        where = f"{table.file}, line {line}"
        split = SPLIT_NAMES.get(row.get("split", "").lower())
        subject = next((column for column in ("path", "text") if column in row), "group")
        for column in (subject, "label", "split", *["fold"] * (split != TEST)):
            if column in row and not row[column].strip():
                raise InputError(
                    f"{where}: the {table.header[table.columns[column]]} is empty. Fill it in, or delete the row."
                )
        if "split" in row and split is None:
            raise InputError(f"{where}: {row['split']!r} is not a split. {suggest(row['split'], SPLITS)}")
        text = tidy_post(row["text"], where) if "text" in row else ""
        span = None if text else _span(where, row.get("start", ""), row.get("end", ""))
        fold = folded(row.get("fold", "")).removesuffix(".0") if split != TEST else ""
        group = tidy(row.get("group", ""))
        facts = tuple((name, folded(row[f"fact {name}"])) for name in table.facts)
        yield line, Clip(row.get("path", ""), row.get("label", ""), group, split, span, fold, text, facts)


def _span(where: str, start: str, end: str) -> tuple[float, float] | None:
    if not start and not end:
        return None
    with suppress(ValueError):
        # A spreadsheet may write a decimal comma.
        first, last = (float(time.replace(",", ".")) for time in (start, end))
        if 0 <= first < last < math.inf:
            return first, last
    raise InputError(
        f"{where}: from {start!r} to {end!r} is not a stretch of time. Give start and end in seconds, or ignore them "
        'with data.columns: {start: "", end: ""}.'
    )
