"""The audio files under a folder, and which of them a sheet means."""

import os
import posixpath
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from wavesweep.audio.decode import EXTENSIONS
from wavesweep.core.errors import InputError
from wavesweep.data.clip import folded
from wavesweep.data.speech_commands import NOISE_FOLDER

NOT_RECORDINGS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "lost+found", NOISE_FOLDER}


def audio_files(root: Path, skip_unreadable: bool = False) -> list[str]:
    """Relative paths, with forward slashes."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}. Make this folder readable, or move it out.")

    found = []
    for folder, subfolders, names in os.walk(root, onerror=None if skip_unreadable else refuse, followlinks=True):
        here = Path(folder).relative_to(root)
        # A link back to a folder above it would be walked without end.
        if Path(folder).resolve() in {(root / parent).resolve() for parent in here.parents}:
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name not in NOT_RECORDINGS]
        prefix = f"{here.as_posix()}/" if here.parts else ""
        found += [
            prefix + name
            for name in names
            if not name.startswith(".") and name[name.rfind(".") :].lower() in EXTENSIONS
        ]
    return sorted(found)


class FileFinder:
    """A sheet is often written on another system than the one that holds the files, or names them in short."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in audio_files(self.root, skip_unreadable=True):
            whole = folded(path)
            for spelling in {
                each for name in (whole, posixpath.basename(whole)) for each in (name, name.rpartition(".")[0])
            }:
                paths[spelling].append(path)
        return paths

    def find(self, written: str, where: str) -> str:
        """A path that matches no file comes back as it is, and is then skipped as missing."""
        path = posixpath.normpath(written.replace("\\", "/"))
        if os.path.isfile(posixpath.join(self.root, path)):  # noqa: PTH113 - this one never raises
            return path
        parts = folded(path).split("/")
        # Another machine's absolute path may end in the right relative one.
        is_absolute = not parts[0] or parts[0].endswith(":")
        for first in range(max(0, len(parts) - 20), len(parts)) if is_absolute else [0]:
            spelling = "/".join(parts[first:])
            found = self._by_spelling.get(spelling, [])
            found = [each for each in found if not first or folded(each) == spelling]
            if len(found) > 1:
                raise InputError(f"{where}: {written} could be {found[0]} or {found[1]}. Write its whole path.")
            if found:
                return found[0]
        return path
