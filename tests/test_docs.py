"""The manual: its links lead somewhere, its commands and studies are valid, and its walks can be followed."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
import typer.main

from helpers import ROOT, background, free_port, write_tones
from sounds import encoded, save
from wavesweep.audio.decode import read_audio
from wavesweep.cli.main import app
from wavesweep.cli.options import overrides
from wavesweep.study.definition import define
from wavesweep.study.locate import open_document
from wavesweep.study.reference import study_reference

PAGES = {page.stem: page for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]}
# In an order in which each finds what it needs. The other pages need outside data, a cluster or a microphone.
WALK = ["first-study", "serving", "device", "workspace", "README", "auto", "python", "data", "architecture"]
NOT_RUN = ("make ", "source ", "pip ", "python benchmarks/", "pretrained=", "encoder.replicas")


def blocks(page, languages="sh|python|yaml"):
    return re.findall(rf"^```({languages})\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)


def commands(block):
    return [each.strip() for line in block.splitlines() for each in re.split(r" && | \| ", line.partition(" #")[0])]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


def test_the_readme_lists_every_page():
    assert [page for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in PAGES["README"].read_text()] == []


def test_the_page_of_settings_is_current():
    assert PAGES["study-file"].read_text().strip() == study_reference().strip(), "run make reference"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page) and page != "architecture"])
def test_commands_and_studies_are_valid(page, tmp_path):
    for _, block in blocks(page, "yaml"):
        define(open_document(save(tmp_path / "shown.yaml", block), None, None))
    for line in (line for _, block in blocks(page, "sh") for line in commands(block)):
        words = shlex.split(line.partition(" > ")[0].rpartition(" -- ")[2])
        if words[0] == "wavesweep":
            given = typer.main.get_command(app).commands[words[1]].make_context(words[1], words[2:]).params
            if words[1] in ("study", "check", "train", "fetch") and given["file"] != "STUDY":
                define(open_document(given["file"], given["data"], overrides(given["sets"])))
        elif words[0] in ("python", "sh", "sbatch"):
            assert (ROOT / words[1]).exists(), line
        elif words[0] == "make":
            assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text(), line


@pytest.mark.long
def test_a_newcomer_can_follow_the_manual(tmp_path, monkeypatch):
    """As it is written, but with a free port and a fraction of the minutes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    clip = shutil.copy(write_tones(tmp_path / "my_recordings") / "low/s00_0.wav", "clip.wav")
    write_tones(tmp_path / "new_recordings", speakers=3, seed=1)
    for name in ("clip.flac", "other.flac"):
        save(tmp_path / name, encoded(read_audio(clip).samples, 4000))
    (tmp_path / "serving").symlink_to(ROOT / "serving")
    port, ran = free_port(), 0

    def run(arguments):
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, (arguments, done.stderr)
        assert arguments[0] != "curl" or json.loads(done.stdout)["label"] == "low"

    def is_serving():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).is_success

    with ExitStack() as servers:
        for language, block in (each for page in WALK for each in blocks(page)):
            block = re.sub(r"(minutes\W+)10", r"\g<1>0.6", block).replace(":8000", f":{port}")
            if language != "sh":
                save(tmp_path / {"python": "mine.py", "yaml": "mine.yaml"}[language], block)
            for line in {"python": ["python mine.py"], "yaml": []}.get(language, commands(block)):
                if line == "wavesweep serve":
                    if not is_serving():
                        servers.enter_context(background(tmp_path, "serve", "--port", port)).wait_for(is_serving, "it")
                elif not any(each in line for each in NOT_RUN):
                    run(shlex.split(line))
                    ran += 1

    assert ran > 15
    assert (tmp_path / "device/model.onnx").exists()
    assert (tmp_path / "runs/mine/best").exists()
