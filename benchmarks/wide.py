"""Every feature through the interfaces that users call, small and ten or more times larger, with peak memory.

    python benchmarks/wide.py [components] [commands]

The data is generated: 2.5-second clips at 8 kHz, a length and a rate that nothing was tuned on.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import torch
from harness import answering, write_noise_clips, write_study

import wavesweep
from wavesweep import classifiers, encoders  # noqa: F401 - registers the built-in components
from wavesweep.bundle.graph import Graph
from wavesweep.core.registry import CLASSIFIERS, ENCODERS
from wavesweep.core.spec import ModelSpec
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.evaluation.costs import latency_ms, median_ms
from wavesweep.evaluation.scoring import Feed
from wavesweep.training.learner import Learner
from wavesweep.training.settings import TrainingSettings

RATE, SAMPLES, BATCH, PORT = 8000, 20_000, 32, 8765
COMMAND = str(Path(sys.executable).with_name("wavesweep"))
MODEL = {"encoder": {"kind": "logmel"}, "classifier": {"kind": "tc_resnet"}}
# A small process between, since a child's peak starts from its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
start, ended = time.perf_counter(), subprocess.run(sys.argv[1:], capture_output=True).returncode
print(ended, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
DECODE_ALONE = (
    "import av, pathlib, sys; [list(av.open(f).decode(audio=0)) for f in pathlib.Path(sys.argv[1]).rglob('*.wav')]"
)


def components(folder: Path) -> None:
    """A step of ours beside a plain one: eager float32, features from the waveform, and AdamW as it comes."""
    torch.set_num_threads(1)
    write_noise_clips(folder / "batch", BATCH, SAMPLES, RATE)
    dataset, rows = load_dataset(DataSettings(source=str(folder / "batch"))), np.arange(BATCH)
    feed, clips = Feed(dataset, torch.device("cpu")), torch.from_numpy(dataset.read_windows(rows))
    pairs = [(kind, "tc_resnet") for kind, each in ENCODERS.items() if "sound" in each.inputs and kind != "logmel"]
    pairs += [("embedding" if kind.endswith("svm") else "logmel", kind) for kind in CLASSIFIERS]
    print("| Encoder | Classifier | Training clips/s | Plain loop | Scored clips/s | One window, ms |")
    print("|---|---|---|---|---|---|")
    for encoder, classifier in pairs:
        halves = {"encoder": {"kind": encoder}, "classifier": {"kind": classifier}}
        spec = ModelSpec(**halves, classes=dataset.classes, sample_rate=RATE, samples=SAMPLES)
        print(f"| `{encoder}` | `{classifier}` | {' | '.join(component(spec, feed, clips))} |", flush=True)


def component(spec: ModelSpec, feed: Feed, clips: torch.Tensor) -> list[str]:
    learner = Learner(spec, TrainingSettings(), feed, np.arange(BATCH), 0, balance=False)
    model = type(learner.model)(spec)
    optimiser, targets = torch.optim.AdamW(model.parameters()), learner.targets[learner.labels]

    def plain_step() -> None:
        optimiser.zero_grad()
        model.classifier.loss(model.encoder.learned(model.encoder.features(clips)), targets)[0].backward()
        optimiser.step()

    steps = [lambda: learner.step(torch.arange(BATCH), 0.1), plain_step, torch.no_grad()(lambda: model.eval()(clips))]
    return [*(f"{1000 * BATCH / median_ms(step, calls=3):,.0f}" for step in steps), f"{latency_ms(model):.1f}"]


def timed(name: str, *arguments: object, status: int = 0) -> None:
    """Memory is that of its largest process, mapped files included."""
    ended, seconds, peak = subprocess.check_output([sys.executable, "-c", STOPWATCH, *map(str, arguments)]).split()
    assert int(ended) == status, arguments[:4]
    print(f"| {name} | {float(seconds):.2f} | {int(peak) / 1000:,.0f} |", flush=True)


def commands(folder: Path) -> None:
    os.chdir(folder)
    settings = {"training": {"epochs": 1}, "data": {"source": "1000", "train_size": 100}}
    study = write_study(folder, {"name": "wide"} | MODEL | settings)
    print("| What | Seconds | Peak MB |\n|---|---|---|")
    timed("`--help`", COMMAND, "--help")
    timed("*`import torch` alone*", sys.executable, "-c", "import os, torch; os._exit(0)")
    timed("A study file's error", COMMAND, "check", study, "--set", "encoder.bends=3", status=2)
    for count in (1000, 10_000):
        write_noise_clips(folder / str(count), count, SAMPLES, RATE, seed=count)
        timed(f"*PyAV alone, {count:,} files*", sys.executable, "-c", DECODE_ALONE, count)
        timed(f"`fetch`, {count:,} new files", COMMAND, "fetch", study, "--data", count)
        timed(f"`check`, {count:,} cached files", COMMAND, "check", study, "--data", count)
    timed("`train`, one short epoch", COMMAND, "train", study)
    best, files = "runs/wide/best", sorted(map(str, Path("10000").rglob("*.wav")))
    for count in (1, 1000, 10_000):
        timed(f"`predict`, {count:,} file(s)", COMMAND, "predict", best, *files[:count])
    for count in (1000, 10_000):
        timed(f"`evaluate`, {count:,} cached files", COMMAND, "evaluate", best, "--data", count, "--clips", "all")
    for minutes in (6, 60):
        write_noise_clips(folder / f"{minutes}m", 1, 60 * minutes * RATE, RATE)
        timed(f"`detect`, {minutes} minutes", COMMAND, "detect", best, f"{minutes}m/class0/0.wav")
    timed("`export`", COMMAND, "export", best, "--to", "export")
    timed("`promote`", COMMAND, "promote", "wide")
    reports(Path("runs/wide/summary.json"))
    in_process(best, files[0])


def reports(file: Path) -> None:
    """The one trial is repeated with other scores, since a report reads only the summary."""
    summary, random = json.loads(file.read_text()), np.random.default_rng(0)
    (trial,) = summary["trials"]
    for count in (20, 2000):
        scores = [{"metrics": trial["metrics"] | {"accuracy": random.random()}} for _ in range(count)]
        trials = [
            trial | score | {"id": n, "ended_at": n, "history": trial["history"] * 12} for n, score in enumerate(scores)
        ]
        file.write_text(json.dumps(summary | {"trials": trials, "ranking": list(range(count))}))
        timed(f"`report`, {count:,} trials", COMMAND, "report", "wide")


def in_process(best: str, file: str) -> None:
    torch.set_num_threads(1)
    model, graph, body = (
        wavesweep.load_model(best),
        Graph(Path("export/model.onnx").read_bytes()),
        Path(file).read_bytes(),
    )
    window, url = model.read(file).samples[None], f"http://127.0.0.1:{PORT}/v1/models/wide/predict"
    print(f"| Python's `predict`, a file | {median_ms(lambda: model.predict(file), calls=200) / 1000:.4f} | |")
    print(f"| `model.onnx`, a window | {median_ms(lambda: graph(window), calls=200) / 1000:.4f} | |")
    for name, options in {"a new model, fused": ["--fused"], "fused": ["--fused"], "split": []}.items():
        start = time.perf_counter()
        with answering([COMMAND, "serve", "--port", PORT, *options], url, body), httpx.Client(trust_env=False) as http:
            print(f"| `serve` to its first answer, {name} | {time.perf_counter() - start:.1f} | |")
            seconds = median_ms(lambda: http.post(url, content=body).raise_for_status(), calls=200) / 1000
            print(f"| HTTP `predict`, {name} | {seconds:.4f} | |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["WAVESWEEP_CACHE"] = f"{temporary}/cache"
        for part in sys.argv[1:] or ["components", "commands"]:
            {"components": components, "commands": commands}[part](Path(temporary))
