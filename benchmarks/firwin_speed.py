"""A training step of the commands preset: direct convolution against the exact and the strided mode.

    python benchmarks/firwin_speed.py [cpu|cuda] [SECONDS...]

Each case runs in a fresh process on one thread, with the memory settings of a study's workers.
"""

import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import torch

from wavesweep.cluster.embedded import KEEP_FREED_MEMORY
from wavesweep.core.encoder import Signal
from wavesweep.encoders.firwin import FirwinEncoder
from wavesweep.encoders.firwin_settings import FirwinConfig

RATE = 16_000
SECONDS_A_BATCH = 32
LEAST_TIMED_SECONDS = 3


def measure(way: str, seconds: int, device: str) -> tuple[int, float, float]:
    """The batch size, clips a second, and the bytes that the steps add to the peak."""
    torch.set_num_threads(1)
    config = FirwinConfig(preset="commands", mode="strided" if way == "strided" else "exact")
    encoder = FirwinEncoder(config, Signal(RATE, seconds * RATE)).to(device)
    for block in encoder.blocks if way == "conv1d" else []:
        block.filtering.responses = lambda taps: taps
        block.filtering.fast = lambda signal, taps, _, direct=block.filtering.direct: direct(signal, taps)
    optimiser = torch.optim.RAdam(encoder.parameters())
    batch = torch.randn(max(2, SECONDS_A_BATCH // seconds), seconds * RATE, device=device)

    def peak() -> int:
        resident = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return torch.cuda.max_memory_allocated() if device == "cuda" else resident

    before, times = peak(), []
    while sum(times[1:]) < LEAST_TIMED_SECONDS:  # the first step warms up
        start = time.perf_counter()
        loss = encoder.learned(batch).square().mean()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        loss.item()
        times.append(time.perf_counter() - start)
    return len(batch), len(batch) / min(times[1:]), peak() - before


def main(device: str = "cpu", *lengths: str) -> None:
    os.environ.update(KEEP_FREED_MEMORY)
    print("| Clip | Batch | Way | Clips a second | Against conv1d | Peak memory |\n|---|---|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for seconds in map(int, lengths or (1, 3, 30)):
            direct = 0.0
            for way in ("conv1d", "exact", "strided"):
                batch, speed, memory = pool.submit(measure, way, seconds, device).result()
                direct = direct or speed
                row = f"{seconds} s | {batch} | {way} | {speed:,.2f} | {speed / direct:.1f}× | {memory / 1e6:,.0f} MB"
                print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
