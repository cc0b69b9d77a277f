"""Make the curve paper's second data set: a CSV of the frequent words in clean LibriSpeech, with start and end times.

It reads the word alignments of SpeechVGG (Beckmann et al. 2019): a file per subset, such as
dev-clean-selected-1000.txt, with lines of "utterance channel start duration word confidence".
"""

import argparse
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wavesweep.core.spreadsheet import to_csv

SUBSETS = {"train-clean-100": "train", "train-clean-360": "train", "dev-clean": "validation", "test-clean": "test"}


class Word(NamedTuple):
    path: str
    label: str
    start: float
    end: float
    speaker: str
    split: str


def read_words(corpus: Path, alignments: Path, relative_to: Path) -> Iterator[Word]:
    for subset, split in SUBSETS.items():
        file, folder = alignments / f"{subset}-selected-1000.txt", os.path.relpath(corpus / subset, relative_to)
        if not (file.exists() and (corpus / subset).is_dir()):
            print(f"Leaving out {subset}: it needs both {corpus / subset} and {file}.")
            continue
        for number, line in enumerate(file.read_text(encoding="utf-8-sig").splitlines(), 1):
            if not line.strip():
                continue
            try:
                utterance, _, start, duration, word = line.split()[:5]
                speaker, chapter, _ = utterance.split("-")
                span = float(start), round(float(start) + float(duration), 3)
            except ValueError:
                raise SystemExit(f"{file}, line {number}: not 'utterance channel start duration word'.") from None
            yield Word(f"{folder}/{speaker}/{chapter}/{utterance}.flac", word.lower(), *span, speaker, split)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds train-clean-100 and the other subsets")
    parser.add_argument("alignments", type=Path, help="SpeechVGG's word_labels folder")
    parser.add_argument("csv", type=Path, help="the file to write")
    parser.add_argument("--occurrences", type=int, nargs=2, default=[4000, 8000], metavar=("LEAST", "MOST"))
    arguments = parser.parse_args()
    if arguments.csv.exists():
        raise SystemExit(f"{arguments.csv}: exists already. Name a new file.")

    words = list(read_words(arguments.corpus.resolve(), arguments.alignments, arguments.csv.resolve().parent))
    counts = Counter(word.label for word in words if word.split == "train")
    least, most = arguments.occurrences
    kept = [word for word in words if least <= counts[word.label] <= most]
    if not kept:
        raise SystemExit(f"No word occurs {least} to {most} times in the training subsets. Change --occurrences.")
    arguments.csv.write_text(to_csv(Word._fields, kept), encoding="utf-8", newline="")
    print(f"{arguments.csv}: {len(kept):,} clips of {len({word.label for word in kept})} words.")


if __name__ == "__main__":
    main()
