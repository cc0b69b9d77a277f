"""Data on S3 is mirrored into the cache, and is a local folder from then on."""

import hashlib
import os
import posixpath
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyarrow.fs import FileInfo

from wavesweep.audio.decode import EXTENSIONS
from wavesweep.core.console import progress_bars
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.local import cache_folder, lock
from wavesweep.core.paths import is_url, typed_path
from wavesweep.data.sheets import SHEET_EXTENSIONS

THREADS = 16
DATA_FILES = (*EXTENSIONS, *SHEET_EXTENSIONS, ".txt")


def on_this_machine(location: str, siblings: tuple[str, ...] = ()) -> Path:
    """A file comes with those under its folder whose names end as `siblings` do, since its paths start there."""
    if not is_url(location):
        return typed_path(location)
    source = Folder.at(location)
    if not source.exists():
        raise InputError(f"{source}: no such prefix or file. Check the address.")
    if not source.is_file():
        if not (files := _listed(source, DATA_FILES)):
            raise InputError(f"{source}: holds no audio files and no sheet. Check the address.")
        return _mirror(source, files, source.path)
    above, name = posixpath.split(source.path)
    files = {name: source.info()} | (_listed(Folder(above), siblings) if siblings else {})
    return _mirror(Folder(above), files, above if siblings == DATA_FILES else source.path) / name


def _listed(source: Folder, endings: tuple[str, ...]) -> dict[str, FileInfo]:
    # A key may hold anything, and one with .. in it would be written outside the mirror.
    return {
        name: info
        for name, info in source.walk().items()
        if name.lower().endswith(endings) and not {"", ".", ".."} & set(name.split("/"))
    }


def _mirror(source: Folder, files: dict[str, FileInfo], key: str) -> Path:
    """Only what differs in size or time is fetched."""
    home = cache_folder("remote") / hashlib.sha256(key.encode()).hexdigest()[:20]
    mirror = Folder.local(home)

    def fetch(name: str) -> None:
        folder, file = posixpath.split(name)
        (mirror / folder).write(file, source.read(name))
        os.utime(home / name, ns=(files[name].mtime_ns,) * 2)

    with lock(home.with_suffix(".lock")), progress_bars() as bars, ThreadPoolExecutor(THREADS) as pool:
        home.mkdir(exist_ok=True)
        held = {name: (info.size, info.mtime_ns) for name, info in mirror.walk().items()}
        for name in held.keys() - files.keys():
            mirror.remove(name)
        stale = [name for name, info in files.items() if held.get(name) != (info.size, info.mtime_ns)]
        list(bars.track(pool.map(fetch, stale), len(stale), description="Fetching"))
    return home
