"""Time per trial and the driver's memory over 1,000 near-empty trials."""

import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from harness import NEAR_EMPTY, watch_study, write_noise_clips, write_study

import wavesweep

TRIALS, BLOCK = 1000, 200

with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    write_noise_clips(folder / "clips", 40, 160)
    training = {"epochs": 1, "learning_rate": {"log": [1e-4, 1e-1]}, "shift": {"uniform": [0, 0.2]}}
    settings = {"data": {"source": "clips"}, "training": training, "search": {"trials": TRIALS}}
    study = write_study(folder, {"name": "many", "confirm": {"finalists": 0}} | NEAR_EMPTY | settings)
    memory = {}
    for driver in watch_study(study, folder / "runs"):
        with suppress(psutil.Error):
            memory[(folder / "runs/log").read_text().count("\nTrial ")] = driver.memory_info().rss
    summary = wavesweep.load_summary("many", folder / "runs")

ended = sorted(trial.ended_at or 0 for trial in summary.trials)
print("trials      ms a trial  driver MB")
for first in range(0, TRIALS, BLOCK):
    last = first + BLOCK - 1
    resident = memory[max(done for done in memory if done <= last)]
    print(
        f"{first + 1:4}-{last + 1:<6} {1000 * (ended[last] - ended[first]) / (BLOCK - 1):10.0f} {resident / 1e6:10.0f}"
    )
print(f"The whole study took {summary.seconds:.0f} s.")
