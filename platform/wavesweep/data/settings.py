"""The `data` section of a study file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wavesweep.core.settings import Settings

Share = Annotated[float, Field(gt=0, lt=1)]
Folds = Annotated[int, Field(ge=2, le=100)]


class DataSettings(Settings):
    source: str = Field(min_length=1)
    """A folder, a CSV file, or `demo`, `fsdd`, `speech_commands`, `speech_commands_12` or `speech_commands_10`."""
    local_copy: str | None = None
    """Your own copy of a built-in source, as a folder or its archive, so that nothing is downloaded."""
    pattern: str | None = None
    """Reads a file's name, as in `{label}_{speaker}_{take}`."""
    sample_rate: int | None = Field(None, ge=100, le=192_000)
    """The model's rate in Hz. By default the recordings' median rate, at most 16,000."""
    seconds: float | None = Field(None, ge=0.01, le=120)
    """The length of a window. By default it holds nine recordings in ten, and is at most 3."""
    pooling: Literal["mean", "max"] = "mean"
    """How the scores of a longer recording's windows are combined."""
    validation_share: Share = 0.15
    """The share of recordings for validation, where the data gives no such split."""
    test_share: Share = 0.15
    """The share of recordings for the test, where the data gives no such split."""
    seed: int = Field(0, ge=0)
    """Decides splits, folds and training subsets."""
    folds: Folds | None = None
    """Score trials by cross-validation over this many grouped folds of the non-test data."""
    test_folds: Folds | None = None
    """Repeat the whole selection for this many test folds, and pool their predictions."""
    train_size: int | None = Field(None, ge=2)
    """Train on only this many recordings. May be a `grid`."""

    @model_validator(mode="after")
    def leave_training_data(self) -> Self:
        if self.validation_share + self.test_share >= 1:
            raise ValueError("validation_share and test_share leave nothing to train on; lower them")
        return self
