"""What this machine can give to trials."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import joblib
import psutil

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Machine:
    cpus: int
    gpus: int

    @classmethod
    def here(cls, with_gpus: bool = True) -> Machine:
        # joblib counts only the CPUs that a container or a batch job was given.
        return cls(joblib.cpu_count(), import_module("torch").cuda.device_count() if with_gpus else 0)

    @property
    def memory(self) -> int:
        """In bytes."""
        limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else "max"
        return min([psutil.virtual_memory().total, *([] if limit == "max" else [int(limit)])])
