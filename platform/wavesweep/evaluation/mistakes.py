"""The recordings that a model gets most confidently wrong. Many turn out to have the wrong label."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel

from wavesweep.data.dataset import Dataset
from wavesweep.data.stratify import stratified_order

LISTED = 25
CHARACTERS_SHOWN = 200
MOST_TRAINING_WINDOWS = 10_000
MOST_TRAINING_SAMPLES = 160_000_000  # 10,000 one-second windows at 16 kHz
MOST_MACS = 10**11  # a few seconds


class Mistake(BaseModel):
    file: str
    split: str
    label: str
    predicted: str
    confidence: float
    text: str = ""
    """The start of a post."""


def affordable(dataset: Dataset, recordings: np.ndarray, macs: int) -> np.ndarray:
    """All of them, or a stratified sample where the set or the model is large. `macs` are a window's."""
    ordered = recordings[stratified_order(dataset.labels[recordings], 0)]
    most = min(MOST_TRAINING_SAMPLES // dataset.window, MOST_TRAINING_WINDOWS, MOST_MACS // max(macs, 1))
    count = np.searchsorted(np.cumsum(dataset.window_counts[ordered]), most)
    return np.sort(ordered[: count + 1])


def confident_mistakes(dataset: Dataset, predictions: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> list[Mistake]:
    """From each split's recordings and their scores."""
    wrong = [
        (float(scores[row].max()), int(recordings[row]), split, int(scores[row].argmax()))
        for split, (recordings, scores) in predictions.items()
        for row in np.flatnonzero((scores.argmax(1) != dataset.labels[recordings]) & np.isfinite(scores).all(1))
    ]
    # With test folds, a recording may have been scored twice.
    worst = {recording: (score, split, predicted) for score, recording, split, predicted in sorted(wrong)}
    return [
        Mistake(
            file=dataset.clips[recording].name,
            split=split,
            label=dataset.clips[recording].label,
            predicted=dataset.classes[predicted],
            confidence=score,
            text=dataset.clips[recording].text[:CHARACTERS_SHOWN],
        )
        for recording, (score, split, predicted) in sorted(worst.items(), key=lambda each: -each[1][0])[:LISTED]
    ]
