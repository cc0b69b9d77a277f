"""The optimiser, and its learning rate at each point of training."""

import math

import torch
from torch import nn

from wavesweep.training.settings import TrainingSettings

FIRST_RATE_SHARE = 0.04
ADAMW_DECAY = 0.05


def make_optimiser(model: nn.Module, settings: TrainingSettings, device: torch.device) -> torch.optim.Optimizer:
    groups, decay = [{"params": list(model.parameters())}], settings.weight_decay
    if settings.optimizer == "sgd":
        nesterov, fused = settings.nesterov and settings.momentum > 0, device.type == "cuda"
        return torch.optim.SGD(
            groups, momentum=settings.momentum, nesterov=nesterov, weight_decay=decay or 0.0, fused=fused
        )
    if settings.optimizer == "radam":
        return torch.optim.RAdam(groups, weight_decay=decay or 0.0, decoupled_weight_decay=True, foreach=True)
    return torch.optim.AdamW(groups, weight_decay=ADAMW_DECAY if decay is None else decay, fused=True)


def learning_rate(settings: TrainingSettings, progress: float) -> float:
    """`progress` runs from 0 to 1."""
    if settings.schedule == "constant":
        return settings.learning_rate
    warmup = settings.warmup if settings.schedule == "one_cycle" else 0.0
    if progress < warmup:
        return settings.learning_rate * (FIRST_RATE_SHARE + (1 - FIRST_RATE_SHARE) * progress / warmup)
    return settings.learning_rate * (1 + math.cos(math.pi * (progress - warmup) / (1 - warmup))) / 2
