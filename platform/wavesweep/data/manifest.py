"""List the recordings that a CSV file names."""

import csv
import io
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wavesweep.core.errors import InputError, suggest
from wavesweep.core.spreadsheet import unguard
from wavesweep.data.clip import SPLIT_NAMES, SPLITS, Clip, Listing, tidy
from wavesweep.data.folders import list_background
from wavesweep.data.pattern import GROUP_FIELDS, NamePattern

SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 20
COLUMNS = {
    "path": ("path", "file", "filename", "filepath"),
    "label": ("label", "class", "category"),
    "split": ("split",),
    "start": ("start",),
    "end": ("end",),
    "group": tuple(field + suffix for field in GROUP_FIELDS for suffix in ("", "id")),
}


def list_manifest(manifest: Path, pattern: NamePattern | None) -> Listing:
    clips: dict[str, tuple[int, Clip]] = {}
    for line, row in _rows(manifest, needs_label=not (pattern and pattern.has_label)):
        where = f"{manifest}, line {line}"
        for column in ("path", "label", "split"):
            if row.get(column) == "":
                raise InputError(f"{where}: the {column} is empty. Fill it in, or delete the row.")
        split = row.get("split")
        if split and split.lower() not in SPLIT_NAMES:
            raise InputError(f"{where}: {split!r} is not a split. {suggest(split, SPLITS)}")
        path = row["path"].replace("\\", "/")
        clip = Clip(
            path, tidy(row.get("label", "")), tidy(row.get("group", "")), SPLIT_NAMES.get((split or "").lower())
        )
        clip = replace(clip, span=_span(where, row.get("start", ""), row.get("end", "")))
        if pattern:
            named = pattern.read(manifest.parent / path)
            clip = replace(clip, **{field: value for field, value in named.items() if not getattr(clip, field)})
        first_line, first = clips.setdefault(clip.name, (line, clip))
        if first != clip:
            raise InputError(
                f"{where}: {clip.name} is on line {first_line} too, with other values. Delete one of the rows."
            )
    if not clips:
        raise InputError(f"{manifest}: has a header and no rows. Add a row for each recording.")
    ordered = sorted((clip for _, clip in clips.values()), key=lambda clip: (clip.path, clip.span or ()))
    return Listing(manifest.parent, ordered, list_background(manifest.parent))


def _span(where: str, start: str, end: str) -> tuple[float, float] | None:
    if not start and not end:
        return None
    with suppress(ValueError):
        # A spreadsheet may write a decimal comma.
        first, last = (float(time.replace(",", ".")) for time in (start, end))
        if 0 <= first < last < math.inf:
            return first, last
    raise InputError(f"{where}: from {start!r} to {end!r} is not a stretch of time. Give start and end in seconds.")


def _rows(manifest: Path, needs_label: bool) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header, with its line number."""
    try:
        text = manifest.read_text(encoding="utf-8-sig")
        separator, header_line, header = _find_header(manifest, text)
        columns = _columns(header)
        if needs_label and "label" not in columns:
            raise InputError(
                f"{manifest}: no 'label' column among {', '.join(header)}. Rename the one with the labels."
            )
        for line, cells in _read(text, separator):
            if line <= header_line or not any(cells) or cells == header:
                continue
            if any(cells[len(header) :]):
                raise InputError(
                    f"{manifest}, line {line}: more cells than the header has. Quote a value that holds {separator!r}."
                )
            cells += [""] * len(header)
            yield line, {column: unguard(cells[index]) for column, index in columns.items()}
    except UnicodeDecodeError as error:
        raise InputError(f"{manifest}: not UTF-8 text. Give a folder, or a file saved as CSV UTF-8.") from error
    except csv.Error as error:
        raise InputError(f"{manifest}: not valid CSV ({error}). Look for a quote that is never closed.") from error


def _read(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [cell.strip() for cell in cells]


def _find_header(manifest: Path, text: str) -> tuple[str, int, list[str]]:
    """The separator, line and cells of the row that names most columns, a path among them."""
    found = [
        (separator, line, cells)
        for line, row in enumerate(text.split("\n", HEADER_WITHIN_ROWS)[:HEADER_WITHIN_ROWS], start=1)
        for separator in SEPARATORS
        for _, cells in _read(row, separator)
        if "path" in _columns(cells)
    ]
    if not found:
        raise InputError(f"{manifest}: no header with a 'path' column. Start the file with a row such as path,label.")
    return max(found, key=lambda header: len(_columns(header[2])))


def _columns(header: list[str]) -> dict[str, int]:
    names = ["".join(filter(str.isalnum, cell.lower())) for cell in header]
    found = {column: [name for name in spellings if name in names] for column, spellings in COLUMNS.items()}
    return {column: names.index(spellings[0]) for column, spellings in found.items() if spellings}
