"""Where a training step of each fixed configuration goes, and what torch.compile does to one: `step_profile.py`."""

import time
from functools import partial

import torch
from compare import WORK

from wavesweep import classifiers, encoders  # noqa: F401 - registers the built-in components
from wavesweep.core.model import Model
from wavesweep.core.spec import ModelSpec
from wavesweep.evaluation.costs import macs, median_ms

BATCH = WORK["training"]["batch_size"]
CONVOLUTIONS = ("aten::convolution_backward", "aten::mkldnn_convolution")


def build(config: dict) -> Model:
    halves = {half: config[half] for half in ("encoder", "classifier")}
    return Model(ModelSpec(**halves, classes=list("abcdefgh"), sample_rate=16_000, samples=16_000))


def step(model: Model, network: torch.nn.Module, clips: torch.Tensor) -> None:
    network(model.encoder.learned(model.encoder.features(clips))).sum().backward()


torch.set_num_threads(1)
clips, whole, convolving, features, work = torch.randn(BATCH, 16_000), 0.0, 0.0, 0.0, 0
for config in WORK["fixed"]["configurations"]:
    model = build(config)
    step(model, model.classifier, clips)
    with torch.profiler.profile() as profile:
        step(model, model.classifier, clips)
    times = {each.key: each.self_cpu_time_total / 1000 for each in profile.key_averages()}
    whole, convolving = whole + sum(times.values()), convolving + sum(times.get(name, 0) for name in CONVOLUTIONS)
    features, work = features + median_ms(partial(model.encoder.features, clips), calls=3), work + macs(model)
square = torch.randn(1024, 1024)
print(f"Of a plain step, convolutions take {convolving / whole:.0%} and fixed features {features / whole:.0%}.")
print(f"Steps run at {6 * BATCH * work / whole / 1e6:.0f} GFLOP/s.")
print(
    f"A large matrix product runs at {2 * 1024**3 / median_ms(lambda: square @ square) / 1e6:.0f} GFLOP/s.", flush=True
)

model = build(WORK["fixed"]["configurations"][0])
compiled, start = torch.compile(model.classifier), time.perf_counter()
step(model, compiled, clips)
print(f"torch.compile takes {time.perf_counter() - start:.0f} s for the first configuration.")
for name, network in {"eager": model.classifier, "compiled": compiled}.items():
    print(f"{name}: {median_ms(partial(step, model, network, clips), calls=50):.1f} ms a step")
