"""Tensors as safetensors bytes. Nothing that wavesweep stores or sends is a pickle."""

from collections.abc import Mapping

import safetensors.torch
import torch
from torch import Tensor


def snapshot(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Plain copies on the CPU, which further training leaves alone."""
    return {
        name: tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }


def pack(tensors: Mapping[str, Tensor]) -> bytes:
    return safetensors.torch.save(snapshot(tensors))


unpack = safetensors.torch.load


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
