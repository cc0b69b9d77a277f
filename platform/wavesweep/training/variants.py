"""Choose among the closed-form fits of one trained encoder, and fit the temperature of its scores."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wavesweep.core.classifier import Variant
from wavesweep.evaluation.metrics import Metrics

TEMPERATURES = torch.logspace(-3, 2, 101).tolist()
LEAST_MARGIN = -1e3


def fit_temperature(margins: Tensor, labels: Tensor) -> float:
    """As in Platt's scaling, the targets allow for one more mistake. Or a set with none would give certainty."""
    if not len(labels):
        return 1.0
    possible = (margins > LEAST_MARGIN).float()  # leaves out a class that was never trained
    doubt = 1 / (len(labels) + 2)
    targets = possible * (functional.one_hot(labels, margins.shape[1]) * (1 - doubt) + doubt / possible.sum(1)[:, None])
    return min(TEMPERATURES, key=lambda each: float(functional.cross_entropy(margins / each, targets)))


def adopt_best(
    by_fold: Sequence[Sequence[Variant]], labels: Tensor, judge: Callable[[np.ndarray], Metrics], score: str
) -> dict[str, float]:
    """Every fold takes the same settings, which come back. `judge` scores the held-out windows of all folds."""
    ranked = []
    for same in zip(*by_fold, strict=True):
        margins = torch.cat([variant.margins for variant in same]).cpu()
        temperature = same[0].temperature or fit_temperature(margins, labels)
        metrics = judge((margins / temperature).softmax(1).numpy()) if len(labels) else {}
        ranked.append(((metrics.get(score, 0), -metrics.get("loss", np.inf)), same, temperature))
    if not ranked:
        return {}
    _, best, temperature = max(ranked, key=lambda each: each[0])
    for variant in best:
        variant.adopt(temperature)
    return best[0].settings | {"temperature": temperature}
