"""What `summary.json` holds. The report, the leaderboard and MLflow's parent run are all drawn from it."""

import statistics

from pydantic import BaseModel, ValidationError

from wavesweep.core.decision import Decision
from wavesweep.core.errors import InputError, suggest
from wavesweep.core.folder import Folder
from wavesweep.core.formats import WORKSPACE_FORMAT, read_versioned
from wavesweep.evaluation.data_summary import DataSummary
from wavesweep.evaluation.intervals import Difference
from wavesweep.evaluation.metrics import Metrics, Score
from wavesweep.evaluation.mistakes import Mistake
from wavesweep.evaluation.review import Review
from wavesweep.evaluation.trial import Params, Trial

SUMMARY_FILE = "summary.json"
SYNTHETIC_NOTICE = "The demo data is synthetic: these scores say nothing about real recordings."


class Finalist(BaseModel):
    trial: int
    test_fold: int
    seeds: list[int]
    scores: list[float]
    """The study's score on validation data, for each seed."""
    validation: Metrics
    """Means over the seeds."""
    behind_winner: Difference | None = None
    tied_with_winner: bool = False
    error: str | None = None


class Spread(BaseModel):
    mean: float
    deviation: float | None
    """The sample standard deviation; one value has none."""
    values: list[float]

    @classmethod
    def of(cls, values: list[float]) -> Spread | None:
        deviation = statistics.stdev(values) if len(values) > 1 else None
        return cls(mean=statistics.fmean(values), deviation=deviation, values=values) if values else None

    def __str__(self) -> str:
        return f"{self.mean:.1%}" if self.deviation is None else f"{self.mean:.1%} ± {100 * self.deviation:.1f}"


class CellResult(BaseModel):
    """A row of a paper's table: a grid cell's best configuration, retrained over the seeds."""

    cell: Params
    trials: list[int]
    """The cell's best trial, for each test fold."""
    validation: Spread | None
    test: Spread | None
    test_interval: tuple[float, float] | None
    """Of the mean: how far it could move on other speakers."""
    first_ahead_by: Difference | None = None
    """On test data: the first cell of the same training size, less this one. That pairing is fixed before any score."""


class EncoderResult(BaseModel):
    """How one kind of encoder did in the search."""

    kind: str
    trial: int
    """Its best; in a race, of the last round that it reached."""
    score: float
    """On validation data. With test folds, the mean of each one's best."""
    latency_ms: float
    behind_winner: Difference | None
    """The winner's encoder less this one. In a race, both are taken from the last round that this one reached."""


class ShiftResponse(BaseModel):
    milliseconds: list[float]
    probability: list[float]
    """Of the true class, averaged over the clips."""
    clips: int


class Best(BaseModel):
    trial: int
    params: Params
    seed: int
    confirmed_seeds: int
    """0 where `validation` is the search's own score, which is biased upwards."""
    refitted: bool
    """Whether the saved model also trained on the validation data."""
    validation: Metrics
    costs: Metrics
    decision: Decision
    validation_detail: Review
    """Of the first seed alone."""
    test: Review | None
    shift: ShiftResponse | None
    """None for text."""
    mistakes: list[Mistake]


class Work(BaseModel):
    """Summed over trials, confirmations and refits."""

    epochs: int
    seconds: float
    """In training and validation steps."""


class Summary(BaseModel):
    format: int = WORKSPACE_FORMAT
    name: str
    data: DataSummary
    score: Score
    objectives: list[str]
    limits: dict[str, float]
    strategy: str
    seed: int
    seeds_asked: int
    """For confirmation. Time may have allowed fewer."""
    searched: list[str]
    """The keys of `params` that the study varies."""
    grid: list[Params]
    """The cells; a trial's `cell` is an index into them."""
    seconds: float
    work: Work
    test_reads: int
    versions: dict[str, str]

    best: Best | None = None
    finalists: list[Finalist] = []
    encoders: list[EncoderResult] = []
    cells: list[CellResult] = []
    pareto: list[int] = []
    ranking: list[int] = []
    """Trial ids, best first."""
    importance: dict[str, float] = {}
    trials: list[Trial]

    @classmethod
    def read(cls, workspace: Folder, name: str) -> Summary:
        folder = workspace / name
        if name not in workspace.names() or not folder.exists(SUMMARY_FILE):
            finished = [other for other in workspace.names() if (workspace / other).exists(SUMMARY_FILE)]
            hint = "Run its study command again to finish it." if name in workspace.names() else suggest(name, finished)
            raise InputError(f"{workspace}: holds no finished study named {name!r}. {hint}")
        try:
            # A study that was set aside goes by its folder's name.
            return cls.model_validate(read_versioned(folder, SUMMARY_FILE, WORKSPACE_FORMAT) | {"name": name})
        except ValidationError as error:
            raise InputError(
                f"{folder.locate(SUMMARY_FILE)}: damaged. Delete it and run the study's command again."
            ) from error
