"""What a machine can give to trials."""

import os
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import joblib
import psutil

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
MEGABYTE = 2**20


@dataclass(frozen=True)
class Machine:
    cpus: int
    gpus: int
    memory: int = 0
    """In bytes; 0 where it is unknown."""

    @classmethod
    def here(cls, with_gpus: bool = True) -> Machine:
        """Only what a container or a Slurm job was given. Not every Slurm site hides the rest."""
        cpus = min([joblib.cpu_count(), *(_slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE"))])
        has_no_gpus = "SLURM_JOB_ID" in os.environ and "CUDA_VISIBLE_DEVICES" not in os.environ
        gpus = import_module("torch").cuda.device_count() if with_gpus and not has_no_gpus else 0
        limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else "max"
        limits = [psutil.virtual_memory().total, *([] if limit == "max" else [int(limit)])]
        limits += [MEGABYTE * each for each in _slurm("MEM_PER_NODE") or [cpus * n for n in _slurm("MEM_PER_CPU")]]
        return cls(cpus, gpus, min(limits))


def _slurm(name: str) -> list[int]:
    """The value, where the job has one. Zero stands for all."""
    value = os.environ.get(f"SLURM_{name}", "")
    return [int(value)] if value.isdecimal() and int(value) else []


def gpu_memory_here() -> int:
    """Of the smallest GPU, in bytes."""
    cuda = import_module("torch").cuda
    return min((cuda.get_device_properties(n).total_memory for n in range(cuda.device_count())), default=0)
