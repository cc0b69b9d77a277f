"""A study's data and settings, with all that a worker needs to turn `params` into a model."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from pydantic import ValidationError

from wavesweep.audio.windows import windows_at_once
from wavesweep.core.classifier import Workload
from wavesweep.core.errors import IncompatibleError, InputError, suggest
from wavesweep.core.model import Model, without_kind
from wavesweep.core.plugins import Plugin
from wavesweep.core.registry import ENCODERS
from wavesweep.core.spec import ModelSpec
from wavesweep.data.clip import folded
from wavesweep.data.dataset import Dataset
from wavesweep.data.folds import partitioned
from wavesweep.data.ledger import Ledger
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.splits import Fold, Partition
from wavesweep.evaluation.costs import macs, sizes
from wavesweep.evaluation.false_alarms import has_negatives
from wavesweep.evaluation.judge import Judge
from wavesweep.evaluation.metrics import RANKING_MERITS, SCORES, Metrics, Score, default_score
from wavesweep.evaluation.trial import ENCODER, TRAIN_SIZE, Params, all_passes
from wavesweep.study.definition import Definition
from wavesweep.study.job import Refit
from wavesweep.study.ranking import MACS, Goal
from wavesweep.study.space_reader import REGISTRIES, SECTIONS
from wavesweep.training.gpu_memory import training_bytes
from wavesweep.training.settings import TrainingSettings

BATCH_SIZE = "training.batch_size"


def section_of(params: Params, section: str) -> dict[str, Any]:
    prefix = f"{section}."
    return {path.removeprefix(prefix): value for path, value in params.items() if path.startswith(prefix)}


def with_defaults(params: Params) -> Params:
    """Spelt out in full, so that a recorded trial does not change when a default does."""
    full = {path: value for path, value in params.items() if not path.startswith(SECTIONS)}
    for section in SECTIONS:
        given = section_of(params, section)
        config = REGISTRIES[section][given["kind"]].Config if section in REGISTRIES else TrainingSettings
        try:
            parsed = config.parse(without_kind(given)).model_dump(mode="json")
        except ValidationError as error:
            raise IncompatibleError(f"{section}: {error.errors()[0]['msg']}.") from error
        full |= {f"{section}.{name}": value for name, value in (given | parsed | given).items()}
    return full


@dataclass(frozen=True)
class Problem:
    dataset: Dataset
    data_settings: DataSettings
    partitions: list[Partition]
    goal: Goal
    judge: Judge
    plugins: list[Plugin]
    memory: float
    """Bytes for each trial."""

    @classmethod
    def load(cls, definition: Definition, ledger: Ledger | None = None, memory: float = math.inf) -> Problem:
        settings, search = definition.file.data, definition.file.search
        dataset = load_dataset(settings)
        settings, partitions = partitioned(dataset, settings, ledger)
        usual = default_score(dataset.labels)
        objectives: list[str] = list(dict.fromkeys(search.objectives or [usual]))
        score: Score = next((each for objective in objectives for each in SCORES if each == objective), usual)
        limits = {str(cost): bound for cost, bound in search.limits.items()}
        goal = Goal(score, objectives, limits, definition.space.largest_train_size)

        judge = Judge(score, objectives, _positive(definition, dataset, partitions), definition.file.decision)
        _require_means(definition, judge, dataset)

        available = min(len(fold.train) for partition in partitions for fold in partition.folds)
        for size in {cell.values.get(TRAIN_SIZE, goal.train_size) for cell in definition.space.cells}:
            if size is not None and not len(dataset.classes) <= size <= available:
                raise definition.document.error(
                    ("data", "train_size"),
                    f"{size} is not possible. Choose from {len(dataset.classes)} (one a class) to {available} (all).",
                )
        return cls(dataset, settings, partitions, goal, judge, definition.plugins, memory)

    def spec(self, params: Params) -> ModelSpec:
        return ModelSpec(
            encoder=ENCODERS[params[ENCODER]].completed(section_of(params, "encoder")),
            classifier=section_of(params, "classifier"),
            classes=self.dataset.classes,
            sample_rate=self.dataset.sample_rate,
            samples=self.dataset.window,
            pooling=self.data_settings.pooling,
            sound=self.dataset.sound,
            input=self.dataset.input,
        )

    def training_folds(self, test_fold: int, refit: Refit | None) -> list[Fold]:
        partition = self.partitions[test_fold]
        if refit is None:
            return partition.folds
        recordings = partition.non_test if refit == "non-test" else np.arange(len(self.dataset))
        return [Fold(recordings, recordings[:0])]

    def gpu_bytes(self, params: Params) -> float:
        """What a trial is expected to need of a GPU."""
        return training_bytes(self.spec(params), params[BATCH_SIZE], len(self.partitions[0].folds), self.dataset)

    def limited(self, folds: list[Fold], params: Params) -> list[Fold]:
        size = params.get(TRAIN_SIZE)
        return [fold.limited_to(size, self.dataset.labels, self.data_settings.seed) for fold in folds]

    def sizes(self, params: Params) -> Metrics:
        """Without allocating the weights, which may not fit. Raises IncompatibleError for what cannot work here."""
        try:
            with torch.device("meta"):
                model = Model(self.spec(params))
                self._check_memory(model, params)
                costs = sizes(model)
            if self.goal.needs(MACS) and not self.goal.broken_limit(costs):
                costs[MACS] = _counted(macs, model.spec.model_dump_json())
            return costs
        except InputError:
            raise
        except Exception:
            # A constructor may need real values. If it is simply broken, its trial fails with the cause.
            return {}

    def count(self, counter: Callable[[Model], int], params: Params) -> int:
        """`macs` or `activations`, for one window."""
        try:
            return _counted(counter, self.spec(params).model_dump_json())
        except Exception:  # its trial fails with the cause
            return 0

    def work(self, params: Params) -> float:
        """In proportion to a trial's time, roughly."""
        return self.count(macs, params) * all_passes(params) * (params.get(TRAIN_SIZE) or len(self.dataset))

    def _check_memory(self, model: Model, params: Params) -> None:
        dataset, settings = self.dataset, self.data_settings
        # Folds end in a refit on more than any of them trains on.
        trained = self.partitions[0].non_test if settings.folds else self.partitions[0].folds[0].train
        counts = dataset.window_counts if settings.test_folds else dataset.window_counts[trained]
        windows = round(counts.mean() * (params.get(TRAIN_SIZE) or len(counts)))
        workload = Workload(
            windows, params[BATCH_SIZE], min(windows_at_once(dataset.window), len(dataset.window_owners))
        )
        for purpose, needed in model.classifier.memory(workload).items():
            if needed > self.memory:
                raise IncompatibleError(
                    f"A trial has {self.memory / 1e9:,.1f} GB of memory, and needs about {needed / 1e9:,.1f} GB for "
                    f"{purpose}."
                )


@lru_cache(maxsize=1024)
def _counted(counter: Callable[[Model], int], spec: str) -> int:
    with torch.random.fork_rng(devices=[]):
        return counter(Model(ModelSpec.model_validate_json(spec)))


def _positive(definition: Definition, dataset: Dataset, partitions: list[Partition]) -> int | None:
    if (name := definition.file.data.positive) is None:
        return None
    key, known = ("data", "positive"), list(map(folded, dataset.classes))
    if folded(str(name)) not in known:
        raise definition.document.error(key, f"there is no class {name!r}. {suggest(name, dataset.classes)}")
    positive = known.index(folded(str(name)))
    if any(len(np.unique(dataset.labels[each.validation] == positive)) < 2 for each in partitions):
        raise definition.document.error(
            key, "a threshold needs validation recordings with and without this class. Add some, or set data.folds."
        )
    return positive


def _require_means(definition: Definition, judge: Judge, dataset: Dataset) -> None:
    """A setting that this data gives nothing to measure with must not pass for one that was obeyed."""
    asked = [(("search", "objectives"), name) for name in judge.objectives]
    asked += [(("decision", name), name) for name in sorted(judge.settings.model_fields_set)]
    for key, name in asked:
        if name in (*RANKING_MERITS, "sensitivity") and judge.positive is None:
            raise definition.document.error(key, f"{name} needs a class to screen for. Name it in data.positive.")
        if name in ("misses", "false_alarms_per_hour") and not has_negatives(dataset):
            raise definition.document.error(key, f"{name} needs other sounds. Name their folder in data.negatives.")
        if name == "wrong_answers" and judge.positive is not None:
            raise definition.document.error(key, "with data.positive, the sensitivity sets the threshold. Remove one.")
