"""Write clips.csv, with labels and people, into a folder of CREMA-D or PASCAL recordings.

python scripts/firwin_sheets.py crema_d CREMA-D/AudioWAV
python scripts/firwin_sheets.py pascal heartbeat-sounds
"""

import argparse
import csv
import re
from pathlib import Path

EMOTIONS = {"ANG": "angry", "HAP": "happy", "NEU": "neutral", "SAD": "sad"}
SUFFIXES = (".wav", ".flac", ".ogg")


def crema_d(path: Path) -> tuple[str, str] | None:
    """A name is the actor, sentence, emotion and level, as in 1001_DFA_ANG_XX."""
    found = re.fullmatch(r"(\d{4})_[A-Z]{3}_([A-Z]{3})_\w+", path.stem)
    return (EMOTIONS[found[2]], found[1]) if found and found[2] in EMOTIONS else None


def pascal(path: Path) -> tuple[str, str] | None:
    """Set B's names hold a patient. Set A's hold only a date and time, so the day stands in for the patient."""
    labels = re.findall("normal|murmur", path.as_posix().lower())
    patient, day = re.search(r"(\d+)_\d{13}", path.stem), re.search(r"(\d{8})\d{4}$", path.stem)
    person = f"b{patient[1]}" if patient else day and f"a{day[1]}"
    return (labels[-1], person) if labels and person else None


def main() -> None:
    readers = {"crema_d": (crema_d, "speaker"), "pascal": (pascal, "patient")}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", choices=readers)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    (read, person), folder = readers[arguments.name], arguments.folder

    paths = sorted(file.relative_to(folder) for file in folder.rglob("[!.]*") if file.suffix.lower() in SUFFIXES)
    rows = [(path.as_posix(), *found) for path in paths if (found := read(path))]
    if not rows:
        parser.error(f"{folder}: holds no recording named as in {arguments.name}. Give the unpacked set's folder.")
    if (sheet := folder / "clips.csv").exists():
        parser.error(f"{sheet}: exists already. Move it away first.")
    with sheet.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("path", "label", person), *rows])
    print(f"{sheet}: {len(rows):,} of {len(paths):,} recordings.")


if __name__ == "__main__":
    main()
