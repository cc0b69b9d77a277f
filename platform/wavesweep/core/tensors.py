"""Tensors as safetensors bytes. Nothing that wavesweep stores or sends is a pickle."""

from collections.abc import Mapping

import numpy as np
import safetensors.torch
import torch
from torch import Tensor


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


def pack(tensors: Mapping[str, Tensor]) -> bytes:
    return safetensors.torch.save(snapshot(tensors))


unpack = safetensors.torch.load


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
