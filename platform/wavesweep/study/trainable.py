"""A Worker as Ray Tune runs it. It is apart from the runner so that a worker imports neither Optuna nor MLflow."""

from dataclasses import dataclass
from typing import Any

from ray import tune

from wavesweep.study.job import Worker


@dataclass(frozen=True, repr=False)
class Parcel:
    """Tune would flatten and print a dictionary, and passes this along untouched."""

    content: Any


class TrainingWorker(tune.Trainable):
    def setup(self, config: dict, arguments: Any = ()) -> None:
        self.worker = Worker(*arguments)
        self.reset_config(config)

    def reset_config(self, new_config: dict) -> bool:
        self.worker.begin(new_config["job"].content)
        return True

    def step(self) -> dict:
        return {"progress": Parcel(self.worker.step())}
