"""A Worker as Ray Tune runs it. It is apart from the runner so that a worker imports neither Optuna nor MLflow."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import ray
from ray import tune

from wavesweep.core.collecting import collect_less_often


@dataclass(repr=False)
class Parcel:
    """Tune would flatten, print and copy a dictionary, and passes this along untouched."""

    content: Any

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def empty(self) -> Any:
        """Tune keeps every configuration and last result to the end, and these may hold weights."""
        content, self.content = self.content, None
        return content


class TrainingWorker(tune.Trainable):
    def setup(self, config: dict, problem: Any = None, share: Any = None) -> None:
        collect_less_often()
        if share.workers > 1:
            self.worker = import_module("wavesweep.study.team").Team(problem.content, share)
        else:
            self.worker = import_module("wavesweep.study.worker").Worker(ray.get(problem.content), share)
        self.reset_config(config)

    def reset_config(self, new_config: dict) -> bool:
        self.worker.begin(new_config["job"].empty())
        return True

    def step(self) -> dict:
        return {"progress": Parcel(self.worker.step())}
