"""The `data` section of a study file."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from wavesweep.core.settings import Settings
from wavesweep.core.spec import Pooling, Sound

LEAST_RATE = 100
MAX_FOLDS = 100
Share = Annotated[float, Field(gt=0, lt=1)]
Folds = Annotated[int, Field(ge=2, le=MAX_FOLDS)]


class Columns(Settings):
    """What a sheet's header calls each column, where that is not a usual name. "" ignores a column."""

    path: str | None = None
    text: str | None = None
    label: str | None = None
    speaker: str | None = None
    patient: str | None = None
    group: str | None = None
    split: str | None = None
    fold: str | None = None
    start: str | None = None
    end: str | None = None


class DataSettings(Settings):
    source: str = Field(min_length=1)
    """A folder or a sheet, here or on S3; or a built-in set such as `demo`, `fsdd` or `speech_commands`."""
    local_copy: str | None = None
    """Your own copy of a built-in source, as a folder or its archive, so that nothing is downloaded."""
    root: str | None = None
    """The folder that a sheet's paths start from. By default the sheet's own."""
    columns: Columns = Columns()
    """What a sheet's header calls `path`, `text`, `label`, `speaker`, `split`, `fold`, `start` or `end`."""
    pattern: str | None = Field(None, max_length=200)
    """Reads a file's name, as in `{label}_{speaker}_{take}`."""
    negatives: str | list[str] | None = None
    """Folders or files of any length that hold none of the classes. They become the class `none`."""
    positive: str | int | None = None
    """The class to screen for."""
    breakdown: list[str] = Field(default_factory=list, max_length=20)
    """Columns of the sheet, such as device or site, to give scores by."""
    sample_rate: int | None = Field(None, ge=LEAST_RATE, le=192_000)
    """The model's rate in Hz. By default the highest that nine recordings in ten reach, at most 16,000."""
    seconds: float | None = Field(None, ge=0.01, le=120)
    """The length of a window. By default it holds nine recordings in ten, or their events, and is at most 3."""
    text_bytes: int | None = Field(None, ge=8, le=65_536)
    """The length of a window of text. By default it holds 99 posts in 100, and is at most 1,024."""
    sound: Sound | None = None
    """Whether a longer recording holds a short `event` to find, or is `continuous`. By default the data decides."""
    pooling: Pooling = "mean"
    """How the scores of a longer recording's windows are combined."""
    validation_share: Share = 0.15
    """The share of recordings for validation, where the data gives no such split."""
    test_share: Share = 0.15
    """The share of recordings for the test, where the data gives no such split."""
    seed: int = Field(0, ge=0)
    """Decides splits, folds and training subsets."""
    folds: Folds | None = None
    """Score trials by cross-validation over this many grouped folds of the non-test data."""
    cross_validate_below: int = Field(0, ge=0)
    """Set `folds` by itself where a validation split would have fewer recordings than this, or under eight speakers."""
    test_folds: Folds | None = None
    """Repeat the whole selection for this many test folds, and pool their predictions."""
    train_size: int | None = Field(None, ge=2)
    """Train on only this many recordings. May be a `grid`."""

    @property
    def negative_sources(self) -> list[str]:
        return [self.negatives] if isinstance(self.negatives, str) else self.negatives or []

    @model_validator(mode="after")
    def leave_training_data(self) -> Self:
        if self.validation_share + self.test_share >= 1:
            raise ValueError("validation_share and test_share leave nothing to train on; lower them")
        return self
