"""Everything that can be checked before a study starts, and how large the job is."""

from dataclasses import dataclass

from pydantic import BaseModel

from wavesweep.core.folder import Folder
from wavesweep.data.ledger import Ledger
from wavesweep.data.traits import Traits
from wavesweep.encoders.pretrained_files import architecture_of
from wavesweep.evaluation.data_summary import DataSummary
from wavesweep.evaluation.trial import Params, Trial
from wavesweep.study.data_summary import summarise_data
from wavesweep.study.definition import Definition
from wavesweep.study.home import earlier_deals
from wavesweep.study.problem import Problem
from wavesweep.study.proposals import LISTED_ROUNDS, Proposer
from wavesweep.study.resources import Allotment
from wavesweep.study.settings import MAX_TRIALS
from wavesweep.study.starts import find_starts

CELLS_SCREENED = 200
TRIALS_SIZED = 12


class Outline(BaseModel):
    """What `wavesweep check` shows."""

    name: str
    data: DataSummary
    objectives: list[str]
    cells: int
    trials: int | None
    """None where only `minutes` bounds them."""
    minutes: float | None
    reruns: int
    """The most that confirmation adds."""
    workers: int
    left_out: list[tuple[Params, str]]
    """Grid cells in which nothing can be trained, and why."""


@dataclass(frozen=True)
class Preflight:
    definition: Definition
    problem: Problem
    allotment: Allotment
    outline: Outline
    ledger: Ledger
    starts: list[Params]


def preflight(definition: Definition, workspace: Folder, is_cluster: bool = False) -> Preflight:
    """It only reads the workspace."""
    allotment = Allotment(definition, is_cluster)
    ledger = earlier_deals(workspace, definition.file.name)
    problem = Problem.load(definition, ledger, allotment.memory)
    definition = definition.suited_to(Traits.of(problem.dataset, problem.partitions[0].non_test))
    for model in definition.pretrained_models:
        architecture_of(model)
    file, cells, starts = definition.file, definition.space.cells, find_starts(workspace, definition)
    middles = [each.middle for each in definition.space.candidates if file.search.strategy == "race"]
    proposer = Proposer(definition.space, problem, file.search.seed, middles)
    firsts = [proposer.propose(0, number, 0, []) for number in range(min(len(cells), CELLS_SCREENED))]
    left_out = [(cells[trial.cell].values, trial.left_out[0]) for trial in firsts if trial.reason]
    if len(left_out) == len(cells):
        raise definition.document.error(
            ("search", "limits") if "over the limit" in left_out[0][1] else (),
            f"no configuration that was drawn can be used. For one: {left_out[0][1]} Change settings or limits.",
        )
    allotment.pack_gpus(lambda: _largest_need(problem, proposer, firsts))
    selections, confirm = len(problem.partitions), file.confirm
    trials = definition.trials_per_cell * len(cells)
    retrained = min(confirm.finalists + confirm.cells * len(cells), trials)
    outline = Outline(
        name=file.name,
        data=summarise_data(problem),
        objectives=problem.goal.objectives,
        cells=len(cells),
        trials=selections * trials if file.search.trials or trials < MAX_TRIALS else None,
        minutes=file.search.minutes,
        reruns=selections * retrained * confirm.seeds,
        workers=allotment.slots,
        left_out=left_out,
    )
    return Preflight(definition, problem, allotment, outline, ledger, starts)


def _largest_need(problem: Problem, proposer: Proposer, firsts: list[Trial]) -> float:
    """Of GPU memory, among the first trials. They are spread over the whole of each setting's range."""
    cells = [trial.cell for trial in firsts if not trial.reason][:TRIALS_SIZED]
    trials: list[Trial] = []
    for cell in cells:
        lane: list[Trial] = []
        for _ in range(min(LISTED_ROUNDS, TRIALS_SIZED // len(cells))):
            lane.append(proposer.propose(len(trials) + len(lane), cell, 0, lane))
        trials += lane
    return max(problem.gpu_bytes(trial.params) for trial in trials if not trial.reason)
