"""A multi-class SVM that scikit-learn fitted, as tensors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

CERTAIN = 1e4


class SupportVectors(nn.Module):
    """(batch, vectors) of kernel values → (batch, classes) margins.

    There is a machine for each pair of classes, and a class's margin is its worst against any other. That picks the
    class that beats all the others, as voting does, and it changes smoothly, as votes do not.
    """

    vectors: Tensor
    labels: Tensor
    weights: Tensor
    """(vectors, classes): each one's weight for its own class, against each other class."""
    intercepts: Tensor

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(0, width))
        self.register_buffer("labels", torch.zeros(0, dtype=torch.long))
        self.register_buffer("weights", torch.zeros(0, classes))
        self.register_buffer("intercepts", torch.zeros(classes, classes))
        self.register_load_state_dict_pre_hook(_take_stored_sizes)

    def adopt(self, machine: Any, points: Tensor) -> None:
        """From an SVC that was fitted on these points, or on their kernel matrix."""
        classes, present = len(self.intercepts), machine.classes_
        labels = np.repeat(present, machine.n_support_)
        weights = np.zeros((len(labels), classes), np.float32)
        for label in present:
            weights[np.ix_(labels == label, present[present != label])] = abs(machine.dual_coef_.T[labels == label])
        intercepts = np.full((classes, classes), CERTAIN, np.float32)
        intercepts[np.setdiff1d(range(classes), present)] = -CERTAIN  # a class that was never trained never wins
        firsts, seconds = present[np.array(np.triu_indices(len(present), 1))]
        # With two classes, scikit-learn turns the sign so that it favours the second.
        intercepts[firsts, seconds] = machine.intercept_ * (-1 if len(present) == 2 else 1)
        intercepts[seconds, firsts] = -intercepts[firsts, seconds]
        self.vectors = points[torch.tensor(machine.support_, device=points.device).long()]
        self.labels, self.weights, self.intercepts = (
            torch.from_numpy(each).to(points.device) for each in (labels, weights, intercepts)
        )

    def forward(self, kernel: Tensor) -> Tensor:
        members = torch.arange(len(self.intercepts), device=kernel.device)[:, None] == self.labels
        pulls = (kernel[:, None] * members) @ self.weights
        return (pulls - pulls.mT + self.intercepts).amin(2)


def _take_stored_sizes(module: SupportVectors, stored: dict[str, Tensor], prefix: str, *_: object) -> None:
    """How many vectors there are is known only after fitting."""
    count = len(stored[f"{prefix}labels"])
    for name in ("vectors", "labels", "weights"):
        buffer = getattr(module, name)
        setattr(module, name, buffer.new_empty(count, *buffer.shape[1:]))
