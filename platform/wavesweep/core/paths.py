"""Paths as users type them."""

import os
import re
from pathlib import Path


def typed_path(path: str | Path) -> Path:
    """A leading ~ is a home folder. Where there is no such user, as in ~$sheet.xlsx, it is part of the name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises in that case


def is_url(location: object) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+.-]+://", str(location)))


def from_folder(folder: Path, location: str) -> str:
    """A relative path starts from the folder. An address stays as it is."""
    return location if is_url(location) else str(folder / typed_path(location))
