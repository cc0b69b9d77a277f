"""Scores of predictions, one prediction a recording."""

from typing import Literal, get_args

import numpy as np

Score = Literal["accuracy", "balanced_accuracy"]
Merit = Literal["roc_auc", "average_precision", "specificity", "misses"]
Cost = Literal["parameters", "macs", "latency_ms", "encoder_bytes", "classifier_bytes", "code_bytes"]
SCORES: tuple[Score, ...] = get_args(Score)
COSTS: tuple[Cost, ...] = get_args(Cost)
RANKING_MERITS = ("roc_auc", "average_precision", "specificity")
MORE_IS_BETTER = (*SCORES, *RANKING_MERITS)
Metrics = dict[str, int | float]

IMBALANCED_RATIO = 1.5


def default_score(labels: np.ndarray) -> Score:
    """Plain accuracy would reward a model for ignoring the small classes."""
    counts = np.unique(labels, return_counts=True)[1]
    return "balanced_accuracy" if counts.max() > IMBALANCED_RATIO * counts.min() else "accuracy"


def recording_weights(labels: np.ndarray, score: Score) -> np.ndarray:
    """Each recording's part in a score. Balanced accuracy averages over the classes present."""
    weights = np.ones(len(labels)) if score == "accuracy" else 1 / np.bincount(labels)[labels]
    return weights / weights.sum()


def measure(scores: np.ndarray, labels: np.ndarray) -> Metrics:
    """Empty where the scores are not finite, since nothing is defined then."""
    if not np.isfinite(scores).all():
        return {}
    correct = scores.argmax(1) == labels
    # Rounded, so that equal counts of right answers give equal scores and the loss breaks the tie.
    metrics: Metrics = {score: round(float(correct @ recording_weights(labels, score)), 12) for score in SCORES}
    return metrics | {"loss": float(-np.log(scores[np.arange(len(labels)), labels].clip(1e-12)).mean())}


def majority_baseline(labels: np.ndarray) -> Metrics:
    """The scores of always naming the commonest class."""
    counts = np.unique(labels, return_counts=True)[1]
    return {"accuracy": float(counts.max() / len(labels)), "balanced_accuracy": 1 / len(counts)}


def merit(metrics: Metrics, objective: str) -> float:
    """A metric turned so that more is better."""
    return metrics[objective] if objective in MORE_IS_BETTER else -metrics[objective]


def confusion_matrix(labels: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts, with a row per true class."""
    return np.bincount(labels * classes + predicted, minlength=classes**2).reshape(classes, classes)
