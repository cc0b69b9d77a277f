"""What the driver and a worker tell each other. Files travel this way too, so that they need share no storage."""

from dataclasses import dataclass, field
from typing import Literal

from wavesweep.evaluation.metrics import Metrics
from wavesweep.evaluation.trial import Trial

CHECKPOINT_FILE = "checkpoint.safetensors"
VALIDATION_FILE = "validation.safetensors"

Refit = Literal["non-test", "all"]


@dataclass(frozen=True)
class Job:
    key: str
    """Its folder, relative to the study's."""
    trial: Trial
    refit: Refit | None = None
    """Train on these recordings with none held out, and stop at `trial.best_epoch`."""
    deadline: float | None = None
    """On the wall clock."""
    checkpoint: bytes | None = None

    @property
    def is_search(self) -> bool:
        return self.key.startswith("trials/")


@dataclass(frozen=True)
class Progress:
    """What a step tells the driver."""

    first_epoch: int
    rows: list[Metrics]
    """The history from `first_epoch` on. After a restart, the first step sends all of it."""
    fields: dict[str, object]
    """Of the Trial, to be set. A `status` ends the job."""
    files: dict[str, bytes] = field(default_factory=dict)
    """For the job's folder: a checkpoint, or at the end its results."""
