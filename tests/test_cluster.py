"""Studies on several Ray nodes, with real S3, PostgreSQL and an MLflow server."""

import os
import shlex
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import httpx
import pytest
from ruamel.yaml import YAML

import wavesweep
from cluster_parts import BIN, ray_nodes, rendered, storage
from helpers import (
    COMPONENTS,
    assert_one_finished_run_per_trial,
    background,
    command,
    free_port,
    mlflow_runs,
    run_inline,
    save_study,
    tiny_study,
    wait_for,
)
from serving_helpers import is_healthy
from test_faults import EPOCHS, epochs_started, slow_study
from wavesweep.core.folder import Folder

pytestmark = pytest.mark.long
TRIALS = 12
TOKEN = "a-token-for-clients"


@pytest.fixture(scope="module")
def mlflow(tmp_path_factory):
    with storage(tmp_path_factory.mktemp("storage")) as server:
        yield server


def upload(folder, address):
    Folder.at(address).write_all({str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.*")})
    return address


def assert_no_secrets(*texts):
    password = os.environ["WAVESWEEP_DATABASE_URL"].split(":")[2].partition("@")[0]
    secrets = [password, os.environ["AWS_SECRET_ACCESS_KEY"], *filter(None, [os.environ.get("RAY_AUTH_TOKEN")])]
    assert not [secret for secret in secrets for text in texts if secret in text]


def test_a_study_outlives_a_node_mlflow_and_its_driver_and_the_cluster_serves_its_winner(
    mlflow, hard_tones, tmp_path, monkeypatch
):
    monkeypatch.setenv("WAVESWEEP_TOKEN", TOKEN)
    out, port = "s3://wavesweep/faults", free_port()
    study = slow_study(upload(hard_tones, "s3://wavesweep/data/hard"), tmp_path, trials=TRIALS, plugins=["mine.py"])
    study["classifier"]["pause"] = 0.4
    arguments = ["study", save_study(tmp_path, study), "--out", out, "--promote", "--address"]
    config = YAML(typ="safe").load(rendered("cpu")["RayService", "champions"]["spec"]["serveConfigV2"])
    config["http_options"] = {"host": "127.0.0.1", "port": port}
    YAML(typ="safe").dump(config, tmp_path / "serve.yaml")
    serving = {"MLFLOW_TRACKING_URI": mlflow.url}
    headers = {"Authorization": f"Bearer {TOKEN}"}

    with (
        ray_nodes() as nodes,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False) as http,
    ):
        lost, _ = nodes.add(NODE="lost", **serving), nodes.add(NODE="kept", **serving)
        shutil.copy(COMPONENTS, tmp_path / "mine.py")
        with background(tmp_path, *arguments, nodes.address, env={"WAVESWEEP_CACHE": str(tmp_path / "a")}) as first:
            first.wait_for(lambda: {"lost", "kept"} <= nodes_heard(tmp_path), "both nodes")
            # A later node can find neither the samples nor the user's file on any disk.
            (tmp_path / "mine.py").unlink()
            shutil.rmtree(tmp_path / "a/audio")
            first.send_signal(signal.SIGSTOP)  # so that it cannot finish first
            second_command = command("study", f"{out}/tiny/study.yaml", "--out", out)
            first.send_signal(signal.SIGCONT)
            mlflow.stop()
            nodes.lose(lost)
            first.wait_for(lambda: "is tried again" in first.log.read_text(), "the loss to be seen")
            nodes.add(NODE="late", **serving)
            first.wait_for(lambda: "late" in nodes_heard(tmp_path), "the new node to train")
            first.kill()
        mlflow.start()
        subprocess.run([BIN / "serve", "deploy", tmp_path / "serve.yaml", "-a", nodes.dashboard], check=True)
        wait_for(lambda: is_healthy(http), "the service, with no champion yet")
        assert http.get("/v1/models").json() == {"models": []}
        # As on another machine: another cache, and only the workspace's own copy of the study.
        arguments[1] = f"{out}/tiny/study.yaml"
        second = command(*arguments, nodes.address, env=os.environ | {"WAVESWEEP_CACHE": str(tmp_path / "b")})
        assert second.returncode == 0, second.stderr
        wait_for(lambda: http.get("/v1/models").json()["models"], "the champion")
        clip = hard_tones / "low/s00_0.wav"
        served = http.post("/v1/models/tiny/predict", content=clip.read_bytes(), timeout=60).json()
        assert http.get("/v1/models", headers={"Authorization": ""}).status_code == 401
        stored = [Folder.at(out).read(name).decode("latin1") for name in Folder.at(out).walk()]
        assert_no_secrets(first.log.read_text(), second.stdout, second.stderr, str(mlflow_runs(out)), *stored)

    assert second_command.returncode == 2 and "another command is running" in second_command.stderr
    assert "MLflow cannot be written" in first.log.read_text()
    assert served["scores"] == pytest.approx(wavesweep.load_model("tiny", out).predict(clip).scores, abs=1e-4)
    assert (
        len(epochs_started(tmp_path)) <= TRIALS * EPOCHS + 3 * 2
    )  # three jobs were cut, each since its last checkpoint
    assert_one_finished_run_per_trial(out, TRIALS)
    calm = slow_study(hard_tones, tmp_path, trials=TRIALS, name="calm")
    expected = run_inline(calm | {"classifier": calm["classifier"] | {"pause": 0}}, tmp_path / "calm")
    assert [t.history for t in wavesweep.load_summary("tiny", out).trials] == [t.history for t in expected.trials]


def nodes_heard(folder):
    return {line.split()[-1] for line in epochs_started(folder)}


def test_the_rayjobs_own_command_runs_as_a_job_and_a_local_workspace_needs_no_shared_disk(mlflow, tones, tmp_path):
    entry = shlex.split(rendered("cpu")["RayJob", "study"]["spec"]["entrypoint"])
    shorter = ["training.epochs=1", "encoder.curve=z", "search.trials=2", "confirm.finalists=0"]
    entry += ["--data", upload(tones, "s3://wavesweep/data/tones"), *(f"--set={each}" for each in shorter)]
    diary = {"diary": str(tmp_path / "diary")}

    with ray_nodes() as nodes:
        nodes.add(cpus=2, NODE="worker")
        submit = [BIN / "ray", "job", "submit", "--address", nodes.dashboard, "--", BIN / entry[0], *entry[1:]]
        job = subprocess.run(submit, capture_output=True, text=True, timeout=600)
        local = save_study(tmp_path, tiny_study(tones, name="local", classifier=diary))
        joined = command("study", local, "--out", tmp_path / "runs", "--address", nodes.address)
        greedy = command("study", local, "--out", tmp_path, "--address", nodes.address, "--set", "resources.gpus=1")

    assert job.returncode == 0 and "Version 1 of sfc_curves is the champion" in job.stdout, job.stdout + job.stderr
    assert Folder.at("s3://wavesweep/runs/sfc_curves").exists("report.html")
    assert joined.returncode == 0, joined.stderr
    assert nodes_heard(tmp_path) == {"worker"}
    assert greedy.returncode == 2 and "the cluster's largest node has 0" in greedy.stderr


def test_an_autoscaling_cluster_grows_from_no_workers(tones, tmp_path):
    study = save_study(tmp_path, slow_study(tones, tmp_path, trials=4, name="growing"))
    count = "import ray, sys; ray.init(sys.argv[1]); print(sum(node['Alive'] for node in ray.nodes()))"

    with ray_nodes(autoscaled=2) as nodes:
        result = command("study", study, "--out", tmp_path / "runs", "--address", nodes.address)
        alive = subprocess.check_output([BIN / "python", "-c", count, nodes.address])

    assert result.returncode == 0 and "Waiting to see" in result.stderr, result.stderr
    assert int(alive) == 3


def test_a_remote_workspace_does_all_that_a_local_one_does(mlflow, tones, tmp_path, monkeypatch):
    out, data = "s3://wavesweep/chores", tmp_path / "data"
    shutil.copytree(tones, data)
    rows = [f"{file.relative_to(data)},{file.parent.name},{file.name[:3]}" for file in sorted(data.rglob("*.wav"))]
    (data / "clips.csv").write_text("\n".join(["path,label,speaker", *rows]))
    sheet = upload(data, "s3://wavesweep/data/é listed") + "/clips.csv"
    study = tiny_study(sheet, name="chores", data={"pattern": None})

    first = run_inline(study, out)
    assert wavesweep.promote("chores", out) == 1
    assert wavesweep.build_report("chores", out) == f"{out}/chores/report.html"
    assert wavesweep.load_model(f"{out}/chores/best").predict(tones / "low/s00_0.wav").label == "low"
    Folder.at(sheet.rpartition("/")[0]).remove("low/s00_0.wav")
    second = run_inline(study, out)

    assert (len(first.data.skipped), len(second.data.skipped)) == (0, 1)
    assert wavesweep.load_summary("chores-1", out).trials == first.trials
    assert wavesweep.promote("chores", out, force=True) == 2 and wavesweep.rollback("chores", out) == 1

    file, database = save_study(tmp_path, study), os.environ["WAVESWEEP_DATABASE_URL"]
    wrong = {
        "WAVESWEEP_DATABASE_URL": {"": "SQLite is not safe", database.replace("optuna", "absent"): "does not exist"},
        "MLFLOW_TRACKING_URI": {"sqlite:///mlflow.db": "SQLite is not safe"},
        "AWS_ACCESS_KEY_ID": {"stranger": "cannot be reached"},
    }
    for name, value, cause in ((name, *each) for name, values in wrong.items() for each in values.items()):
        result = command("study", file, "--out", out, env=os.environ | {name: value})
        assert result.returncode and cause in result.stderr and "Traceback" not in result.stderr, result.stderr
        assert_no_secrets(result.stderr)
    with pytest.raises(wavesweep.InputError, match="no such bucket"):
        wavesweep.load_summary("chores", "s3://absent/runs")

    run_inline(tiny_study(tones, name="nearby"), tmp_path / "runs")
    monkeypatch.delenv("WAVESWEEP_DATABASE_URL")
    with pytest.raises(wavesweep.InputError, match="record is in PostgreSQL"):
        run_inline(tiny_study(tones, name="nearby"), tmp_path / "runs")


def test_the_slurm_script_saves_at_the_time_limit_and_a_requeued_job_goes_on(hard_tones, tmp_path):
    (tmp_path / "scontrol").write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/asked\n')
    (tmp_path / "scontrol").chmod(0o755)
    job = {"SLURM_JOB_ID": "7", "SLURM_CPUS_PER_TASK": "1", "PATH": f"{tmp_path}:{BIN}:{os.environ['PATH']}"}
    study = save_study(tmp_path, slow_study(hard_tones, tmp_path, trials=2, name="slurm"))
    script = ["bash", Path(__file__).parents[1] / "infra/study.sbatch", study, "--out", tmp_path / "runs"]
    assert command("fetch", study).stdout == "144 recordings are ready.\n"

    with subprocess.Popen(script, env=os.environ | job) as first:
        wait_for(lambda: len(epochs_started(tmp_path)) >= 4, "epochs")
        first.send_signal(signal.SIGUSR1)
    assert (first.returncode, (tmp_path / "asked").read_text()) == (143, "requeue 7\n")
    assert len(Counter(line.split()[0] for line in epochs_started(tmp_path))) == 1  # one CPU, so one trial at a time

    subprocess.run(script, env=os.environ | job, check=True, timeout=300)
    assert len(epochs_started(tmp_path)) <= 2 * EPOCHS + 2
