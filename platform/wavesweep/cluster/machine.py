"""What this machine can give to trials."""

from dataclasses import dataclass

import joblib


@dataclass(frozen=True)
class Machine:
    cpus: int
    gpus: int

    @classmethod
    def here(cls) -> "Machine":
        import torch

        # joblib counts only the CPUs that a container or a batch job was given.
        return cls(joblib.cpu_count(), torch.cuda.device_count())
