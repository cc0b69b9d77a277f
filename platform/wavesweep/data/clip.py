"""A recording as a source lists it, before it is decoded."""

import unicodedata
from dataclasses import dataclass, field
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
    fold: str = ""
    text: str = ""
    """A post has this, and its sheet and line for a path."""
    facts: tuple[tuple[str, str], ...] = ()
    """The columns of `data.breakdown`, each with its value."""
    is_negative: bool = False
    """Whether it comes from `data.negatives`."""

    @property
    def name(self) -> str:
        """Unique in a listing. A span is written as in a media fragment."""
        path = _printable(self.path)
        return f"{path}#t={self.span[0]},{self.span[1]}" if self.span else path


@dataclass(frozen=True)
class Listing:
    root: Path
    clips: list[Clip]
    background: Listing | None = None
    """Noise to mix into training windows."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each file that is no clip."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about how the source was read."""

    @property
    def is_text(self) -> bool:
        return bool(self.clips and self.clips[0].text)


def in_order(clips: list[Clip]) -> list[Clip]:
    return sorted(
        clips,
        key=lambda clip: (
            (clip.text, folded(clip.label), clip.group) if clip.text else (tidy(clip.path), clip.span or ())
        ),
    )


def _printable(name: str) -> str:
    """A name on disk may hold bytes that are not UTF-8, which no summary could."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


def tidy(name: str) -> str:
    """Names that look the same are the same, however a keyboard or a disk composed their accents."""
    return unicodedata.normalize("NFC", _printable(name.strip()))


def folded(name: str) -> str:
    return tidy(name).casefold()
