"""The optimiser, and its learning rate at each point of training."""

import math

import torch
from torch import nn

from wavesweep.training.settings import TrainingSettings

FIRST_RATE_SHARE = 0.04
ADAMW_DECAY = 0.05


def make_optimiser(model: nn.Module, settings: TrainingSettings, device: torch.device) -> torch.optim.Optimizer:
    """On a GPU its rate and its count of steps are tensors there, so that a recorded step can be replayed."""
    on_gpu, decay = device.type == "cuda", settings.weight_decay
    rate = torch.zeros((), device=device) if on_gpu else 0.0
    groups = [{"params": list(model.parameters())}]
    if settings.optimizer == "sgd":
        nesterov = settings.nesterov and settings.momentum > 0
        return torch.optim.SGD(
            groups, rate, settings.momentum, nesterov=nesterov, weight_decay=decay or 0.0, fused=on_gpu
        )
    if settings.optimizer == "radam":
        return torch.optim.RAdam(
            groups, rate, weight_decay=decay or 0.0, decoupled_weight_decay=True, foreach=True, capturable=on_gpu
        )
    decay = ADAMW_DECAY if decay is None else decay
    return torch.optim.AdamW(groups, rate, weight_decay=decay, fused=True, capturable=on_gpu)


def set_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    group = optimiser.param_groups[0]
    group["lr"] = group["lr"].fill_(rate) if isinstance(group["lr"], torch.Tensor) else rate


def learning_rate(settings: TrainingSettings, progress: float) -> float:
    """`progress` runs from 0 to 1."""
    if settings.schedule == "constant":
        return settings.learning_rate
    warmup = settings.warmup if settings.schedule == "one_cycle" else 0.0
    if progress < warmup:
        return settings.learning_rate * (FIRST_RATE_SHARE + (1 - FIRST_RATE_SHARE) * progress / warmup)
    return settings.learning_rate * (1 + math.cos(math.pi * (progress - warmup) / (1 - warmup))) / 2
