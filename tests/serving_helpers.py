"""Run the real service, and make models for it to switch between."""

import os
import signal
from contextlib import contextmanager, suppress

import httpx
import psutil

import wavesweep
from helpers import background, free_port, run_inline, tiny_study, wait_for


def is_healthy(client):
    with suppress(httpx.TransportError):
        return client.get("/healthz").status_code == 200


@contextmanager
def service(runs, *options, env=None):
    port = free_port()
    with (
        background(runs.parent, "serve", "--out", runs, "--port", port, *options, env=env) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=90, trust_env=False) as client,
    ):
        process.wait_for(lambda: is_healthy(client), "the service")
        client.process, client.url = process, f"http://127.0.0.1:{port}"
        yield client
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0, process.log.read_text()
        wait_for(lambda: not process.family(), "its processes to end", 5)
        assert "Traceback" not in process.log.read_text()


def replicas(client):
    """Each replica's process, and its deployment's name."""
    found = {}
    for process in client.process.family():
        with suppress(psutil.Error):  # it may be ending
            if "ServeReplica" in (title := "".join(process.cmdline()[:1])):
                found[process] = title.rpartition(":")[2].partition(".")[0].strip()
    return found


def two_encoders(tones, runs):
    """A study whose two trials have different encoders. Trial 0 is promoted."""
    encoder = {"kind": "logmel", "bands": {"grid": [8, 12]}}
    run_inline(tiny_study(tones, encoder=encoder, classifier={"kind": "mlp", "hidden": 16}, search={"trials": 2}), runs)
    assert wavesweep.promote("tiny", runs, trial=0) == 1
    return runs


def served_version(client, name="tiny"):
    return next(each["version"] for each in client.get("/v1/models").json()["models"] if each["name"] == name)
