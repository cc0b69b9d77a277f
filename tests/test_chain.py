"""Study, MLflow, promote and serve, from end to end."""

import json
import os
import shutil
import signal
from contextlib import suppress

import httpx
import mlflow
import numpy as np
import pytest
import safetensors.numpy

import wavesweep
from helpers import (
    RATE,
    background,
    command,
    free_port,
    mlflow_runs,
    read_csv,
    run_inline,
    tiny_study,
    tone,
    wait_for,
    write_posts,
    write_wav,
)
from wavesweep.audio.decode import read_audio
from wavesweep.core.sqlite import sqlite_url
from wavesweep.core.workspace import open_workspace
from wavesweep.tracking.client import connect


@pytest.fixture(scope="module")
def promoted(finished, tones, tmp_path_factory):
    runs = shutil.copytree(finished / "runs", tmp_path_factory.mktemp("promoted") / "runs")
    assert command("promote", "curves", "--out", runs).stdout == "Version 1 of curves is the champion.\n"
    run_inline(tiny_study(tones), runs)
    wavesweep.promote("tiny", runs)
    text = {"name": "words", "encoder": {"kind": "firwin", "chunks": 2}, "classifier": {"kind": "mlp"}}
    run_inline(tiny_study(write_posts(runs.parent / "posts.csv"), search={"trials": 1}, **text), runs)
    wavesweep.promote("words", runs)
    quantum = {"encoder": {"kind": "embedding", "dimensions": 3}, "classifier": {"kind": "quantum_svm"}}
    run_inline(tiny_study(tones, name="quantum", search={"trials": 1}, **quantum), runs)
    wavesweep.promote("quantum", runs)
    return runs


def is_healthy(client):
    with suppress(httpx.TransportError):
        return client.get("/healthz").status_code == 200


@pytest.fixture(scope="module")
def http(promoted):
    port = free_port()
    with (
        background(promoted.parent, "serve", "--out", promoted, "--port", port) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        process.wait_for(lambda: is_healthy(client), "the service")
        client.replicas = sorted(each.cmdline()[0] for each in process.family() if "ServeReplica" in each.cmdline()[0])
        yield client
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0, process.log.read_text()
        wait_for(lambda: not process.family(), "its processes to end", 5)


def test_the_workspace_follows_the_public_contract(finished):
    folder = finished / "runs/curves"
    summary = json.loads((folder / "summary.json").read_text())
    data, best, splits = summary["data"], summary["best"], read_csv(folder / "splits.csv")

    assert data.keys() >= {"source", "fingerprint", "classes", "train", "validation", "test", "skipped"}
    assert list(splits[0]) == ["path", "label", "group", "split"]
    assert all(sum(row["split"] == side for row in splits) == data[side] for side in ("train", "validation", "test"))
    assert [trial["id"] for trial in summary["trials"]] == list(range(8))
    assert [int(row["id"]) for row in read_csv(folder / "trials.csv")] == list(range(8))
    assert summary["trials"][0]["params"]["encoder.curve"] == "z"
    assert summary["trials"][0]["metrics"].keys() >= {"accuracy", "balanced_accuracy", "parameters"}
    assert best["test"]["interval"][0] < best["test"]["accuracy"] <= best["test"]["interval"][1]
    assert best["test"]["clips"] == data["test"]
    assert {path.suffix for path in (folder / "best").iterdir()} == {".json", ".safetensors"}
    assert f"wavesweep promote curves --out {finished / 'runs'}" in (finished / "stdout").read_text()
    assert all(
        line.startswith(("Trial ", str(finished), "The model reads"))
        for line in (finished / "stderr").read_text().splitlines()
    )


def test_mlflow_has_each_trials_settings_and_curves_under_the_study(finished):
    summary, client = wavesweep.load_summary("curves", finished / "runs"), connect(open_workspace(finished / "runs"))
    runs = {run.data.tags.get("wavesweep.trial"): run for run in mlflow_runs(finished / "runs", "curves")}

    assert runs[None].data.metrics["test_accuracy"] == summary.best.test.accuracy
    for trial in summary.trials:
        run = runs[str(trial.id)]
        assert run.data.tags["mlflow.parentRunId"] == runs[None].info.run_id
        assert run.data.params["encoder.curve"] == trial.params["encoder.curve"]
        for logged, name in (("validation_accuracy", "accuracy"), ("train_loss", "train_loss")):
            points = sorted((point.step, point.value) for point in client.get_metric_history(run.info.run_id, logged))
            assert points == [(epoch, row[name]) for epoch, row in enumerate(trial.history, 1)]


def test_the_logged_model_runs_on_any_batch_size(promoted, finished):
    files = sorted((finished / "data").rglob("*.wav"))[::10]
    bundle = wavesweep.load_model(promoted / "curves/best")
    (parent,) = (run for run in mlflow_runs(promoted, "curves") if "wavesweep.trial" not in run.data.tags)
    mlflow.set_tracking_uri(sqlite_url(promoted / "mlflow.db"))
    try:
        models = [
            mlflow.pyfunc.load_model(uri) for uri in ("models:/curves@champion", f"runs:/{parent.info.run_id}/model")
        ]
    finally:
        mlflow.set_tracking_uri(None)

    for model, size in zip(models * 2, (1, 2, 5, 8), strict=True):
        scores = model.predict(np.stack([read_audio(file).samples for file in files[:size]]))
        np.testing.assert_allclose(scores, [[*bundle.predict(f).scores.values()] for f in files[:size]], atol=1e-5)


def test_promoting_the_same_winner_again_adds_no_version(promoted):
    assert wavesweep.promote("curves", promoted) == 1


def test_predict_needs_no_ray_and_answers_the_good_files(promoted, tones, tmp_path):
    (tmp_path / "ray.py").write_text("raise SystemExit('predict imported Ray')")
    files = [tones / "low/s00_0.wav", tmp_path / "ray.py", tones / "high/s00_0.wav"]

    result = command("predict", "tiny", *files, "--json", "--out", promoted, env=os.environ | {"PYTHONPATH": tmp_path})

    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["file"], each["label"]) for each in answers] == [(str(files[0]), "low"), (str(files[2]), "high")]
    assert result.returncode == 2 and "ray.py: not audio" in result.stderr


@pytest.mark.parametrize("name", ["curves", "tiny", "quantum"])
@pytest.mark.parametrize(("seconds", "rate"), [(0.1, RATE), (0.03, RATE), (2.5, 44_100)])
def test_served_scores_are_the_bundles_and_encode_then_classify_is_predict(
    http, promoted, tmp_path, name, seconds, rate
):
    file = write_wav(tmp_path / "clip.wav", tone(800, np.random.default_rng(0), seconds, rate=rate), rate)
    expected = wavesweep.load_model(promoted / name / "best").predict(file)

    form = {"content-type": "application/x-www-form-urlencoded"}  # as curl --data-binary sends it
    raw = http.post(f"/v1/models/{name}/predict", content=file.read_bytes(), headers=form).json()
    uploaded = http.post(f"/v1/models/{name}/predict", files={"file": file.read_bytes()}).json()
    code = http.post(f"/v1/models/{name}/encode", content=file.read_bytes()).content

    assert raw == {"label": expected.label, "scores": pytest.approx(expected.scores, abs=1e-6), "version": 1}
    assert raw == uploaded == http.post(f"/v1/models/{name}/classify", content=code).json()


@pytest.mark.parametrize("repeats", [1, 40])
def test_a_text_model_is_served_utf_8(http, promoted, repeats):
    post = "so désolé now " * repeats
    expected = wavesweep.load_model(promoted / "words/best").predict(post)

    answer = http.post("/v1/models/words/predict", content=post.encode()).json()
    code = http.post("/v1/models/words/encode", files={"file": post.encode()}).content

    assert answer == {"label": expected.label, "scores": pytest.approx(expected.scores, abs=1e-6), "version": 1}
    assert answer == http.post("/v1/models/words/classify", content=code).json()


def test_each_model_is_two_deployments(http):
    names = [name.rpartition(":")[2].partition(".")[0].strip() for name in http.replicas]
    models = ["curves", "quantum", "tiny", "words"]
    assert names == ["Gateway", *(f"{model}-{half}" for model in models for half in ("classifier", "encoder"))]
    assert [model["name"] for model in http.get("/v1/models").json()["models"]] == models
    assert "/v1/models/{name}/classify" in http.get("/openapi.json").json()["paths"]


def test_bad_requests_get_a_4xx_with_the_cause(http, tones, tmp_path):
    clip = (tones / "low/s00_0.wav").read_bytes()
    encoder_hash = {"encoder_hash": http.get("/v1/models").json()["models"][2]["encoder_hash"]}
    long = write_wav(tmp_path / "long.wav", np.zeros(121 * RATE)).read_bytes()

    def code(values):
        return {"content": safetensors.numpy.save({"code": values.astype(np.float32)}, encoder_hash)}

    cases = [
        ("tiny/predict", {"content": b"hello"}, 422, "not audio"),
        ("tiny/encode", {"content": b""}, 422, "an empty file"),
        ("tiny/predict", {"content": long}, 422, "120 seconds"),
        ("tiny/predict", {"content": bytes(65 * 2**20)}, 413, "64 MiB"),
        ("tiny/predict", {"files": {"audio": clip}}, 422, "field `file`"),
        ("tiny/predict", {"content": b"x", "headers": {"content-type": "multipart/form-data"}}, 400, "multipart"),
        ("tiny/predict", {"content": clip, "headers": {"origin": "http://example.com"}}, 403, "own machine"),
        ("tiny/predict", {"content": clip, "headers": {"host": "example.com"}}, 403, "own machine"),
        ("words/predict", {"content": clip}, 422, "not UTF-8"),
        ("words/predict", {"content": b"a " * 10**6}, 422, "100,000 characters"),
        ("tinny/predict", {"content": clip}, 404, "Did you mean 'tiny'"),
        ("tiny/classify", {"content": clip}, 422, "not a code"),
        ("tiny/classify", code(np.zeros((1, 21))), 422, "shape"),
        ("tiny/classify", code(np.full((1, 20), np.nan)), 422, "finite"),
        ("curves/classify", code(np.zeros((1, 20))), 409, "another encoder"),
    ]
    for path, request, status, message in cases:
        reply = http.post(f"/v1/models/{path}", **request)
        assert (reply.status_code, message in reply.json()["detail"]) == (status, True), reply.text
    assert http.post("/v1/models/tiny/predict", content=clip).json()["label"] == "low"


def test_another_host_is_refused_without_a_token(promoted):
    result = command("serve", "--out", promoted, "--host", "0.0.0.0")
    assert result.returncode == 2 and "WAVESWEEP_TOKEN" in result.stderr


@pytest.mark.long
def test_with_a_token_only_its_holder_is_answered(promoted, tmp_path):
    port = free_port()
    with (
        background(tmp_path, "serve", "--out", promoted, "--port", port, env={"WAVESWEEP_TOKEN": "secret"}) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        process.wait_for(lambda: is_healthy(client), "the service")
        headers = [{}, {"authorization": "Bearer wrong"}, {"authorization": "Bearer secret"}]
        assert [client.get("/v1/models", headers=each).status_code for each in headers] == [401, 401, 200]
