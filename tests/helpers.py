"""Small data sets and studies, and ways to run and watch the real command."""

import csv
import json
import os
import secrets
import socket
import subprocess
import sys
import time
import uuid
import wave
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from wavesweep.core.workspace import open_workspace
from wavesweep.study import run
from wavesweep.study.definition import define
from wavesweep.study.locate import open_document
from wavesweep.tracking.client import connect

ROOT = Path(__file__).parents[1]
COMPONENTS = ROOT / "tests" / "components.py"
WAVESWEEP = str(Path(sys.executable).with_name("wavesweep"))
RATE = 4000
PITCHES = {"low": 300, "mid": 800, "high": 1500}


def real_data(name):
    folder = Path(os.environ.get("WAVESWEEP_TEST_DATA", ROOT.parent / "shared" / "data"), name)
    if not folder.exists():
        pytest.skip(f"{name} is absent; WAVESWEEP_TEST_DATA names the folder of real data sets")
    return folder


def write_wav(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.atleast_2d(samples)
    with wave.open(str(path), "wb") as file:
        file.setparams((len(samples), 2, rate, 0, "NONE", ""))
        file.writeframes((samples.T.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return path


def tone(hertz, random, seconds=0.1, noise=0.1, rate=RATE):
    time_ = np.arange(int(seconds * rate)) / rate
    return 0.3 * np.sin(2 * np.pi * hertz * random.uniform(0.95, 1.05) * time_) + random.normal(0, noise, len(time_))


def write_tones(folder, pitches=PITCHES, speakers=12, takes=2, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    for label, hertz in pitches.items():
        for speaker in range(speakers):
            for take in range(takes):
                write_wav(folder / label / f"s{speaker:02}_{take}.wav", tone(hertz, random, noise=noise))
    return folder


def write_posts(file, count=120):
    """Each has one word that tells its label, among others that do not."""
    random = np.random.default_rng(0)
    telling = {"glad": ["lovely", "great", ":)"], "sad": ["awful", "lonely", "désolé"]}
    others = ["a", "day", "so", "it's", "rain,", "@ann", "the", "bus", "now", "we"]
    with file.open("w", newline="", encoding="utf-8") as out:
        rows = [("text", "label")]
        for label in list(telling) * (count // 2):
            words = [*random.choice(others, random.integers(2, 8)), random.choice(telling[label])]
            rows.append((" ".join(random.permutation(words)), label))
        csv.writer(out).writerows(rows)
    return file


def tiny_study(source, **sections):
    """Sections are merged into those of a study that trains in milliseconds."""
    study = {
        "name": "tiny",
        "plugins": [str(COMPONENTS)],
        "data": {"source": str(source), "pattern": "{speaker}_{take}"},
        "encoder": {"kind": "bands"},
        "classifier": {"kind": "tiny"},
        "training": {"epochs": 4, "batch_size": 8, "learning_rate": {"log": [0.01, 0.05]}},
        "search": {"trials": 3},
        "confirm": {"finalists": 0},
    }
    return study | {
        key: study.get(key, {}) | value if isinstance(value, dict) else value for key, value in sections.items()
    }


def save_study(folder, study):
    path = folder / f"{study['name']}.yaml"
    path.write_text(json.dumps(study))
    return path


def run_inline(study, out, fresh=False):
    """The whole of a study, MLflow included, with its jobs run in this process instead of by Ray."""
    return run.run_study(define(open_document(study, None, None)), open_workspace(out), fresh, inline=True)


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def mlflow_runs(out, name="tiny"):
    client = connect(open_workspace(out))
    return client.search_runs([client.get_experiment_by_name(name).experiment_id])


def assert_one_finished_run_per_trial(out, trials, name="tiny"):
    runs = mlflow_runs(out, name)
    tagged = sorted(int(each.data.tags["wavesweep.trial"]) for each in runs if "wavesweep.trial" in each.data.tags)
    assert tagged == list(range(trials))
    assert len(runs) == trials + 1
    assert {each.info.status for each in runs} <= {"FINISHED", "FAILED"}


def command(*arguments, **options):
    return subprocess.run([WAVESWEEP, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)


def wait_for(condition, what, seconds=400):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def free_port():
    """Below the range from which the kernel, or Ray, could give it to another before it is used."""
    while True:
        port = 22_000 + secrets.randbelow(9000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Background(subprocess.Popen):
    """A command whose descendants can be found by a mark in their environment, even once it is dead."""

    def __init__(self, arguments, log, env=None):
        self.mark, self.log = uuid.uuid4().hex, log
        environment = os.environ | (env or {}) | {"WAVESWEEP_TEST_MARK": self.mark, "SPT_NOENV": "1"}
        with log.open("w") as output:
            super().__init__(
                [WAVESWEEP, *map(str, arguments)], stdout=output, stderr=output, env=environment, start_new_session=True
            )

    def family(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("WAVESWEEP_TEST_MARK") == self.mark:
                    found.append(process)
        return found

    def wait_for(self, condition, what):
        def check():
            assert self.poll() is None, self.log.read_text()
            return condition()

        return wait_for(check, what)


@contextmanager
def background(folder, *arguments, env=None):
    process = Background(arguments, folder / f"{uuid.uuid4().hex}.log", env)
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        for member in process.family():
            with suppress(psutil.Error):
                member.kill()
