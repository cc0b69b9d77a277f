"""The cells of a CSV file or an Excel workbook, as the text that a spreadsheet would show."""

import csv
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from wavesweep.core.errors import InputError, describe

SHEET_EXTENSIONS = (".csv", ".tsv", ".xlsx")
SEPARATORS = ",;\t|"
MAX_BYTES = 200_000_000
MAX_ROWS = 1_048_576  # Excel's own
MAX_COLUMNS = 256
MAX_LINE = 100_000

Rows = Iterator[tuple[int, list[str]]]
"""Each with its line number."""


def readings(file: Path, bare_tabs: bool = False) -> list[Callable[[], Rows]]:
    """Every way to read the file: one for each separator, or for each sheet. The header tells which is right.

    With `bare_tabs`, a quote between tabs is a character like any other.
    """
    too_large = InputError(f"{file}: past the limit of {MAX_BYTES // 10**6} MB. Leave out the columns that are unused.")
    try:
        if not file.is_file():
            raise InputError(f"{file}: not a regular file. Give a folder, a CSV file or an .xlsx file.")
        if file.stat().st_size > MAX_BYTES:
            raise too_large
        content = file.read_bytes()
        if file.suffix.lower() != ".xlsx":
            text = content.decode("utf-8-sig")
            return [
                partial(_csv_rows, file, text, separator, spaced, not (bare_tabs and separator == "\t"))
                for separator, spaced in itertools.product(SEPARATORS, (False, True))
            ]
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise too_large
        return _workbook(file, content)
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: not UTF-8 text. Give a folder, or a file saved as CSV UTF-8 or .xlsx.") from error
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise _unreadable(file, error) from error


def _unreadable(file: Path, error: Exception) -> InputError:
    return InputError(f"{file}: cannot be read ({describe(error)}). Save it again, as .xlsx or as CSV UTF-8.")


def _csv_rows(file: Path, text: str, separator: str, spaced: bool, quoted: bool) -> Rows:
    row_lines: list[str] = []

    def lines() -> Iterator[str]:
        for line in re.finditer(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text):
            if line.end() - line.start() > MAX_LINE:
                raise InputError(f"{file}: has a line past the limit of {MAX_LINE:,} characters. Shorten it.")
            row_lines.append(line[0])
            yield line[0]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=spaced, quotechar='"' if quoted else None)
    try:
        for cells in reader:
            if len(row_lines) > 1:  # a stray quote would swallow the rows up to the next one
                list(csv.reader(row_lines, delimiter=separator, skipinitialspace=spaced, strict=True))
            yield reader.line_num + 1 - len(row_lines), cells
            row_lines.clear()
    except csv.Error as error:
        where = f"{file}, line {reader.line_num + 1 - len(row_lines)}"
        raise InputError(f"{where}: not valid CSV ({error}). Look for a quote that is never closed.") from error


def _workbook(file: Path, content: bytes) -> list[Callable[[], Rows]]:
    import openpyxl

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # some programs record a wrong extent, and rows past it would be lost
        try:
            for line, row in enumerate(sheet.iter_rows(), 1):
                yield line, [_shown(cell) if cell.value is not None else "" for cell in row[:MAX_COLUMNS]]
        except Exception as error:
            raise _unreadable(file, error) from error

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    return [partial(rows, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _shown(cell: Any) -> str:
    if isinstance(cell.value, bool):
        return str(cell.value).upper()
    if isinstance(cell.value, int | float) and cell.value % 1 == 0:
        # 007 is often the number 7 in the format 000.
        return str(int(cell.value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return str(cell.value)
