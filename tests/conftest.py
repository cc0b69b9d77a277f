import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from hypothesis import settings

from helpers import PITCHES, save_study, write_tones

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests load ONNX Runtime themselves
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["WAVESWEEP_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture(scope="session")
def tones(tmp_path_factory):
    return write_tones(tmp_path_factory.mktemp("tones"))


@pytest.fixture(scope="session")
def hard_tones(tmp_path_factory):
    """Noisy enough that seeds and settings change the score."""
    return write_tones(tmp_path_factory.mktemp("hard_tones"), speakers=24, noise=1.2)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A workspace in which the real command has run a curve study on Ray, with labels that look like code."""
    own = tmp_path_factory.getbasetemp()
    # One for all of pytest's workers.
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "finished"
    with FileLock(f"{folder}.lock"):
        if not (folder / "stderr").exists():
            run_curve_study(folder)
    return folder


def run_curve_study(folder):
    write_tones(folder / "data", dict(zip(["<b>", "=1+1", "$x$ é"], PITCHES.values(), strict=True)))
    study = {
        "name": "curves",
        "data": {"source": "data", "pattern": "{speaker}_{take}"},
        "encoder": {"kind": "curve", "curve": {"grid": ["z", "hilbert"]}, "order": 3},
        "classifier": {"kind": "res8", "width": {"uniform": [0.2, 0.5]}},
        "training": {"epochs": 8, "batch_size": 8, "learning_rate": {"log": [0.003, 0.02]}},
        "search": {"trials": 7, "objectives": ["accuracy", "parameters"]},
        "confirm": {"finalists": 2, "seeds": 2, "cells": True},
    }
    arguments = [sys.executable, "-m", "platform.study", save_study(folder, study), "--out", folder / "runs"]
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    (folder / "stdout").write_text(result.stdout)
    (folder / "stderr").write_text(result.stderr)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        flags += ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        yield playwright.chromium.launch(executable_path=path, args=flags)
