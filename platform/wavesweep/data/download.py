"""Fetch and unpack a public data set once. A folder in the cache is always whole and checked."""

import hashlib
import os
import shutil
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from wavesweep.core.console import console, say
from wavesweep.core.errors import InputError, RunError, describe
from wavesweep.core.local import cache_folder, lock

MIRROR_VARIABLE = "WAVESWEEP_MIRROR"


@dataclass(frozen=True)
class Archive:
    name: str
    url: str
    sha256: str
    checks_recordings: bool = False
    """The checksum is of the WAV files' names and bytes, for an archive that its host packs anew on request."""

    def folder(self, local_copy: Path | None) -> Path:
        if local_copy and local_copy.is_dir():
            return local_copy
        if local_copy and not local_copy.is_file():
            raise InputError(
                f"{local_copy}: no such folder or file. Point data.local_copy at {self.name} or its archive."
            )
        cache = cache_folder("downloads")
        folder, partial = cache / self.name, cache / f"{self.name}.partial"
        with lock(cache / f"{self.name}.lock"):
            if not folder.exists():
                shutil.rmtree(partial, ignore_errors=True)
                try:
                    self._unpack(local_copy or self._download(partial), partial / "files", is_users=bool(local_copy))
                    (partial / "files").rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
        return folder

    def _download(self, into: Path) -> Path:
        import pooch

        mirror = os.environ.get(MIRROR_VARIABLE)
        url = f"{mirror.rstrip('/')}/{self.name}.tar.gz" if mirror else self.url
        say(f"Downloading {self.name}, once.")
        into.mkdir()
        try:
            pooch.HTTPDownloader(progressbar=console.is_terminal)(url, into / "archive", None)
        except OSError as error:
            raise RunError(
                f"{self.name} could not be downloaded ({describe(error)}). Run the command again, or fetch {self.url} "
                "yourself and name it in data.local_copy."
            ) from error
        return into / "archive"

    def _unpack(self, archive: Path, into: Path, is_users: bool) -> None:
        wrong = (
            InputError(f"{archive}: not the archive of {self.name}, by its checksum. Fetch it from {self.url}.")
            if is_users
            else RunError(f"The download of {self.name} does not match its checksum. Run the command again.")
        )
        if not self.checks_recordings:
            with archive.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                    raise wrong
        say(f"Unpacking {self.name}.")
        try:
            with tarfile.open(archive) as packed:
                packed.extractall(into, filter="data")
        except (tarfile.TarError, EOFError, zlib.error) as error:
            raise wrong from error
        if self.checks_recordings and recordings_digest(into) != self.sha256:
            raise wrong


def recordings_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(folder.glob("**/recordings/*.wav")):
        digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()
