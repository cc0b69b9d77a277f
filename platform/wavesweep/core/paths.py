"""Paths as users type them."""

import os
from pathlib import Path


def typed_path(path: str | Path) -> Path:
    """A leading ~ is a home folder. Where there is no such user, as in ~$sheet.xlsx, it is part of the name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises in that case
