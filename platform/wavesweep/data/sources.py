"""From what a user types after `--data` to a list of labelled recordings."""

from pathlib import Path

from wavesweep.core.errors import InputError
from wavesweep.data import demo
from wavesweep.data.clip import Listing
from wavesweep.data.folders import list_folder
from wavesweep.data.manifest import list_manifest
from wavesweep.data.pattern import NamePattern

BUILT_IN = (demo.NAME,)


def list_source(source: str, pattern: str | None = None) -> Listing:
    if source == demo.NAME:
        return list_folder(demo.demo_folder(), NamePattern(demo.PATTERN))
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(
            f"{source}: no such folder or file. Give a folder with one subfolder per label, "
            "or a CSV file with path and label columns."
        )
    read = list_folder if path.is_dir() else list_manifest
    return read(path, NamePattern(pattern) if pattern else None)
