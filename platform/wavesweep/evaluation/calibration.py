"""Whether a score of 0.8 is right eight times in ten, and what a threshold on it buys."""

from collections.abc import Callable, Sequence

import numpy as np
from pydantic import BaseModel

from wavesweep.core.decision import NONE, Decision
from wavesweep.evaluation.metrics import Score, recording_weights

COLDEST, HOTTEST, STEPS = 0.05, 20.0, 11
BINS, LEAST_IN_A_BIN = 10, 15
POINTS_DRAWN = 40
MOST_THRESHOLDS_TRIED = 200


class Reliability(BaseModel):
    """Recordings in equal bins by their highest score."""

    confidence: list[float]
    accuracy: list[float]
    error: float
    """The mean gap between the two."""


class Trade(BaseModel):
    threshold: float
    no_answer: float
    """The share of recordings of a class that get `none`."""
    wrong: float
    """The share of the other answers that is wrong."""


def calibrating_temperature(scores_at: Callable[[float], np.ndarray], labels: np.ndarray, score: Score) -> float:
    """The one with the least loss, with classes weighed as the study's score weighs them."""
    weights = recording_weights(labels, score)
    doubt = 1 / (len(labels) + 2)  # as in Platt's scaling: a set with no mistake must not give certainty

    def loss(temperature: float) -> float:
        logs = np.log(scores_at(temperature).clip(1e-30))
        return -weights @ ((1 - doubt) * logs[np.arange(len(labels)), labels] + doubt * logs.mean(1))

    coarse = min(np.geomspace(COLDEST, HOTTEST, STEPS).tolist(), key=loss)
    ratio = (HOTTEST / COLDEST) ** (1 / (STEPS - 1))
    return round(min(np.geomspace(coarse / ratio, coarse * ratio, 2 * STEPS).tolist(), key=loss), 4)


def reliability(scores: np.ndarray, labels: np.ndarray, score: Score) -> Reliability:
    confidence, correct, weights = scores.max(1), scores.argmax(1) == labels, recording_weights(labels, score)
    bins = np.array_split(np.argsort(confidence), np.clip(len(labels) // LEAST_IN_A_BIN, 1, BINS))
    sure, right = ([np.average(each[rows], weights=weights[rows]) for rows in bins] for each in (confidence, correct))
    error = np.abs(np.subtract(sure, right)) @ [weights[rows].sum() for rows in bins]
    return Reliability(confidence=sure, accuracy=right, error=error)


def trade(answers: np.ndarray, truth: np.ndarray, threshold: float) -> Trade:
    is_given, is_owed = answers != NONE, truth != NONE
    no_answer, wrong = (~is_given & is_owed).sum(), (is_given & (answers != truth)).sum()
    return Trade(threshold=threshold, no_answer=no_answer / max(is_owed.sum(), 1), wrong=wrong / max(is_given.sum(), 1))


def trades(scores: np.ndarray, labels: np.ndarray, classes: Sequence[str], most: int = POINTS_DRAWN) -> list[Trade]:
    truth = np.array(classes, object)[labels]
    return [trade(Decision(threshold=each).answers(scores, classes), truth, each) for each in _thresholds(scores, most)]


def _thresholds(scores: np.ndarray, most: int) -> list[float]:
    """Zero, and then halfway between neighbouring scores. Most are among the low ones, where the mistakes are."""
    tops = np.unique(scores.max(1)).astype(float)
    middles = (tops[1:] + tops[:-1]) / 2
    places = np.linspace(0, 1, most) ** 2 * (len(middles) - 1) if len(middles) > most else np.arange(len(middles))
    return [0.0, *middles[np.unique(places.astype(int))].tolist()]


def answer_threshold(
    scores: np.ndarray, labels: np.ndarray, classes: Sequence[str], score: Score, wrong_answers: float | None
) -> float | None:
    """The lowest that keeps to `wrong_answers`, or that comes nearest. Without that, the lowest that scores best."""
    if wrong_answers is not None:
        options = [each for each in trades(scores, labels, classes, MOST_THRESHOLDS_TRIED) if each.no_answer < 1]
        return min(options, key=lambda each: max(each.wrong, wrong_answers)).threshold if options else 0.0
    if NONE not in classes:
        return None
    truth, weights = np.array(classes, object)[labels], recording_weights(labels, score)
    return max(
        _thresholds(scores, MOST_THRESHOLDS_TRIED),
        key=lambda each: (round((Decision(threshold=each).answers(scores, classes) == truth) @ weights, 12), -each),
    )
