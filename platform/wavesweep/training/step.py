"""The trained part of a step: from a batch's features to new weights, alone or together with other ranks."""

from collections.abc import Callable

import torch
from torch import Tensor, distributed, nn

from wavesweep.core.model import Model
from wavesweep.core.tensors import in_bfloat16
from wavesweep.training.augment import Augmentation


class _Loss(nn.Module):
    """DDP needs all that is trained to lie behind one `forward`."""

    def __init__(self, model: Model, augmentation: Augmentation, precision: str) -> None:
        super().__init__()
        self.model, self.augmentation, self.precision = model, augmentation, precision

    def forward(self, features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        with in_bfloat16(features, enabled=self.precision == "bfloat16"):
            code = self.augmentation.of_code(self.model.encoder.learned(features), features)
            loss, logits = self.model.classifier.loss(code, targets)
        return loss, logits.detach()


def learning_step(
    model: Model, optimiser: torch.optim.Optimizer, augmentation: Augmentation, precision: str
) -> Callable[[Tensor, Tensor], Tensor]:
    """It takes features and targets, and gives the loss and the accuracy."""
    forward: nn.Module = _Loss(model, augmentation, precision)
    if distributed.is_initialized() and any(weight.requires_grad for weight in model.parameters()):
        # Each rank keeps its own batch statistics, and the first rank's are saved.
        forward = nn.parallel.DistributedDataParallel(forward, broadcast_buffers=False, find_unused_parameters=True)
    clip_norm = augmentation.settings.clip_norm

    def step(features: Tensor, targets: Tensor) -> Tensor:
        loss, logits = forward(features, targets)
        if loss.requires_grad:  # a model fitted in closed form alone has nothing to step
            loss.backward()
            if clip_norm:
                nn.utils.clip_grad_norm_(model.parameters(), clip_norm)
            optimiser.step()
            optimiser.zero_grad()
        return torch.stack([loss.detach(), (logits.argmax(1) == targets.argmax(1)).float().mean()])

    return step
