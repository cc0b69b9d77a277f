"""A running service through promotions, faults and load, and the ways to start one."""

import json
import os
import subprocess
import sys
import sysconfig
import threading
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from playwright.sync_api import expect
from ruamel.yaml import YAML

import wavesweep
from helpers import ROOT, command, free_port, wait_for
from serving_helpers import is_healthy, replicas, served_version, service, two_encoders
from wavesweep.cluster.embedded import embedded_ray
from wavesweep.cluster.machine import Machine

pytestmark = pytest.mark.long


@pytest.fixture
def runs(tones, tmp_path):
    return two_encoders(tones, tmp_path / "runs")


@contextmanager
def load(http, runs, tones, threads=3):
    """Every answer must be that of the version which it names. Yields the versions, as they are seen."""
    file, stop, versions, wrong = tones / "mid/s00_0.wav", threading.Event(), [], []
    expected = {n + 1: wavesweep.load_model(runs / f"tiny/trials/{n}").predict(file).scores for n in range(2)}

    def ask():
        while not stop.wait(0.005):
            try:
                answer = http.post("/v1/models/tiny/predict", content=file.read_bytes()).json()
                assert answer["scores"] == pytest.approx(expected[answer["version"]], abs=1e-4)
                versions.append(answer["version"])
            except (AssertionError, KeyError, httpx.HTTPError) as error:
                wrong.append((error, locals().get("answer")))

    workers = [threading.Thread(target=ask) for _ in range(threads)]
    for worker in workers:
        worker.start()
    try:
        yield versions
    finally:
        stop.set()
        for worker in workers:
            worker.join()
    assert not wrong


def light_python(folder):
    """An environment that holds what serving/requirements.txt brings, and nothing else."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    wanted = [line for line in (ROOT / "serving/requirements.txt").read_text().splitlines() if line[0] != "#"]
    for name in wanted:
        needs = map(Requirement, distribution(name).requires or [])
        wanted += [each.name for each in needs if not each.marker or each.marker.evaluate({"extra": ""})]
        for top in {file.parts[0] for file in distribution(name).files} - {"..", *os.listdir(packages)}:  # noqa: PTH208
            (packages / top).symlink_to(Path(sysconfig.get_path("purelib"), top))
    (packages / "wavesweep.pth").write_text(str(ROOT / "platform"))
    assert not list(packages.glob("torch*")) + list(packages.glob("ray*"))
    return folder / "bin/python"


@pytest.mark.parametrize("mode", [[], ["--fused"]], ids=["split", "fused"])
def test_promotion_and_rollback_fail_no_request_and_a_stale_device_catches_up(mode, runs, tones, tmp_path):
    file, python = tones / "mid/s00_0.wav", light_python(tmp_path / "device")
    with service(runs, *mode) as http:
        (tmp_path / "old.onnx").write_bytes(http.get("/v1/models/tiny/encoder").content)
        old_code = http.post("/v1/models/tiny/encode", content=file.read_bytes()).content
        with load(http, runs, tones) as versions:
            wavesweep.promote("tiny", runs, trial=1, force=True)
            http.process.wait_for(lambda: 2 in versions, "version 2")
            stale = http.post("/v1/models/tiny/classify", content=old_code)
            client = [python, ROOT / "serving/client.py", http.url, "tiny", file, "--encoder", tmp_path / "old.onnx"]
            device = subprocess.run(client, capture_output=True, text=True, timeout=120)
            served = http.post("/v1/models/tiny/predict", content=file.read_bytes()).json()
            wavesweep.rollback("tiny", runs)
            http.process.wait_for(lambda: versions[-5:] == [1] * 5, "version 1 again")
            wait_for(lambda: len(replicas(http)) == (0 if mode else 2), "the old replicas to end")

    assert (stale.status_code, stale.headers["location"]) == (409, "/v1/models/tiny/encoder")
    assert device.returncode == 0, device.stderr
    assert json.loads(device.stdout) == served | {
        "file": str(file),
        "scores": pytest.approx(served["scores"], abs=1e-4),
    }


def test_a_killed_replica_is_replaced_and_a_version_that_cannot_load_is_not_served(runs, tones):
    with service(runs) as http, load(http, runs, tones) as versions:
        for process in replicas(http):
            process.kill()
            wait_for(lambda count=len(versions): len(versions) > count + 50, "answers")  # noqa: B008
        (runs / "tiny/trials/1/classifier.safetensors").write_bytes(b"damaged")
        wavesweep.promote("tiny", runs, trial=1, force=True)
        http.process.wait_for(lambda: "wavesweep_unloadable 1.0" in http.get("/metrics").text, "the failure")

        assert "a damaged bundle" in http.process.log.read_text()
        assert served_version(http) == 1


def test_halves_scale_separately(runs, tones):
    with service(runs, "--set", "encoder.replicas=[1, 2]", "--set", "classifier.replicas=3") as http:
        assert sorted(replicas(http).values()) == ["tiny-classifier"] * 3 + ["tiny-encoder"]
        files = [("file", (tones / "mid/s00_0.wav").read_bytes())] * 64
        stop = threading.Event()

        def flood():
            while not stop.is_set():
                http.post("/v1/models/tiny/predict_many", files=files)

        for _ in range(3):
            threading.Thread(target=flood).start()
        try:
            wait_for(lambda: list(replicas(http).values()).count("tiny-encoder") == 2, "a second encoder")
        finally:
            stop.set()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "encoder.replica=2"], "Did you mean 'replicas'"),
        (["--set", "encoder.replicas=[3, 1]"], "[least, most]"),
        (["--set", "encoder.cpus=4000"], "reserve 4000 CPU"),
    ],
)
def test_scaling_that_cannot_work_is_refused(options, message, runs):
    result = command("serve", "--out", runs, "--port", free_port(), *options)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


def test_with_a_token_only_its_holder_is_answered_and_schemathesis_finds_no_5xx(runs, browser, tmp_path):
    with service(runs, "--host", "0.0.0.0", env={"WAVESWEEP_TOKEN": "secret"}) as http:
        headers = [{}, {"authorization": "Bearer wrong"}, {"authorization": "Bearer secret"}]
        for path in ("/v1/models", "/metrics", "/v1/models/tiny/encoder"):
            assert [http.get(path, headers=each).status_code for each in headers] == [401, 401, 200]

        page = browser.new_page()
        page.goto(http.url)
        page.fill("#token", "secret")
        page.press("#token", "Enter")
        expect(page.locator("#about")).to_contain_text("logmel and mlp")

        for config in ("", '[parameters]\nname = "tiny"\n'):
            (tmp_path / "schemathesis.toml").write_text(config)
            checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
            arguments = ["run", f"{http.url}/openapi.json", "-c", checks, "-H", "Authorization: Bearer secret"]
            fuzzer = [Path(sys.executable).with_name("schemathesis"), *arguments, "--seed", "1", "-n", "100"]
            result = subprocess.run(fuzzer, cwd=tmp_path, capture_output=True, text=True, timeout=600)
            assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("name", ["serve.yaml", "autoscaling.yaml"])
def test_serve_run_accepts_the_configs(name, runs, tones, tmp_path):
    yaml, port = YAML(typ="safe"), free_port()
    config = yaml.load(ROOT / "serving" / name)
    config["http_options"]["port"] = port
    config["applications"][0]["args"]["out"] = str(runs)
    yaml.dump(config, tmp_path / name)
    arguments = [Path(sys.executable).with_name("serve"), "run", tmp_path / name, "--non-blocking", "--address"]

    with (
        embedded_ray(Machine(4, 0)),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http,
    ):
        import ray

        subprocess.run([*arguments, ray.get_runtime_context().gcs_address], check=True, timeout=300)
        wait_for(lambda: is_healthy(http), "the service")

        assert (
            http.post("/v1/models/tiny/predict", content=(tones / "low/s00_0.wav").read_bytes()).json()["label"]
            == "low"
        )
        assert http.get("/v1/models", headers={"origin": "http://example.com"}).status_code == 403
