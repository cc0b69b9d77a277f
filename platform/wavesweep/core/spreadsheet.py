"""CSV files in which a user's text stays text when a spreadsheet opens them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence

# Quotes already in front count too, so that `unguard` undoes `guard` exactly. A plain number is harmless.
FORMULA = re.compile(r"'*(?![-+]?\d+(\.\d+)?\Z)(\s*[-=+@]|[\t\r])")


def guard(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> object:
        if isinstance(value, str):
            return guard(value)
        return json.dumps(value) if isinstance(value, bool | list | dict) else value

    out = io.StringIO()
    csv.writer(out).writerows([cell(value) for value in row] for row in (header, *rows))
    return out.getvalue()
