"""The configurations that a study can try, and the grid cells that it compares."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from wavesweep.evaluation.trial import CANDIDATE, EPOCHS, PASSES, TRAIN_SIZE, Params
from wavesweep.training.settings import TrainingSettings


@dataclass(frozen=True)
class Range:
    form: Literal["int", "uniform", "log"]
    low: float
    high: float
    whole: bool

    @property
    def size(self) -> float:
        return self.high - self.low + 1 if self.whole or self.low == self.high else math.inf

    def at(self, share: float) -> float:
        """The value at a share of the way through, on the range's own scale."""
        low, high = (self.low - 0.5, self.high + 0.5) if self.whole else (self.low, self.high)
        value = low * (high / low) ** share if self.form == "log" else low + (high - low) * share
        value = min(max(value, self.low), self.high)
        return round(value) if self.whole else value


@dataclass(frozen=True)
class Options:
    form: Literal["choice", "grid"]
    values: list[Any]

    @property
    def size(self) -> float:
        return len(self.values)

    def at(self, share: float) -> Any:
        return self.values[int(share * len(self.values))]


Dimension = Range | Options


def is_grid(setting: object) -> bool:
    return isinstance(setting, Options) and setting.form == "grid"


@dataclass(frozen=True)
class Candidate:
    """Settings by dotted path, each a value or a Dimension. A study without `candidates` has one, with no name."""

    name: str | None
    settings: dict[str, Any]

    @cached_property
    def fixed(self) -> Params:
        values = {path: value for path, value in self.settings.items() if not isinstance(value, Dimension)}
        return values if self.name is None else {CANDIDATE: self.name} | values

    @cached_property
    def grids(self) -> dict[str, Options]:
        return {path: setting for path, setting in self.settings.items() if is_grid(setting)}

    @cached_property
    def free(self) -> dict[str, Dimension]:
        """What the optimiser chooses."""
        return {
            path: setting
            for path, setting in sorted(self.settings.items())
            if isinstance(setting, Dimension) and not is_grid(setting)
        }

    @property
    def middle(self) -> Params:
        """With the middle of each range, and the first value of each choice."""
        return self.fixed | {path: each.at(0.5 * isinstance(each, Range)) for path, each in self.free.items()}

    @property
    def length_of_training(self) -> Params:
        usual = TrainingSettings()
        return {EPOCHS: self.settings.get(EPOCHS, usual.epochs), PASSES: self.settings.get(PASSES, usual.passes)}


@dataclass(frozen=True)
class Cell:
    values: Params
    candidates: list[Candidate]

    @property
    def size(self) -> float:
        """How many different configurations it holds."""
        return sum(math.prod(dimension.size for dimension in each.free.values()) for each in self.candidates)


@dataclass(frozen=True)
class Space:
    candidates: list[Candidate]
    compares_candidates: bool

    @cached_property
    def cells(self) -> list[Cell]:
        cells = []
        for group in [[each] for each in self.candidates] if self.compares_candidates else [self.candidates]:
            named = {CANDIDATE: group[0].name} if self.compares_candidates else {}
            grids = dict(sorted(group[0].grids.items()))
            for values in itertools.product(*(grid.values for grid in grids.values())):
                cells.append(Cell(named | dict(zip(grids, values, strict=True)), group))
        return cells

    @cached_property
    def searched(self) -> list[str]:
        paths = [path for each in self.candidates for path in (*each.grids, *each.free)]
        return list(dict.fromkeys([CANDIDATE] * (self.candidates[0].name is not None) + paths))

    @property
    def largest_train_size(self) -> int | None:
        sizes = self.candidates[0].settings.get(TRAIN_SIZE)
        return max(sizes.values) if isinstance(sizes, Options) else sizes

    def describe(self) -> dict[str, Any]:
        """Flat and plain, so that two spaces can be compared and their differences named."""

        def plain(setting: object) -> object:
            if isinstance(setting, Range):
                return {setting.form: [setting.low, setting.high]}
            return {setting.form: setting.values} if isinstance(setting, Options) else setting

        described: dict[str, Any] = {}
        for each in self.candidates:
            prefix = "" if each.name is None else f"{each.name}: "
            described |= {prefix + path: plain(setting) for path, setting in each.settings.items()}
        if self.candidates[0].name is not None:
            form = "grid" if self.compares_candidates else "choice"
            described["candidates"] = {form: [each.name for each in self.candidates]}
        return described
