"""The single words of Mozilla's Common Voice: `validated.tsv` lists the files in `clips/`, and who said each."""

import string
from collections.abc import Iterator
from pathlib import Path

from wavesweep.core.errors import InputError
from wavesweep.data.clip import Clip, folded
from wavesweep.data.columns import Table
from wavesweep.data.settings import Columns

# Its train, dev and test lists hold each sentence about once, which leaves a word with next to no clips.
LIST = "validated.tsv"
CLIPS_FOLDER = "clips"
COLUMNS = Columns(path="path", label="sentence", speaker="client_id")
SINGLE_WORD_SEGMENT = "benchmark"
AROUND_A_WORD = string.punctuation + " «»„“”¡¿。।"


def is_common_voice(table: Table) -> bool:
    return "label" not in table.columns and None not in map(table.index, ("client_id", "path", "sentence"))


def single_words(file: Path) -> Iterator[tuple[int, Clip]]:
    """With their lines. A whole corpus marks them in `segment`; without marks, any sentence of one word counts."""
    table = Table(file, COLUMNS, by_patient=False, bare_tabs=True)
    if (segment := table.index("segment")) is not None:
        table.columns["segment"] = segment
    marked: list[tuple[int, Clip]] = []
    short: list[tuple[int, Clip]] = []
    for line, row in table:
        cells = {column: cell.strip('"') for column, cell in row.items()}
        word = cells["label"].strip(AROUND_A_WORD)
        is_marked = SINGLE_WORD_SEGMENT in folded(cells.get("segment", ""))
        if not (is_marked or len(word.split()) == 1):
            continue
        if not (word and cells["path"] and cells["group"]):
            raise InputError(f"{file}, line {line}: lacks its client_id, path or sentence. Delete the row.")
        (marked if is_marked else short).append((line, Clip(cells["path"], word, cells["group"])))
    if not (marked or short):
        raise InputError(f"{file}: holds no single words. Download Common Voice's Single Word Target Segment.")
    return iter(marked or short)
