"""Tensors as safetensors bytes. Nothing that wavesweep stores or sends is a pickle."""

from collections.abc import Iterable, Mapping

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

LEAST_DEVIATION = 1e-3


def snapshot(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Plain copies on the CPU, which further training leaves alone."""
    return {
        name: tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }


def to_device(values: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """A plain copy to a GPU would wait for all the work that is queued there."""
    tensor = torch.as_tensor(values)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def in_bfloat16(like: Tensor, enabled: bool) -> torch.autocast:
    """Turns mixed precision on or off where this tensor lies. The `meta` device has no setting of its own."""
    return torch.autocast("cuda" if like.is_cuda else "cpu", torch.bfloat16, enabled)


def in_parts(values: Tensor, count: int) -> tuple[Tensor, ...]:
    """Near-equal stretches of the last axis."""
    steps = values.shape[-1]
    return values.split([steps * (n + 1) // count - steps * n // count for n in range(count)], -1)


def mean_and_deviation(batches: Iterable[Tensor], axis: int) -> tuple[Tensor, Tensor]:
    """For each place along one axis, over all the others and all batches."""
    moments, count = [], 0
    for batch in batches:
        values = batch.movedim(axis, 0).flatten(1).double()
        moments.append(torch.stack([values.sum(1), values.square().sum(1)]))
        count += values.shape[1]
    mean, square = torch.stack(moments).sum(0) / count
    return mean.float(), (square - mean.square()).clamp_min(LEAST_DEVIATION**2).sqrt().float()


def pack(tensors: Mapping[str, Tensor]) -> bytes:
    return safetensors.torch.save(snapshot(tensors))


unpack = safetensors.torch.load


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
