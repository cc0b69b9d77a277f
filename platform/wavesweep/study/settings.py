"""The sections of a study file that are never searched."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from wavesweep.core.decision import DecisionSettings
from wavesweep.core.settings import Settings
from wavesweep.core.workspace import MARKER_FILE
from wavesweep.data.settings import DataSettings
from wavesweep.evaluation.metrics import Cost, Merit, Score

Objective = Literal[Score, Merit, Cost]
MAX_TRIALS = 100_000


class SearchSettings(Settings):
    strategy: Literal["tune", "race"] = "tune"
    """`tune` trains each trial in full. `race` trains every candidate briefly, and gives `minutes` to the best."""
    trials: int | None = Field(None, ge=1, le=MAX_TRIALS)
    """The total, rounded up so that grid cells get equal shares. By default 20, or as many as `minutes` allows."""
    minutes: PositiveFloat | None = None
    """Bounds the study's running time, summed over restarts, confirmation included."""
    seed: int = Field(0, ge=0)
    """Decides which configurations are tried, and how each is trained."""
    objectives: Annotated[list[Objective], Field(min_length=1)] | None = None
    """The first picks the winner from the Pareto front. By default accuracy, or balanced accuracy if classes differ."""
    limits: dict[Cost, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """Upper bounds on costs that the winner must meet, such as `{parameters: 100000, latency_ms: 5}`."""
    early_stopping: bool = True
    """Stop a trial that is too far behind its own cell's trials to catch up."""
    start_from: str | None = None
    """A finished study in the workspace, this one included. Each cell first tries its three best that fit."""
    workers: int | None = Field(None, ge=1)
    """The most trials at once. By default as many as the machines hold."""


class ConfirmSettings(Settings):
    finalists: int = Field(3, ge=0, le=100)
    """How many of the best configurations are retrained; 0 retrains nothing."""
    seeds: int = Field(3, ge=0, le=100)
    """How many new seeds each is retrained with. With 0, `cells` scores the search's own models."""
    test: bool = True
    """False leaves the test data unread."""
    cells: bool = False
    """Also retrain each grid cell's best configuration and score it on test data, for a paper's table."""


class ResourceSettings(Settings):
    cpus: PositiveFloat = 1
    """For each trial."""
    gpus: Literal["auto"] | Annotated[float, Field(ge=0)] = "auto"
    """For each trial; may be a fraction. `auto` shares each GPU among as many trials as it holds."""
    workers: int = Field(1, ge=1, le=256)
    """Processes that train each model together, each with these CPUs and GPUs and with a batch of its own."""

    @field_validator("cpus", "gpus")
    @classmethod
    def whole_above_one(cls, amount: float | str) -> float | str:
        if isinstance(amount, float) and amount and (amount % 1 if amount > 1 else amount < 0.01):
            raise ValueError("should be a whole number, or a fraction between 0.01 and 1")
        return amount


class StudyFile(Settings):
    name: str
    """Names the study's folder, its MLflow experiment and its promoted model."""
    data: DataSettings
    plugins: list[str] = Field(default_factory=list)
    """Python files that register your own encoders and classifiers."""
    pretrained: str | None = Field(None, min_length=1)
    """The model for encoders with `model: auto`. With none, those candidates are left out."""
    encoder: dict[str, Any] | None = None
    """A `kind` and its settings."""
    classifier: dict[str, Any] | None = None
    """A `kind` and its settings."""
    training: dict[str, Any] = Field(default_factory=dict)
    """How each trial is trained."""
    candidates: dict[Literal["choice", "grid"], dict[str, dict[str, Any]]] | None = None
    """Named alternatives. Each one's encoder and classifier replace the top-level ones; its training is merged in."""
    search: SearchSettings = SearchSettings()
    confirm: ConfirmSettings = ConfirmSettings()
    decision: DecisionSettings = DecisionSettings()
    resources: ResourceSettings = ResourceSettings()

    @field_validator("name")
    @classmethod
    def usable_as_folder(cls, name: str) -> str:
        if not re.fullmatch(r"[^\W_][\w.-]*", name) or len(name.encode()) > 200:
            raise ValueError("should be up to 200 letters, digits, dots, dashes or underscores, from a letter or digit")
        if name.lower().startswith(("mlflow.db", MARKER_FILE)):
            raise ValueError("is the name of one of the workspace's own files; choose another")
        return name
