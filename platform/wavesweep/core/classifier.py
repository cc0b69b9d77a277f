"""The half of a model that turns a code into class scores."""

import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from wavesweep.core.settings import Settings


class Classifier(nn.Module):
    """(batch, *code_shape) → (batch, classes) logits. It also chooses the training loop's batches and loss.

    The constructor raises IncompatibleError for a code that it cannot read.
    """

    Config: ClassVar[type[Settings]] = Settings
    faster_in_bfloat16: ClassVar[bool] = False
    """Whether it was measured to train faster so, on a processor with bfloat16 instructions."""

    def __init__(self, config: Settings, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__()

    def batches(self, labels: Tensor, size: int) -> Sequence[Tensor]:
        """One epoch, as indices into `labels`."""
        # Near-equal sizes, since batch normalisation fails on a last batch of one.
        count = min(math.ceil(len(labels) / size), len(labels) // 2)
        return torch.randperm(len(labels)).tensor_split(max(count, 1))

    def loss(self, code: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and the logits. `targets` holds a weight per class: smoothed, mixed and balanced already."""
        logits = self(code)
        return functional.cross_entropy(logits.float(), targets), logits

    def finish(self, examples: Iterator[tuple[Tensor, Tensor]]) -> None:
        """A closed-form step after the loop, given batches of training codes and their labels."""
