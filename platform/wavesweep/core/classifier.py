"""The half of a model that turns a code into class scores."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from wavesweep.core.settings import Settings


@dataclass(frozen=True)
class Variant:
    """One closed-form fit on a trained encoder. Its scores are softmax(margins / temperature)."""

    settings: dict[str, float]
    margins: Tensor
    """(held-out windows, classes)."""
    temperature: float | None
    """None has it fitted on the held-out windows."""
    adopt: Callable[[float], None]
    """Makes it the classifier's, with a temperature."""


@dataclass(frozen=True)
class Workload:
    training_windows: int
    batch_size: int
    scored_at_once: int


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

    def variants(
        self, examples: Iterator[tuple[Tensor, Tensor]], held_out: Iterator[Tensor], balance: bool
    ) -> list[Variant]:
        """Closed-form fits for validation data to choose from. `balance` asks that every class weigh the same."""
        return []

    def memory(self, workload: Workload) -> dict[str, int]:
        """Bytes for whatever may outgrow a machine, each named by its purpose and a way to shrink it."""
        return {}
