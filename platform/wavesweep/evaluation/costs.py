"""What a model costs to store, send and run."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import nn

from wavesweep.core.model import Model
from wavesweep.evaluation.metrics import Metrics

WARM_UP_CALLS = 3
TIMED_CALLS = 15


def sizes(model: Model) -> Metrics:
    """Needs no weights, so a model on the `meta` device will do."""

    def stored_bytes(half: nn.Module) -> int:
        return sum(tensor.nbytes for tensor in half.state_dict().values())

    return {
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "encoder_bytes": stored_bytes(model.encoder),
        "classifier_bytes": stored_bytes(model.classifier),
        "code_bytes": torch.float32.itemsize * math.prod(model.encoder.code_shape),
    }


@torch.inference_mode()
def latency_ms(model: Model, clock: Callable[[], float] = time.perf_counter) -> float:
    """The median time from one window to its scores, on one CPU thread."""
    with one_thread():
        return median_ms(partial(model.eval(), model.trial_window()), clock)


def median_ms(
    call: Callable[[], object], clock: Callable[[], float] = time.perf_counter, calls: int = TIMED_CALLS
) -> float:
    seconds = []
    for _ in range(WARM_UP_CALLS + calls):
        start = clock()
        call()
        seconds.append(clock() - start)
    return round(1000 * statistics.median(seconds[WARM_UP_CALLS:]), 3)


@contextmanager
def one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
