"""Stores the files that workers send. Checkpoints go from threads, so that no job waits for storage."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from wavesweep.core.errors import RunError, describe
from wavesweep.core.folder import Files, Folder
from wavesweep.study.job import CHECKPOINT_FILE

THREADS = 8


class Shelf:
    def __init__(self, study_folder: Folder) -> None:
        self.folder = study_folder
        self._threads = ThreadPoolExecutor(THREADS, "shelf")
        self._writing: dict[str, Future[None]] = {}

    def keep_checkpoint(self, key: str, files: Files) -> None:
        """Skipped while the one before is still being written, so that slow storage builds no backlog."""
        if files and (key not in self._writing or self._writing[key].done()):
            self._settle(key)
            self._writing[key] = self._threads.submit((self.folder / key).write_all, files)

    def keep_results(self, key: str, files: Files) -> None:
        """They are whole when this returns."""
        self._settle(key)
        with self._reported():
            list(self._threads.map((self.folder / key).write, files, files.values()))

    def checkpoint(self, key: str) -> bytes | None:
        self._settle(key)
        with self._reported():
            return (self.folder / key).read(CHECKPOINT_FILE) if (self.folder / key).exists(CHECKPOINT_FILE) else None

    def clear(self, key: str, keep_results: bool) -> None:
        self._settle(key)
        with self._reported():
            (self.folder / key).remove(CHECKPOINT_FILE if keep_results else "")

    def close(self) -> None:
        self._threads.shutdown()

    def _settle(self, key: str) -> None:
        with self._reported():
            if writing := self._writing.pop(key, None):
                writing.result()

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:  # no fault of the trial's
            cause = os.strerror(error.errno) if error.errno else describe(error)
            fix = "Check the storage" if self.folder.is_remote else "Free some space"
            raise RunError(f"{self.folder}: {cause}. {fix}, and run the same command again to go on.") from error
