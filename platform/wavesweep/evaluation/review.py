"""An assessment, with what the model's thresholds make of it: by recording, by patient and by a sheet's columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from wavesweep.core.decision import Decision
from wavesweep.data.dataset import Dataset
from wavesweep.evaluation.assessment import Assessment, assess
from wavesweep.evaluation.calibration import Reliability, Trade, reliability, trade, trades
from wavesweep.evaluation.false_alarms import Listening, listening
from wavesweep.evaluation.intervals import Estimate, share_of
from wavesweep.evaluation.judge import Evidence
from wavesweep.evaluation.metrics import Score
from wavesweep.evaluation.screening import Screening, by_patient, screen


class Scored(NamedTuple):
    """One model's part. With test folds, each fold has a model and thresholds of its own."""

    recordings: np.ndarray
    labels: np.ndarray
    """In the order of the model's classes."""
    evidence: Evidence
    decision: Decision


class Patients(Assessment):
    """Its `clips` counts patients."""

    screening: Screening | None


class Slice(BaseModel):
    column: str
    value: str
    clips: int
    accuracy: Estimate
    """Of the answers, with the model's threshold."""
    sensitivity: Estimate | None
    specificity: Estimate | None


class Review(Assessment):
    """The accuracies and the confusion matrix are those of the highest score, with no threshold."""

    reliability: Reliability
    trades: list[Trade]
    at_threshold: Trade | None
    screening: Screening | None
    listening: Listening | None
    patients: Patients | None
    breakdown: list[Slice]


def review(dataset: Dataset, parts: Sequence[Scored], classes: list[str], score: Score) -> Review:
    recordings, labels, scores = (
        np.concatenate(each) for each in zip(*((p.recordings, p.labels, p.evidence.scores) for p in parts), strict=True)
    )
    groups, decision = dataset.groups[recordings], parts[0].decision
    assessed = assess(scores, labels, groups, score)
    answers = np.concatenate([part.decision.answers(part.evidence.scores, classes) for part in parts])
    truth, positive = np.array(classes, object)[labels], classes.index(decision.positive) if decision.positive else None
    heard = [(part.evidence.heard, part.decision.event_threshold) for part in parts if part.evidence.heard]
    screening, at_threshold = None, None
    if positive is not None:
        flagged = answers == decision.positive
        screening = screen(scores[:, positive], labels == positive, flagged, groups, decision.asked.sensitivity)
    elif decision.threshold is not None:
        at_threshold = trade(answers, truth, decision.threshold)
    return Review(
        **dict(assessed),
        reliability=reliability(scores, labels, score),
        trades=trades(scores, labels, classes),
        at_threshold=at_threshold,
        screening=screening,
        listening=listening(heard) if heard else None,
        patients=_patients(dataset, parts, Scored(recordings, labels, Evidence(scores), decision), positive, score),
        breakdown=_breakdown(dataset, recordings, answers, truth, decision.positive),
    )


def _patients(
    dataset: Dataset, parts: Sequence[Scored], whole: Scored, positive: int | None, score: Score
) -> Patients | None:
    asked, names = whole.decision.asked, dataset.speakers[whole.recordings]
    if not (pooled := by_patient(whole.evidence.scores, whole.labels, names, asked.patient_pooling, positive)):
        return None
    scores, labels, firsts = pooled
    groups, screening = dataset.groups[whole.recordings[firsts]], None
    thresholds = [part.decision.patient_threshold for part in parts]
    if positive is not None and None not in thresholds:
        flagged = scores[:, positive] >= np.repeat(np.array(thresholds), [len(part.labels) for part in parts])[firsts]
        screening = screen(scores[:, positive], labels == positive, flagged, groups, asked.sensitivity)
    return Patients(**dict(assess(scores, labels, groups, score)), screening=screening)


def _breakdown(
    dataset: Dataset, recordings: np.ndarray, answers: np.ndarray, truth: np.ndarray, positive: str | None
) -> list[Slice]:
    members: dict[tuple[str, str], list[int]] = {}
    for row, recording in enumerate(recordings.tolist()):
        for fact in dataset.clips[recording].facts:
            members.setdefault(fact, []).append(row)
    groups, is_right = dataset.groups[recordings], answers == truth
    is_positive, agrees = truth == positive, (answers == positive) == (truth == positive)

    def among(rows: np.ndarray) -> Estimate | None:
        return share_of(agrees[rows], groups[rows]) if positive and len(rows) else None

    return [
        Slice(
            column=column,
            value=value,
            clips=len(rows),
            accuracy=share_of(is_right[rows], groups[rows]),
            sensitivity=among(rows[is_positive[rows]]),
            specificity=among(rows[~is_positive[rows]]),
        )
        for (column, value), rows in ((fact, np.array(rows)) for fact, rows in sorted(members.items()))
    ]
