"""Ray Tune, Optuna and MLflow, wired by hand from their own guides: `plain_tune.py JOB.json DATA.npz OUT`."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import torch
from plain_training import epochs, suggest
from ray import tune
from ray.air.integrations.mlflow import MLflowLoggerCallback
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import ConcurrencyLimiter
from ray.tune.search.optuna import OptunaSearch

from wavesweep.cluster import embedded
from wavesweep.cluster.machine import Machine


def train(config: dict[str, Any], job: dict[str, Any], data: dict[str, np.ndarray]) -> None:
    for score, model in epochs(config, job, data):
        with tempfile.TemporaryDirectory() as folder:
            torch.save(model.state_dict(), Path(folder, "model.pt"))
            tune.report({"score": score}, checkpoint=tune.Checkpoint.from_directory(folder))


class Announce(tune.Callback):
    def on_trial_result(self, iteration: int, trials: list[Any], trial: Any, result: dict, **info: object) -> None:
        print(f"Trial {trial.config.get('number', 0)}: {result['score']:.1%}", flush=True)


if __name__ == "__main__":
    job, data, out = json.loads(Path(sys.argv[1]).read_text()), dict(np.load(sys.argv[2])), Path(sys.argv[3])
    fixed, machine = [{"number": number} for number in range(len(job.get("configurations", [])))], Machine.here()
    sampler = optuna.samplers.TPESampler(seed=job["seed"])
    search = OptunaSearch(partial(suggest, job=job), "score", "max", points_to_evaluate=fixed, sampler=sampler)
    for name in embedded.KEEP_FREED_MEMORY:  # Ray is started as safely as ours, and with none of our tuning
        del embedded.SWITCHES[name]
    embedded.OBJECT_STORE_BYTES = 4 * 2**30
    with embedded.embedded_ray(machine):
        tune.Tuner(
            tune.with_parameters(train, job=job, data=data),
            tune_config=tune.TuneConfig(
                metric="score",
                mode="max",
                search_alg=ConcurrencyLimiter(search, machine.cpus),
                scheduler=None if fixed else ASHAScheduler(max_t=job["epochs"], grace_period=job["epochs"] // 4),
                num_samples=len(fixed) or -1,
                reuse_actors=True,
            ),
            run_config=tune.RunConfig(
                storage_path=str(out),
                verbose=0,
                callbacks=[MLflowLoggerCallback(f"sqlite:///{out}/mlflow.db", experiment_name="plain"), Announce()],
                checkpoint_config=tune.CheckpointConfig(1, "score"),
            ),
        ).fit()
