"""What a model costs to store, send and run."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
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


@torch.no_grad()
def macs(model: Model) -> int:
    """Multiply-accumulates for one window: of convolutions, matrix products, recurrent layers and FFTs."""
    from torch.utils.flop_counter import FlopCounterMode

    def fft(shape: torch.Size, axes: list[int], *others: object, out_shape: torch.Size, **named: object) -> int:
        whole = max(shape, out_shape, key=math.prod)  # a real transform keeps only half of its bins
        return round(2 * math.prod(whole) * math.log2(math.prod(whole[axis] for axis in axes)))

    def recurrent(shape: torch.Size, inner: torch.Size, hidden: torch.Size, *others: object, **named: object) -> int:
        return 2 * math.prod(shape[:-1]) * (math.prod(inner) + math.prod(hidden))

    aten = torch.ops.aten
    formulas = {aten._fft_r2c: fft, aten._fft_c2r: fft, aten._fft_c2c: fft, aten.mkldnn_rnn_layer: recurrent}
    with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        model.eval()(model.trial_window())
    return counter.get_total_flops() // 2


@torch.no_grad()
def activations(model: Model) -> int:
    """The numbers that its layers put out for one window. Thin networks spend their time on these, not on MACs."""
    counts: list[int] = []
    layers = [each for each in model.modules() if isinstance(each, nn.Conv1d | nn.Conv2d | nn.Linear)]
    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(lambda _, given, out: counts.append(out.numel())))
        model.eval()(model.trial_window())
    return sum(counts)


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
