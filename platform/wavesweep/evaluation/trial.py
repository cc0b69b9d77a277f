"""One training run of one configuration, as the record, the summary and MLflow all know it."""

from typing import Any, Literal

from pydantic import BaseModel

from wavesweep.evaluation.metrics import Metrics

Params = dict[str, Any]
"""Every setting of a configuration, by dotted path."""
CANDIDATE = "candidate"
TRAIN_SIZE = "data.train_size"
ENCODER, EPOCHS, PASSES = "encoder.kind", "training.epochs", "training.passes"
Collapse = Literal["the identity", "a constant"]


def all_passes(params: Params) -> float:
    return params[EPOCHS] * params[PASSES]


class Trial(BaseModel):
    id: int
    status: Literal["running", "complete", "pruned", "failed"] = "running"
    params: Params
    seed: int
    cell: int = 0
    test_fold: int = 0
    round: int = 0
    """Of a race."""
    share: float = 1.0
    """Of the training that the study file asks for. A race gives less at first."""
    epochs: int = 0
    best_epoch: int = 0
    seconds: float = 0.0
    step_seconds: float = 0.0
    """Of those, in training and validation steps."""
    metrics: Metrics = {}
    """Validation scores at the best epoch, and costs."""
    chosen: Params = {}
    """Settings that validation data chose after training, such as an SVM's C."""
    temperature: float = 1.0
    """Calibrates its scores."""
    collapse: Collapse | None = None
    """What its kernel nearly is, where that tells clips apart poorly."""
    history: list[Metrics] = []
    """A row per epoch."""
    error: str | None = None
    """Why it failed."""
    reason: str | None = None
    """Why it was pruned."""
    left_out: list[str] = []
    """Why configurations that were drawn before this one could not be used."""
    has_model: bool = False
    precision: str | None = None
    device: str | None = None
    threads: int | None = None
    ended_at: float | None = None
    """Seconds into the study."""
