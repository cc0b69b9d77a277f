"""Find a sheet's header, and read its rows by what each column means."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from wavesweep.audio.decode import EXTENSIONS
from wavesweep.core.errors import InputError, suggest
from wavesweep.core.spreadsheet import unguard
from wavesweep.data.clip import folded
from wavesweep.data.pattern import GROUP_FIELDS
from wavesweep.data.settings import Columns
from wavesweep.data.sheets import MAX_ROWS, Rows, readings

HEADER_WITHIN_ROWS = 20
NAMES_SHOWN = 12
PEOPLE = ("speaker", "patient", "subject", "participant", "actor", "author", "client", "group")
SYNONYMS = {
    "path": ("path", "filepath", "file", "filename", "audiopath", "audiofile", "audio", "wav", "fname"),
    "text": ("text", "tweet", "post", "sentence", "content", "message", "review"),
    "label": ("label", "class", "category", "labels", "classname", "target", "sentiment", "emotion"),
    "split": ("split", "subset", "partition"),
    "fold": ("fold",),
    "start": ("start",),
    "end": ("end",),
    "group": tuple(person + suffix for person in PEOPLE for suffix in ("", "id")),
}


class Table:
    def __init__(
        self, file: Path, columns: Columns, by_patient: bool, bare_tabs: bool = False, facts: Sequence[str] = ()
    ) -> None:
        """`facts` are further columns to read."""
        self.file = file
        named = columns.model_dump(exclude_none=True)
        self._named = {"group" if key in GROUP_FIELDS else key: (key, name) for key, name in named.items()}
        self._spellings = SYNONYMS | {column: (_plain(name),) for column, (_, name) in self._named.items()}
        ways = readings(file, bare_tabs)
        openings = [(way, line, cells) for way in ways for line, cells in _opening(way())]
        # Of equals, the reading that leaves no space in front of a name.
        best = max(openings, default=None, key=lambda each: (len(self._find(each[2])), -_spaced(each[2])))
        if best is None or not self._find(best[2]):
            raise InputError(
                f"{file}: no header with a 'path' or 'text' column. Start the file with a row such as path,label, or "
                "name its columns in data.columns."
            )
        self._rows, self._header_line, cells = best
        self.header = _trimmed(cells)
        self.columns = self._find(self.header)
        names_files = "path" in self.columns or (by_patient and "group" in self.columns)
        if "text" in self.columns and "text" in self._named:
            self.columns.pop("path", None)
        elif "text" in self.columns and (names_files or self._names_audio()):
            del self.columns["text"]  # a transcript or a remark
        self._check_header()
        self.facts = list(facts)
        for name in facts:
            if (index := self.index(name)) is None:
                raise InputError(f"{file}: has no column {name!r}. {suggest(name, self.header[:NAMES_SHOWN])}")
            self.columns[f"fact {name}"] = index

    def _names_audio(self) -> bool:
        first = next((cells for line, cells in _opening(self._rows()) if line > self._header_line and any(cells)), [])
        return any(Path(cell.strip()).suffix.lower() in EXTENSIONS for cell in first)

    def index(self, name: str) -> int | None:
        """Where the header has a column of this name."""
        return next((index for index, cell in enumerate(self.header) if _plain(cell) == _plain(name)), None)

    def missing(self, column: str, otherwise: str = "") -> InputError:
        names = ", ".join(name[:40] for name in self.header[:NAMES_SHOWN])
        return InputError(
            f"{self.file}: no {column!r} column among {names}. Rename one, or point data.columns.{column} at it. "
            f"{otherwise}".strip()
        )

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row below the header, with its line number. Only a label keeps its outer spaces."""
        for line, raw in self._rows():
            if line > MAX_ROWS:
                raise InputError(f"{self.file}: past the limit of {MAX_ROWS:,} rows. List fewer recordings.")
            if line <= self._header_line or (cells := _trimmed(raw)) in ([], self.header):
                continue
            if len(cells) > len(self.header) and self.file.suffix.lower() != ".xlsx":
                raise InputError(
                    f"{self.file}, line {line}: more cells than the header has. Quote a value that holds the separator."
                )
            found = {column: raw[index] if index < len(raw) else "" for column, index in self.columns.items()}
            if any("\n" in cell.strip() or "\r" in cell.strip() for key, cell in found.items() if key != "text"):
                raise InputError(
                    f"{self.file}, line {line}: a value spans lines. Look above for a quote that is never closed."
                )
            yield line, {key: unguard(cell if key == "label" else cell.strip()) for key, cell in found.items()}

    def _find(self, header: list[str]) -> dict[str, int]:
        names = list(map(_plain, header))
        found = {column: [name for name in each if name and name in names] for column, each in self._spellings.items()}
        return {column: names.index(spellings[0]) for column, spellings in found.items() if spellings}

    def _check_header(self) -> None:
        for column, (key, name) in self._named.items():
            if name and column not in self.columns:
                hint = suggest(name, self.header[:NAMES_SHOWN])
                raise InputError(f"{self.file}: has no column {name!r}, which data.columns.{key} names. {hint}")
        names = list(map(_plain, self.header))
        for index in (index for index in self.columns.values() if names.count(names[index]) > 1):
            raise InputError(f"{self.file}: has two columns named {self.header[index]!r}. Rename the one to ignore.")


def _opening(rows: Rows) -> Rows:
    with suppress(InputError):  # a wrong separator may make a quote look unclosed
        yield from itertools.islice(rows, HEADER_WITHIN_ROWS)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, folded(name[:200])))


def _spaced(cells: list[str]) -> int:
    return sum(cell.startswith(" ") for cell in cells)


def _trimmed(cells: list[str]) -> list[str]:
    last = max((index for index, cell in enumerate(cells) if cell and cell.strip()), default=-1)
    return [cell.strip() for cell in cells[: last + 1]]
