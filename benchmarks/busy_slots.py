"""How busy one driver keeps 64 slots, with trials that sleep for 30 seconds in ten epochs.

The coordinator, Tune, the record and MLflow are the real ones. A worker sends the files of a real TC-ResNet, and loads
no torch, so that 64 fit on one machine. The environment may name S3 (give the workspace), PostgreSQL and MLflow.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import write_noise_clips
from ray import tune

import wavesweep
from wavesweep.cluster.embedded import embedded_ray
from wavesweep.cluster.machine import Machine
from wavesweep.study import tune_runner
from wavesweep.study.job import Job, Progress
from wavesweep.study.preflight import preflight
from wavesweep.study.trainable import Parcel
from wavesweep.study.worker import Worker

SLOTS, ROUNDS, EPOCHS, TRIAL_SECONDS = 64, 5, 10, 30


def real_steps(study: dict, out: Path) -> list[Progress]:
    from wavesweep.core.workspace import open_workspace
    from wavesweep.evaluation.trial import Trial
    from wavesweep.study.definition import define
    from wavesweep.study.locate import open_document
    from wavesweep.study.problem import with_defaults

    checked = preflight(define(open_document(study, None, None)), open_workspace(out))
    worker = Worker(checked.problem, checked.allotment.share)
    params = with_defaults(checked.definition.space.candidates[0].fixed)
    worker.begin(Job("trials/0", Trial(id=0, params=params, seed=0)))
    steps = [worker.step() for _ in range(EPOCHS)]
    return [Progress(each.first_epoch, each.rows, each.fields, each.files or steps[0].files) for each in steps]


def sleeper(diary: Path) -> type[tune.Trainable]:
    class Sleeper(tune.Trainable):
        def setup(self, config: dict, steps: list[Progress]) -> None:
            self.steps = steps
            self.reset_config(config)

        def reset_config(self, new_config: dict) -> bool:
            self.left = list(self.steps)
            return True

        def step(self) -> dict:
            start = time.time()
            time.sleep(TRIAL_SECONDS / EPOCHS)
            with diary.open("a") as file:
                print(start, time.time(), file=file)
            return {"progress": Parcel(self.left.pop(0))}

    return Sleeper


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_noise_clips(folder / "clips", 40, 16_000)
        study = {
            "name": "slots",
            "data": {"source": str(folder / "clips")},
            "encoder": {"kind": "logmel"},
            "classifier": {"kind": "tc_resnet"},
            "training": {"epochs": EPOCHS, "learning_rate": {"log": [1e-3, 1e-2]}},
            "search": {"trials": SLOTS * ROUNDS},
            "confirm": {"finalists": 0},
        }
        steps, with_parameters = real_steps(study, folder), tune.with_parameters
        tune_runner.tune.with_parameters = lambda *_, **__: with_parameters(sleeper(folder / "diary"), steps=steps)
        with embedded_ray(Machine(SLOTS, 0)):
            wavesweep.run_study(study, out=sys.argv[1] if sys.argv[1:] else folder / "runs", fresh=True)
        starts, ends = np.loadtxt(folder / "diary").T

    # From when every worker has started until the last trial does: before and after, there is no work for all slots.
    order = np.sort(starts)
    at_once = np.searchsorted(order, order, "right") - np.searchsorted(np.sort(ends), order, "right")
    first, last = order[np.argmax(at_once == at_once.max())], order[-1] - TRIAL_SECONDS
    busy = (ends.clip(first, last) - starts.clip(first, last)).sum() / (last - first) / SLOTS
    print(f"{at_once.max()} at once after {first - order[0]:.0f} s; then {busy:.1%} busy for {last - first:.0f} s.")
    print(f"From the first step to the last: {(ends - starts).sum() / (ends.max() - order[0]) / SLOTS:.1%} busy.")
