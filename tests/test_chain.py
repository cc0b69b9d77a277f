"""Study, MLflow, promote and serve, from end to end."""

import json
import os
import re
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from random import Random

import mlflow
import numpy as np
import pytest
import safetensors.numpy
from playwright.sync_api import expect

import wavesweep
from helpers import (
    RATE,
    ROOT,
    command,
    mlflow_runs,
    read_csv,
    run_inline,
    tiny_study,
    tone,
    write_posts,
    write_wav,
)
from serving_helpers import replicas, service
from sounds import encoded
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


@pytest.fixture(scope="module")
def http(promoted):
    with service(promoted) as client:
        yield client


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

    assert raw == {"label": expected.label, "scores": pytest.approx(expected.scores, abs=1e-4), "version": 1}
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
    models = ["curves", "quantum", "tiny", "words"]
    assert sorted(replicas(http).values()) == [
        f"{name}-{half}" for name in models for half in ("classifier", "encoder")
    ]
    assert http.get("/-/routes").status_code == 404
    assert [model["name"] for model in http.get("/v1/models").json()["models"]] == models
    assert "/v1/models/{name}/classify" in http.get("/openapi.json").json()["paths"]


def test_bad_requests_get_a_4xx_with_the_cause(http, tones, tmp_path):
    clip = (tones / "low/s00_0.wav").read_bytes()
    encoder_hash = {"encoder_hash": http.get("/v1/models").json()["models"][2]["encoder_hash"]}
    long = write_wav(tmp_path / "long.wav", np.zeros(121 * RATE)).read_bytes()

    bomb = encoded(np.zeros((2, 384_000 * 61), np.float32), 384_000)
    assert len(bomb) < 100_000

    def code(values):
        return {"content": safetensors.numpy.save({"code": values.astype(np.float32)}, encoder_hash)}

    cases = [
        ("tiny/predict", {"content": b"hello"}, 422, "not audio"),
        ("tiny/encode", {"content": b""}, 422, "an empty file"),
        ("tiny/predict", {"content": long}, 422, "120 seconds"),
        ("tiny/predict", {"content": bomb}, 422, "46,080,000 samples"),
        ("tiny/predict", {"files": [("file", clip)] * 2}, 422, "predict_many"),
        ("tiny/predict_many", {"files": [("file", clip)] * 65}, 400, "64"),
        ("tiny/encode?precision=int8", {"content": clip}, 422, "float16"),
        ("tiny/classify", code(np.zeros((3000, 20))), 422, "2,402 windows"),
        ("tiny/predict", {"content": clip, "headers": {"origin": "null"}}, 403, "own machine"),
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
        ("curves/classify", code(np.zeros((1, 20))), 409, "is at /v1/models/curves/encoder"),
    ]
    for path, request, status, message in cases:
        reply = http.post(f"/v1/models/{path}", **request)
        assert (reply.status_code, message in reply.json()["detail"]) == (status, True), reply.text
    assert http.post("/v1/models/tiny/predict", content=clip).json()["label"] == "low"


def test_another_host_is_refused_without_a_token(promoted):
    result = command("serve", "--out", promoted, "--host", "0.0.0.0")
    assert result.returncode == 2 and "WAVESWEEP_TOKEN" in result.stderr


def test_many_files_go_in_one_request_and_a_bad_one_harms_no_other(http, tones):
    files = [tones / "low/s00_0.wav", ROOT / "README.md", tones / "high/s00_0.wav"]

    reply = http.post("/v1/models/tiny/predict_many", files=[("file", (f.name, f.read_bytes())) for f in files]).json()

    assert [(each["file"], each.get("label")) for each in reply["results"]] == [
        ("s00_0.wav", "low"),
        ("README.md", None),
        ("s00_0.wav", "high"),
    ]
    assert "not audio" in reply["results"][1]["detail"]


def test_batches_form_and_survive_bad_requests_and_hang_ups(http, tones):
    def metric(name):
        return float(re.search(rf'{name}_total{{half="encoder",model="tiny"}} (.+)', http.get("/metrics").text)[1])

    def ask(label):
        if label == "hang up":
            with socket.create_connection((http.base_url.host, http.base_url.port)) as raw:
                head = (
                    f"POST /v1/models/tiny/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(clips['low'])}"
                )
                raw.sendall(f"{head}\r\n\r\n".encode() + clips["low"][: random.choice([10, None])])
            return label
        return http.post("/v1/models/tiny/predict", content=clips.get(label, b"noise")).json().get("label", "bad")

    clips = {label: (tones / label / "s00_0.wav").read_bytes() for label in ("low", "mid", "high")}
    asked, random = [*clips, "bad", "hang up"] * 60, Random(0)
    before = metric("wavesweep_batched") - metric("wavesweep_batches")

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(ask, asked)) == asked

    assert metric("wavesweep_batched") - metric("wavesweep_batches") > before
    assert 'wavesweep_requests_total{endpoint="predict",model="tiny",status="422"}' in http.get("/metrics").text


def test_a_half_precision_code_is_half_the_size_and_gives_the_same_label(http, tones):
    clip = (tones / "low/s00_0.wav").read_bytes()
    codes = [http.post(f"/v1/models/quantum/encode?precision=float{bits}", content=clip).content for bits in (32, 16)]
    whole, half = (http.post("/v1/models/quantum/classify", content=code).json() for code in codes)

    assert [safetensors.numpy.load(code)["code"].nbytes for code in codes] == [12, 6]
    assert half["scores"] == pytest.approx(whole["scores"], abs=0.01)


@pytest.mark.parametrize("width", [1000, 360])
def test_the_page_takes_a_file_a_recording_and_a_post(http, browser, finished, width):
    page, asked = browser.new_page(viewport={"width": width, "height": 800}, permissions=["microphone"]), []
    page.on("request", lambda request: asked.append(request.url))
    file = next((finished / "data/<b>").iterdir())
    page.goto(http.url)

    page.set_input_files("#file", file)
    expect(page.locator("#label")).to_have_text(
        http.post("/v1/models/curves/predict", files={"file": file.read_bytes()}).json()["label"]
    )
    assert sorted(page.locator("#scores th").all_inner_texts()) == ["$x$ é", "<b>", "=1+1"]
    assert page.evaluate("new Set(code.getContext('2d').getImageData(0, 0, 8, 8).data).size") > 20
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.select_option("#model", "tiny")
    page.click("#record")
    expect(page.locator("#record")).to_have_text("Stop")
    page.wait_for_timeout(1000)
    page.click("#record")
    # The number of windows depends on where the fake microphone's beeps fall. The code's width names the model.
    expect(page.locator("#caption")).to_contain_text(re.compile(r"windows?, 20\."))

    page.set_input_files("#file", ROOT / "README.md")
    expect(page.locator("#problem")).to_contain_text("not audio")

    page.select_option("#model", "words")
    page.fill("#text", "a lovely day")
    page.click("#words button")
    expect(page.locator("#label")).to_have_text(
        http.post("/v1/models/words/predict", content="a lovely day").json()["label"]
    )

    page.click("text=The HTTP API")
    expect(page.get_by_text("/v1/models/{name}/classify").first).to_be_visible()
    assert all(url.startswith((http.url, "data:")) for url in asked), asked
