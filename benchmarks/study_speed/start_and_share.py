"""Seconds to the first training step, and the cores' share in steps: `start_and_share.py start|share SOURCE`."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import wavesweep

STARTS = 5
STOPWATCH = """
import time, wavesweep
from wavesweep.classifiers.tc_resnet import TcResNet

@wavesweep.register_classifier("watched")
class Watched(TcResNet):
    def loss(self, code, targets):
        print(time.time(), file=open({file!r}, "a"))
        return super().loss(code, targets)
"""


def run(folder: Path, study: dict) -> float:
    (folder / "study.yaml").write_text(json.dumps({"name": "timed"} | study))
    start = time.time()
    arguments = [sys.executable, "-m", "platform.study", folder / "study.yaml", "--out", folder / "runs"]
    subprocess.run(arguments, check=True, capture_output=True)
    return start


def first_step(source: str, encoder: str) -> float:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "watched.py").write_text(STOPWATCH.format(file=str(folder / "steps")))
        model = {"plugins": ["watched.py"], "encoder": {"kind": encoder}, "classifier": {"kind": "watched"}}
        search = {"training": {"epochs": 1, "shift": {"uniform": [0.1, 0.2]}}, "search": {"trials": 2}}
        start = run(folder, {"data": {"source": source}, "confirm": {"finalists": 0, "test": False}} | model | search)
        return min(map(float, (folder / "steps").read_text().split())) - start


def share(source: str) -> None:
    candidates = {
        "logmel": {"encoder": {"kind": "logmel"}, "classifier": {"kind": "tc_resnet"}},
        "curve": {"encoder": {"kind": "curve", "order": 4}, "classifier": {"kind": "res8", "width": 0.72}},
    }
    study = {"data": {"source": source}, "candidates": {"choice": candidates}, "search": {"minutes": 5}}
    study |= {"training": {"epochs": 6, "learning_rate": {"log": [1e-3, 2e-2]}}, "confirm": {"test": False, "seeds": 2}}
    with tempfile.TemporaryDirectory() as temporary:
        start = run(Path(temporary), study)
        seconds, summary = time.time() - start, wavesweep.load_summary("timed", Path(temporary, "runs"))
    work, cores = summary.work, wavesweep.check_study({"name": "timed"} | study).workers
    print(f"{seconds:.0f} s on {cores} cores: {work.seconds / seconds / cores:.1%} in training and validation steps")
    print(f"{work.epochs * summary.data.train / seconds:,.0f} training clips a second")


if __name__ == "__main__":
    source = str(Path(sys.argv[2]).resolve())
    wavesweep.fetch_data("sfc_curves", source)
    if sys.argv[1] == "share":
        share(source)
    else:
        for encoder in ("curve", "logmel"):
            times = [first_step(source, encoder) for _ in range(int(sys.argv[3]) if sys.argv[3:] else STARTS)]
            print(f"{encoder}: {statistics.median(times):.1f} s ({min(times):.1f} to {max(times):.1f})", flush=True)
