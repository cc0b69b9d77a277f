"""What the benchmarks share: generated clips, and the real command with its memory sampled."""

import json
import subprocess
import sys
import time
import wave
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

NEAR_EMPTY = {
    "plugins": [str(Path(__file__).with_name("near_empty.py"))],
    "encoder": {"kind": "first_samples"},
    "classifier": {"kind": "one_layer"},
}


def write_noise_clips(folder: Path, count: int, samples: int, rate: int = 16_000, seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    for number in range(count):
        path = folder / f"class{number % 2}" / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(random.bytes(2 * samples))


def write_study(folder: Path, study: dict[str, Any]) -> Path:
    (folder / "study.yaml").write_text(json.dumps(study))
    return folder / "study.yaml"


def watch_study(study: Path | str, out: Path, *options: str) -> Iterator[psutil.Process]:
    """Runs the command, and yields its process every second. Progress goes to `out`/log."""
    out.mkdir(exist_ok=True)
    with (out / "log").open("w") as log:
        arguments = [sys.executable, "-m", "platform.study", str(study), "--out", str(out), *options]
        driver = psutil.Popen(arguments, stdout=log, stderr=subprocess.STDOUT)
        while driver.poll() is None:
            yield driver
            time.sleep(1)
    if driver.returncode:
        raise SystemExit((out / "log").read_text()[-2000:])


def proportional_bytes(driver: psutil.Process) -> int:
    """Of the driver and all that it started. A page that several share is counted once."""
    total = 0
    with suppress(psutil.Error):
        for process in [driver, *driver.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


@contextmanager
def answering(command: list[object], url: str, body: bytes) -> Iterator[psutil.Process]:
    """Run a server, from its first answer on."""

    def answers() -> bool:
        with suppress(httpx.TransportError):
            return httpx.post(url, content=body, trust_env=False, timeout=60).is_success
        return False

    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as server:
        try:
            while not answers():
                assert server.poll() is None, f"{command} ended"
                time.sleep(0.5)
            yield psutil.Process(server.pid)
        finally:
            server.terminate()
