"""From what a user types after `--data` to a list of labelled recordings."""

from pathlib import Path

from wavesweep.core.errors import InputError, suggest
from wavesweep.data import demo
from wavesweep.data.clip import Listing
from wavesweep.data.folders import list_folder
from wavesweep.data.manifest import list_manifest
from wavesweep.data.pattern import NamePattern
from wavesweep.data.public_sets import PUBLIC_SETS
from wavesweep.data.settings import DataSettings

BUILT_IN = (demo.NAME, *PUBLIC_SETS)


def list_source(settings: DataSettings) -> Listing:
    source = settings.source
    if source == demo.NAME:
        return list_folder(demo.demo_folder(), NamePattern(demo.PATTERN))
    if source in PUBLIC_SETS:
        return PUBLIC_SETS[source](Path(settings.local_copy).expanduser() if settings.local_copy else None)
    path = Path(source).expanduser()
    if not path.exists():
        hint = suggest(path.name, BUILT_IN)
        raise InputError(
            f"{source}: no such folder or file. Give a folder with one subfolder per label, or a CSV file with path "
            f"and label columns. {hint if hint.startswith('Did') else ''}".strip()
        )
    read = list_folder if path.is_dir() else list_manifest
    return read(path, NamePattern(settings.pattern) if settings.pattern else None)
