"""wavesweep beside the plain scripts, taking turns on the same cores: `compare.py fixed|search DATA_FOLDER [SEEDS]`.

Each time is for the whole command. All read audio that was decoded beforehand.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch
from ruamel.yaml import YAML

from wavesweep.core.prepare import Prepare
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.splits import make_partitions

HERE = Path(__file__).parent
WORK = YAML(typ="safe", pure=True).load(HERE / "work.yaml")


def decode(source: Path, file: Path) -> dict[str, Any]:
    """Saves the windows for the plain scripts, and gives the model's shape."""
    settings = DataSettings(source=str(source))
    dataset = load_dataset(settings)
    (fold,) = make_partitions(dataset, settings)[0].folds
    arrays = {
        "validation_labels": dataset.labels[fold.validation],
        "validation_windows": dataset.window_counts[fold.validation],
    }
    for side in ("train", "validation"):
        windows = torch.from_numpy(dataset.read_windows(dataset.windows_of(getattr(fold, side))))
        arrays[side] = torch.cat([Prepare(centre=True, normalise=True)(each) for each in windows.split(64)]).numpy()
    np.savez(file, train_labels=dataset.training_windows(fold.train)[1], **arrays)
    return {"classes": dataset.classes, "sample_rate": dataset.sample_rate, "samples": dataset.window}


def study_file(job: dict[str, Any], source: Path) -> dict[str, Any]:
    search = {"seed": job["seed"], "objectives": [job["score"]]}
    if fixed := job.get("configurations"):
        named = {
            f"c{number}": {half: each[half] for half in ("encoder", "classifier")}
            | {"training": {"learning_rate": each["learning_rate"]}}
            for number, each in enumerate(fixed)
        }
        candidates, search = {"grid": named}, search | {"trials": len(fixed), "early_stopping": False}
    else:
        tuned = {"training": {"learning_rate": {"log": job["learning_rate"]}}}
        named = {
            name: each | tuned | {"classifier": each["classifier"] | {"width": {"choice": job["width"]}}}
            for name, each in job["candidates"].items()
        }
        candidates, search = {"choice": named}, search | {"trials": 1000}
    shared = {"data": {"source": str(source)}, "training": job["training"] | {"epochs": job["epochs"]}}
    return {
        "name": "ours",
        "candidates": candidates,
        "search": search,
        "confirm": {"finalists": 0, "test": False},
    } | shared


def run(system: str, job: dict[str, Any], source: Path, folder: Path) -> tuple[float, float]:
    """Seconds until it ends or reaches the threshold, and the mean of its trials' best scores.

    A plain script reaches it at any epoch, and wavesweep only once that trial has ended.
    """
    out = Path(tempfile.mkdtemp(dir=folder))
    (out / "job.json").write_text(json.dumps(study_file(job, source) if system == "wavesweep" else job))
    ours = ["-m", "platform.study", out / "job.json", "--out", out]
    arguments = ours if system == "wavesweep" else [HERE / f"{system}.py", out / "job.json", folder / "data.npz", out]
    best: dict[str, float] = {}
    start, limit = time.perf_counter(), job.get("give_up_after_seconds", np.inf)
    with (
        (out / "log").open("w") as log,
        psutil.Popen([sys.executable, *arguments], cwd=HERE, stdout=log, stderr=subprocess.STDOUT) as process,
    ):
        while True:
            has_ended = process.poll() is not None
            for trial, score in re.findall(r"Trial (\d+): ([\d.]+)%", (out / "log").read_text()):
                best[trial] = max(best.get(trial, 0), float(score) / 100)
            seconds = time.perf_counter() - start
            if has_ended or seconds > limit or max(best.values(), default=0) >= job.get("threshold", np.inf):
                break
            time.sleep(0.1)
        if has_ended and (process.returncode or len(best) != len(job.get("configurations", []))):
            sys.exit((out / "log").read_text()[-3000:])
        for member in [] if has_ended else [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                member.kill()
    return seconds, statistics.fmean(best.values() or [0])


def compare(title: str, job: dict[str, Any], source: Path, systems: list[str], seeds: list[int]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        job = job | {"training": WORK["training"], "shape": decode(source, Path(temporary, "data.npz"))}
        times: dict[str, list[float]] = {system: [] for system in systems}
        for seed in seeds:
            for system in np.roll(systems, seed).tolist():
                seconds, score = run(system, job | {"seed": seed}, source, Path(temporary))
                times[system].append(seconds)
                gave_up = " (gave up)" * (seconds > job.get("give_up_after_seconds", np.inf))
                scored = f", mean score {score:.1%}" * ("configurations" in job)
                print(f"{title}, seed {seed}, {system}: {seconds:.1f} s{gave_up}{scored}", flush=True)
    for system in systems[1:]:
        ratios = np.divide(times[system], times[systems[0]])
        total = sum(times[system]) / sum(times[systems[0]])
        print(f"{title}: {total:.2f}x {system}; by seed, {ratios.min():.2f} to {ratios.max():.2f}", flush=True)


if __name__ == "__main__":
    work, data, seeds = sys.argv[1], Path(sys.argv[2]).resolve(), list(map(int, sys.argv[3:])) or [0, 1, 2]
    if work == "fixed":
        systems = ["wavesweep", "plain_tune", "plain_optuna"]
        compare("16 configurations", WORK[work] | {"score": "accuracy"}, data / WORK[work]["data"], systems, seeds)
    else:
        for name, goal in WORK["search"]["data"].items():
            compare(name, WORK["search"] | goal, data / name, ["wavesweep", "plain_tune"], seeds)
