"""The report and MLflow's pages, in Chromium."""

import re
import shutil
from contextlib import suppress

import httpx
import pytest
from playwright.sync_api import expect

import wavesweep
from helpers import background, command, free_port, mlflow_runs, read_csv, wait_for

PLOTS = {
    "Reliability",
    "Wrong answers against no answer",
    "Score over time",
    "Learning curves",
    "Pareto front",
    "Parameter importance",
    "The winner's curve",
    "What the classifier sees",
    "Probability against shift",
}


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_stands_alone_fits_sorts_and_keeps_labels_as_text(finished, browser, tmp_path, width):
    alone = shutil.copy(finished / "runs/curves/report.html", tmp_path / "report.html")
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    page.goto(alone.as_uri())

    assert ([url for url in requests if not url.startswith("data:")], errors) == ([alone.as_uri()], [])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert set(page.evaluate("[...document.images].filter(each => each.naturalWidth).map(each => each.alt)")) == PLOTS
    assert "95% interval" in page.inner_text("#verdict")
    assert page.locator("#confusion th[scope=row]").all_inner_texts() == ["$x$ é", "<b>", "=1+1"]
    assert page.locator("b").count() == 0
    assert page.locator("[data-name='encoder.curve'] tbody tr").count() == 2

    leaderboard = page.locator("[data-name=Leaderboard]")
    column = leaderboard.locator("th").all_inner_texts().index("parameters") + 1
    for descending in (True, False):
        leaderboard.get_by_role("button", name="parameters").click()
        sizes = [
            int(text.replace(",", "")) for text in leaderboard.locator(f"td:nth-child({column})").all_inner_texts()
        ]
        assert sizes == sorted(sizes, reverse=descending) and len(set(sizes)) > 2


def test_no_csv_cell_is_a_formula(finished):
    files = list(finished.glob("runs/curves/*.csv"))
    cells = {cell for file in files for row in read_csv(file) for pair in row.items() for cell in pair}
    assert len(files) == 4 and "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_report_rebuilds_the_same_page_without_the_data(finished, tmp_path):
    folder = shutil.copytree(finished / "runs/curves", tmp_path / "curves")
    (folder / "report.html").unlink()

    assert command("report", "curves", "--out", tmp_path).stdout.strip() == str(folder / "report.html")
    assert (folder / "report.html").read_text() == (finished / "runs/curves/report.html").read_text()


def test_ui_shows_runs_curves_the_model_and_the_report(finished, browser, tmp_path):
    runs, port = shutil.copytree(finished / "runs", tmp_path / "runs"), free_port()
    wavesweep.promote("curves", runs)
    by_trial = {run.data.tags.get("wavesweep.trial"): run.info for run in mlflow_runs(runs, "curves")}
    page, address = browser.new_page(viewport={"width": 1600, "height": 1000}), f"http://127.0.0.1:{port}"
    experiment = f"{address}/#/experiments/{by_trial[None].experiment_id}"
    expect.set_options(timeout=40_000)

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"{address}/health", trust_env=False).is_success

    with background(tmp_path, "ui", "--out", runs, "--port", port) as process:
        process.wait_for(is_up, "MLflow")
        page.goto(f"{experiment}/runs")
        expect(page.get_by_text(re.compile(r"9 matching runs"))).to_be_visible()
        page.goto(f"{experiment}/runs/{by_trial['0'].run_id}/model-metrics")
        page.get_by_role("searchbox", name="Search metric charts").fill("validation_accuracy")
        expect(page.get_by_role("heading", name="validation_accuracy")).to_be_visible()
        expect(page.locator(".js-plotly-plot .scatterlayer .js-line").first).to_be_attached()
        page.goto(f"{experiment}/runs/{by_trial[None].run_id}/artifacts")
        expect(page.get_by_text("report.html").first).to_be_visible()
        page.goto(f"{experiment}/models")
        expect(page.get_by_role("link", name="model", exact=True).first).to_be_visible()
        page.goto(f"{address}/#/models/curves")
        expect(page.get_by_text("champion").first).to_be_visible()
        process.terminate()
        wait_for(lambda: process.poll() is not None and not process.family(), "MLflow to end", 30)
