"""Frames that no trial changes, computed once for all of a machine's workers. They last while one uses them."""

import math
import os
import random
import shutil
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from wavesweep.core.local import cache_folder, lock

MOST_BYTES = 4 * 2**30
FOLDER, GUARD = "frames", ".guard"


class FrameStore:
    """A mapped file: a row of float32 for each window, and then a byte for each block that says it is there."""

    def __init__(
        self, name: str, shape: tuple[int, ...], block: int, compute: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """Raises OSError where there is no room. Blocks are fixed, so values are the same whoever fills them."""
        file, size, blocks = cache_folder(FOLDER) / name, 4 * math.prod(shape), math.ceil(shape[0] / block)
        if size > min(MOST_BYTES, shutil.disk_usage(file.parent).free / 2):
            raise OSError("too large to keep")
        with lock(file.with_name(GUARD)):
            _drop_unused()
            self._held = lock(file, shared=True)
            os.truncate(file, size + blocks)
        with file.open("r+b", buffering=0) as out:
            # Each worker takes its own order, so that they share the work.
            for number in random.SystemRandom().sample(range(blocks), blocks):
                if os.pread(out.fileno(), 1, size + number) == b"\0":
                    rows = compute(np.arange(number * block, min((number + 1) * block, shape[0])))
                    if os.pwrite(out.fileno(), rows.tobytes(), number * block * size // shape[0]) < rows.nbytes:
                        raise OSError("the disk is full")
                    os.pwrite(out.fileno(), b"\1", size + number)
        self.rows = np.asarray(np.memmap(file, np.float32, "r", shape=shape))

    def __del__(self) -> None:
        with suppress(AttributeError):
            self._held.close()


def drop_unused_frames() -> None:
    with lock(cache_folder(FOLDER) / GUARD):
        _drop_unused()


def _drop_unused() -> None:
    for file in cache_folder(FOLDER).glob("[!.]*"):
        with suppress(BlockingIOError), lock(file, wait=False):
            file.unlink()
