"""How well one class's score ranks the recordings that have it above those that do not."""

import math

import numpy as np
from pydantic import BaseModel

from wavesweep.evaluation.intervals import Estimate, resampled_weights, share_of, widened
from wavesweep.evaluation.metrics import RANKING_MERITS

POINTS_DRAWN = 100


class Screening(BaseModel):
    positives: int
    negatives: int
    roc_auc: Estimate
    average_precision: Estimate
    specificity: Estimate
    """At the asked sensitivity, with a threshold that is chosen on these very recordings."""
    sensitivity_at_threshold: Estimate
    specificity_at_threshold: Estimate
    """These two are with the model's own threshold."""
    roc: list[tuple[float, float]]
    """False and true positive rates."""


def _caught(scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of weights, the true and the false positives at every threshold, from the highest down."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    true, false = (np.cumsum((weights * side)[:, order], axis=1)[:, ends] for side in (is_positive, ~is_positive))
    return np.pad(true, [(0, 0), (1, 0)]), np.pad(false, [(0, 0), (1, 0)])


def _merits(scores: np.ndarray, is_positive: np.ndarray, sensitivity: float, weights: np.ndarray) -> np.ndarray:
    """(rows that hold both kinds, merits)."""
    weights = weights[(weights @ is_positive > 0) & (weights @ ~is_positive > 0)]
    true, false = _caught(scores, is_positive, weights)
    recall, false_rate = true / true[:, -1:], false / false[:, -1:]
    average_precision = (np.diff(recall) * (true / np.maximum(true + false, 1e-12))[:, 1:]).sum(1)
    reached = (recall >= sensitivity - 1e-12).argmax(1)
    specificity = 1 - false_rate[np.arange(len(weights)), reached]
    return np.stack([np.trapezoid(recall, false_rate), average_precision, specificity], 1)


def ranking_merits(scores: np.ndarray, is_positive: np.ndarray, sensitivity: float) -> dict[str, float]:
    """Empty unless there are both kinds."""
    rows = _merits(scores, is_positive, sensitivity, np.ones((1, len(scores))))
    return {name: round(float(value), 12) for row in rows for name, value in zip(RANKING_MERITS, row, strict=True)}


def threshold_for(positive_scores: np.ndarray, sensitivity: float) -> float | None:
    """A new positive falls above the k highest of n with a chance of k / (n + 1), so that is what k must reach."""
    if not len(positive_scores):
        return None
    ranked = np.sort(positive_scores)[::-1]
    # A hair lower, so that the rounding of another runtime does not lose that recording.
    return float(ranked[min(math.ceil(sensitivity * (len(ranked) + 1) - 1e-9), len(ranked)) - 1]) * (1 - 1e-4)


def screen(
    scores: np.ndarray, is_positive: np.ndarray, flagged: np.ndarray, groups: np.ndarray, sensitivity: float
) -> Screening | None:
    if not (merits := ranking_merits(scores, is_positive, sensitivity)):
        return None
    resampled = np.concatenate([_merits(scores, is_positive, sensitivity, each) for each in resampled_weights(groups)])
    positives, negatives = int(is_positive.sum()), int((~is_positive).sum())
    # What a perfect score is worth, where resampling shows no spread.
    worth = {"roc_auc": 2 * min(positives, negatives), "average_precision": positives, "specificity": negatives}
    estimates = {
        name: Estimate(value=merits[name], interval=widened(merits[name], spread, groups, worth[name]))
        for name, spread in zip(RANKING_MERITS, resampled.var(0), strict=True)
    }
    true, false = (each[0] / each[0, -1] for each in _caught(scores, is_positive, np.ones((1, len(scores)))))
    drawn = np.unique(np.linspace(0, len(true) - 1, POINTS_DRAWN).round().astype(int))
    return Screening(
        positives=positives,
        negatives=negatives,
        **estimates,
        sensitivity_at_threshold=share_of(flagged[is_positive], groups[is_positive]),
        specificity_at_threshold=share_of(~flagged[~is_positive], groups[~is_positive]),
        roc=np.stack([false, true], 1)[drawn].round(4).tolist(),
    )


def by_patient(
    scores: np.ndarray, labels: np.ndarray, names: np.ndarray, pooling: str, positive: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Each named patient's scores, label and first row. One positive recording makes a patient positive.

    None where a patient has no one label, as a speaker of many words has not.
    """
    rows = np.flatnonzero(names != "")
    _, firsts, patients = np.unique(names[rows], return_index=True, return_inverse=True)
    own = labels[rows[firsts]]
    if positive is not None:
        own[patients[labels[rows] == positive]] = positive
    elif (own[patients] != labels[rows]).any():
        return None
    pooled = np.zeros((len(firsts), scores.shape[1]))
    (np.add if pooling == "mean" else np.maximum).at(pooled, patients, scores[rows])
    pooled /= np.bincount(patients)[:, None] if pooling == "mean" else 1
    return (pooled, own, rows[firsts]) if len(rows) else None
