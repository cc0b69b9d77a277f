"""What is known of a study's data before anything trains."""

from pydantic import BaseModel

from wavesweep.core.spec import Input, Pooling, Sound


class Skipped(BaseModel):
    file: str
    reason: str


class ClassCount(BaseModel):
    """With folds, the splits are those of the first."""

    label: str
    train: int
    validation: int
    test: int
    speakers: int
    median_seconds: float


class Copies(BaseModel):
    """Files that hold one recording."""

    files: list[str]
    labels: list[str]

    @property
    def disagree(self) -> bool:
        return len(set(self.labels)) > 1


class Shortcut(BaseModel):
    """How well the labels are guessed from duration, rate, format and loudness alone."""

    balanced_accuracy: float
    chance: float
    does_well: bool
    strongest_clue: str | None


class DataSummary(BaseModel):
    source: str
    synthetic: bool
    fingerprint: str
    classes: list[str]
    input: Input
    """For text the rate is 1, so that what is given in seconds is a number of bytes."""
    sample_rate: int
    seconds: float
    sound: Sound
    pooling: Pooling
    chosen: list[str]
    """The settings that were chosen from the data."""
    train: int
    validation: int
    test: int
    folds: int | None
    test_folds: int | None
    per_class: list[ClassCount]
    unscored_classes: list[str]
    """Missing from the validation or the test data."""
    durations: tuple[float, float, float]
    """The shortest, median and longest, in seconds."""
    rates: dict[int, int]
    formats: dict[str, int]
    speakers: int
    """0 where the data names none."""
    without_speaker: int
    """Recordings."""
    suggested_pattern: str | None
    speakers_on_two_sides: list[str]
    """Only a given split can have any."""
    copies: list[Copies]
    dropped_copies: int
    shortcut: Shortcut | None
    skipped: list[Skipped]
    notes: list[str]
    """On how the source was read."""
    warnings: list[str] = []
    """Why a score on this data may not hold on new recordings."""
