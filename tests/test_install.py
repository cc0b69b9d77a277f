"""Installed outside the checkout. The new environment borrows this one's dependencies, so nothing is downloaded."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from helpers import ROOT

UV = Path(sys.executable).with_name("uv")


def run(*arguments, **options):
    result = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.long
@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_installed_copy_runs_a_ready_made_study(form, tones, tmp_path):
    source, python = tmp_path / "source", tmp_path / "env/bin/python"
    for folder in ("platform", "studies"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / file, source)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    if form == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=source)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *step, cwd=source)
        requirement = f"git+{source.as_uri()}"
    run(UV, "pip", "install", "--python", python, "--no-deps", "--no-build-isolation", "--no-cache", requirement)
    shutil.rmtree(source)
    shorter = ["training.epochs=1", "encoder.curve=z", "search.trials=2", "confirm.finalists=0"]

    run(
        python,
        "-m",
        "platform.study",
        "sfc_curves",
        "--data",
        tones,
        *(f"--set={each}" for each in shorter),
        cwd=tmp_path,
    )

    assert (tmp_path / "runs/sfc_curves/best/model.json").exists()
    assert run(python, "-c", "import wavesweep; print(wavesweep.__file__)").startswith(str(packages))
    assert run(python, "-c", "import platform; print(hasattr(platform, '__path__'))") == "False\n"


def test_help_loads_no_heavy_library():
    code = "import sys, wavesweep.cli.main; print({'torch', 'ray', 'mlflow', 'optuna', 'numpy'} & set(sys.modules))"
    assert run(sys.executable, "-c", code) == "set()\n"
