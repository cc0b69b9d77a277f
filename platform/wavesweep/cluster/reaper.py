"""Ends what an embedded Ray leaves when its command is killed. Ray's agents would otherwise stay for minutes."""

import os
import select
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0  # the agents start early, and a look costs milliseconds


def ray_processes(driver: psutil.Process, scratch: Path) -> set[psutil.Process]:
    """The driver's children that name this Ray's folder, and all that they started."""
    found: set[psutil.Process] = set()
    with suppress(psutil.Error):
        for child in driver.children():
            with suppress(psutil.Error):
                if any(f"{scratch}/" in argument for argument in child.cmdline()):
                    found |= {child, *child.children(recursive=True)}
    return found


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):  # psutil also refuses an id that has passed to another process
            process.kill()


@contextmanager
def reaper(scratch: Path) -> Iterator[None]:
    # Its standard input closes when this process dies, however that happens.
    arguments = [sys.executable, "-P", __file__, str(scratch)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as child:
        try:
            yield
        finally:
            child.kill()


def _watch(scratch: Path) -> None:
    driver, known = psutil.Process(os.getppid()), set[psutil.Process]()
    pause = FIRST_PAUSE
    while not select.select([sys.stdin], [], [], pause)[0]:
        pause = min(1.1 * pause, LONGEST_PAUSE)
        known = set(filter(psutil.Process.is_running, known)) | ray_processes(driver, scratch)
    kill(known)
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    _watch(Path(sys.argv[1]))
