"""Which configuration a cell tries next: a seeded list first, then Optuna's TPE."""

import itertools
import json
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from wavesweep.core.errors import IncompatibleError
from wavesweep.core.seeds import derive_seed
from wavesweep.evaluation.metrics import Metrics
from wavesweep.evaluation.trial import CANDIDATE, TRAIN_SIZE, Params, Trial
from wavesweep.study.distributions import as_optuna, directions, label, optuna_name
from wavesweep.study.problem import BATCH_SIZE, Problem, with_defaults
from wavesweep.study.space import Cell, Dimension, Options, Space
from wavesweep.study.starts import fitting

LISTED_ROUNDS = 6
TPE_DRAWS = 3
RANDOM_DRAWS = 300
# TPE's cost grows with what it is shown, so a long study shows it only its best trials and its latest.
BEST_SHOWN, LATEST_SHOWN = 40, 60
REASONS_KEPT = 3
DECIDING_SIZES = ("encoder.", "classifier.", BATCH_SIZE, TRAIN_SIZE)

Pick = Callable[[str, Dimension], Any]


class Proposer:
    """A proposal depends only on the seed and on the trials before it, so a restart changes nothing."""

    def __init__(self, space: Space, problem: Problem, seed: int, starts: Sequence[Params] = ()) -> None:
        self.space, self.problem, self.goal, self.seed = space, problem, problem.goal, seed
        self.starts = starts
        self._sizes = lru_cache(maxsize=4096)(lambda params: problem.sizes(json.loads(params)))
        self._list_order = lru_cache(self._cheapest_first)
        self._tried: dict[int, str] = {}

    def propose(self, trial_id: int, cell_number: int, test_fold: int, earlier: Sequence[Trial]) -> Trial:
        """`earlier` are the cell's own trials. Where nothing drawn can be used, the trial comes back pruned."""
        cell = self.space.cells[cell_number]
        trial = Trial(id=trial_id, params={}, seed=self.seed + len(earlier), cell=cell_number, test_fold=test_fold)
        tried = {self._identity(each) for each in earlier}
        drawn_already: set[str] = set()
        repeat, reasons = None, []
        for drawn in self._draws(cell, earlier):
            if label(drawn) in drawn_already:
                continue
            drawn_already.add(label(drawn))
            trial.params, trial.metrics, reason = self._screen(drawn)
            if reason:
                reasons.append(reason)
            elif label(trial.params) not in tried:
                break
            else:
                repeat = repeat or (trial.params, trial.metrics)
            if len(drawn_already) >= cell.size or (repeat and len(tried) >= cell.size):
                reason = reason or "tried already"
                break
        else:
            reason = reason or "tried already"
        if reason and repeat:  # a small space is used up, so a configuration is tried with another seed
            trial.params, trial.metrics = repeat
        elif reason:
            trial.status, trial.reason = "pruned", f"Not trained: {reason}"
        trial.left_out = list(dict.fromkeys(reasons))[:REASONS_KEPT]
        return trial

    def _identity(self, trial: Trial) -> str:
        if trial.id not in self._tried:
            self._tried[trial.id] = label(trial.params)
        return self._tried[trial.id]

    def _screen(self, drawn: Params) -> tuple[Params, Metrics, str | None]:
        try:
            params = with_defaults(drawn)
            sizes = self._sizes(label({path: params[path] for path in params if path.startswith(DECIDING_SIZES)}))
        except IncompatibleError as error:
            return drawn, {}, str(error)
        return params, dict(sizes), self.goal.broken_limit(sizes)

    def _draws(self, cell: Cell, earlier: Sequence[Trial]) -> Iterator[Params]:
        starts = fitting(cell, self.starts)
        yield from starts[len(earlier) :]
        round_ = max(0, len(earlier) - len(starts))
        listed = max(LISTED_ROUNDS, len(cell.candidates))
        if round_ < listed:
            yield self._draw(cell, self._listed(self._list_order(listed)[round_], listed))
        else:
            study = self._optimiser(cell, earlier)
            for _ in range(TPE_DRAWS):
                yield self._draw(cell, self._asked(study.ask()))
        for attempt in range(RANDOM_DRAWS):
            yield self._draw(cell, self._random(round_, attempt))

    def _draw(self, cell: Cell, pick: Pick) -> Params:
        names = [each.name for each in cell.candidates]
        chosen = cell.candidates[names.index(pick(CANDIDATE, Options("choice", names))) if len(names) > 1 else 0]
        free = {path: pick(optuna_name(chosen, path), dimension) for path, dimension in chosen.free.items()}
        return chosen.fixed | cell.values | free

    def _cheapest_first(self, rounds: int) -> list[int]:
        """Families differ tenfold in cost, and a quick one gives a good model soonest. Grid cells keep one order."""
        (cell, *others), numbers = self.space.cells, list(range(rounds))
        if others or len(cell.candidates) == 1:
            return numbers
        screened = [self._screen(self._draw(cell, self._listed(number, rounds))) for number in numbers]
        work = [math.inf if reason else self.problem.work(params) for params, _, reason in screened]
        return sorted(numbers, key=work.__getitem__)

    def _listed(self, round_: int, rounds: int) -> Pick:
        """A Latin hypercube, seeded by each setting's path alone, so that every cell starts from the same list."""

        def pick(name: str, dimension: Dimension) -> Any:
            random = np.random.default_rng(derive_seed(self.seed, name.rpartition("/")[2]))
            if isinstance(dimension, Options):
                order = itertools.chain.from_iterable(random.permutation(len(dimension.values)) for _ in range(rounds))
                return dimension.values[next(itertools.islice(order, round_, None))]
            return dimension.at(float((random.permutation(rounds)[round_] + random.random()) / rounds))

        return pick

    def _random(self, round_: int, attempt: int) -> Pick:
        return lambda name, each: each.at(derive_seed(self.seed, name.rpartition("/")[2], round_, attempt) / 2**32)

    def _asked(self, asked: optuna.Trial) -> Pick:
        def pick(name: str, dimension: Dimension) -> Any:
            if isinstance(dimension, Options):
                labels = [label(value) for value in dimension.values]
                return dimension.values[labels.index(asked.suggest_categorical(name, labels))]
            if dimension.whole:
                return asked.suggest_int(name, int(dimension.low), int(dimension.high), log=dimension.form == "log")
            return asked.suggest_float(name, dimension.low, dimension.high, log=dimension.form == "log")

        return pick

    def _optimiser(self, cell: Cell, earlier: Sequence[Trial]) -> optuna.Study:
        seed = derive_seed(self.seed, "tpe", len(earlier))
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=1, multivariate=True, group=True)
        study = optuna.create_study(directions=directions(self.goal.objectives), sampler=sampler)
        best = self.goal.best_first(self.goal.usable(earlier[:-LATEST_SHOWN]))[:BEST_SHOWN]
        for trial in [*best, *earlier[-LATEST_SHOWN:]]:
            if trial.status == "running":
                study.add_trial(as_optuna(trial, cell, TrialState.RUNNING))
            elif trial.has_model and all(name in trial.metrics for name in self.goal.objectives):
                values = [float(trial.metrics[name]) for name in self.goal.objectives]
                over = [trial.metrics.get(cost, 0) / (bound or 1e-9) - 1 for cost, bound in self.goal.limits.items()]
                study.add_trial(as_optuna(trial, cell, TrialState.COMPLETE, values, max(over, default=None)))
            else:  # TPE ignores failed trials, and would walk back into whatever broke them
                study.add_trial(as_optuna(trial, cell, TrialState.PRUNED))
        return study
