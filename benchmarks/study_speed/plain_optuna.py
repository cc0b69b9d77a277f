"""Optuna alone, in a process for each core, with no Ray and no tracking: `plain_optuna.py JOB.json DATA.npz OUT`."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

import numpy as np
import optuna
import torch
from plain_training import epochs, suggest

job, data, out = json.loads(Path(sys.argv[1]).read_text()), dict(np.load(sys.argv[2])), Path(sys.argv[3])
storage = f"sqlite:///{out}/optuna.db"


def objective(trial: optuna.Trial) -> float:
    suggest(trial, job)
    best = 0.0
    for score, model in epochs(trial.params, job, data):
        print(f"Trial {trial.params['number']}: {score:.1%}", flush=True)
        if score > best:
            best = score
            torch.save(model.state_dict(), out / f"{trial.number}.pt")
    return best


def work() -> None:
    study = optuna.load_study(study_name="plain", storage=storage)
    while study.get_trials(states=[optuna.trial.TrialState.WAITING]):
        study.optimize(objective, n_trials=1)


study = optuna.create_study(study_name="plain", storage=storage, direction="maximize")
for number in range(len(job["configurations"])):
    study.enqueue_trial({"number": number})
workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(os.process_cpu_count() or 1)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
