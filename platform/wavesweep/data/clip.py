"""A recording as a source lists it, before it is decoded."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

SPLITS = ("train", "validation", "test")
TRAIN, VALIDATION, TEST = range(3)
SPLIT_NAMES = {name: index for index, name in enumerate(SPLITS)} | {
    "training": TRAIN,
    "val": VALIDATION,
    "valid": VALIDATION,
    "dev": VALIDATION,
    "testing": TEST,
}


@dataclass(frozen=True, slots=True)
class Clip:
    path: str
    """Relative to the listing's root."""
    label: str
    group: str = ""
    """The speaker or patient, where known."""
    split: int | None = None
    span: tuple[float, float] | None = None
    """Start and end in seconds, for a clip cut from a longer recording."""

    @property
    def name(self) -> str:
        """Unique in a listing. A span is written as in a media fragment."""
        return f"{self.path}#t={self.span[0]},{self.span[1]}" if self.span else self.path


@dataclass(frozen=True)
class Listing:
    root: Path
    clips: list[Clip]
    background: "Listing | None" = None
    """Noise to mix into training windows."""


def tidy(name: str) -> str:
    """Names that look the same are the same, however a keyboard or a disk composed their accents."""
    return unicodedata.normalize("NFC", name.strip())
