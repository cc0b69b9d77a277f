"""What belongs to this machine and never to a workspace: the cache, and locks that die with their process."""

import fcntl
import os
from pathlib import Path
from typing import IO

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("WAVESWEEP_CACHE") or user_cache_path("wavesweep")).absolute() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def lock(path: Path, *, wait: bool = True, shared: bool = False) -> IO[str]:
    """Hold a lock until the returned file is closed. Without `wait`, a taken lock raises BlockingIOError."""
    file = path.open("a")
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except OSError:
        file.close()
        raise
    return file
