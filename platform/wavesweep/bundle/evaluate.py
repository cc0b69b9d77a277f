"""Score a bundle on a labelled data set."""

from typing import Literal

import numpy as np
import torch

from wavesweep.bundle.pipeline import Pipeline
from wavesweep.bundle.predictor import Predictor
from wavesweep.bundle.store import short_digests
from wavesweep.core.decision import Decision
from wavesweep.core.errors import InputError
from wavesweep.core.spec import ModelSpec
from wavesweep.data.clip import TEST, folded
from wavesweep.data.dataset import Dataset
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.evaluation.false_alarms import has_negatives, listen_to
from wavesweep.evaluation.judge import Evidence
from wavesweep.evaluation.metrics import default_score
from wavesweep.evaluation.review import Review, Scored, review

Clips = Literal["unseen", "test", "all"]


class Evaluation(Review):
    decision: Decision
    source: str
    synthetic: bool
    classes: list[str]
    seen_left_out: int
    """Recordings that trained or chose the model, and were not scored."""
    seen_scored: int
    skipped: dict[str, str]


def framed_for(spec: ModelSpec, settings: DataSettings) -> Dataset:
    """The data at a model's own rate and window."""
    framing = {"sample_rate": spec.sample_rate, "seconds": spec.seconds, "sound": spec.sound}
    source, known = settings.source, set(map(folded, spec.classes))
    dataset = load_dataset(
        settings.model_copy(update={"text_bytes": spec.samples} if spec.input == "text" else framing)
    )
    if dataset.input != spec.input:
        raise InputError(f"{source}: holds {dataset.input}, and the model reads {spec.input}. Give data of that kind.")
    if unknown := [label for label in dataset.classes if folded(label) not in known]:
        raise InputError(
            f"{source}: has the label {unknown[0]!r}, and the model knows only {', '.join(spec.classes)}. "
            "Rename or remove those recordings."
        )
    return dataset


def among(dataset: Dataset, digests: np.ndarray) -> np.ndarray:
    """For each recording, whether it or a copy of it has one of these short digests."""
    return np.isin(dataset.copy_sets, dataset.copy_sets[np.isin(short_digests(dataset.digests), digests)])


def labelled_scores(model: Pipeline, dataset: Dataset, recordings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scores and labels, both in the order of the model's classes."""
    numbers = {folded(label): number for number, label in enumerate(model.classes)}
    labels = np.array([numbers[folded(label)] for label in dataset.classes])[dataset.labels[recordings]]
    batches = model.batches(dataset.windows_of(recordings))
    window_scores = np.concatenate([model.score_windows(dataset.read_windows(batch)) for batch in batches])
    return model.spec.pool(window_scores, dataset.window_counts[recordings]), labels


def evaluate_bundle(predictor: Predictor, settings: DataSettings, clips: Clips) -> Evaluation:
    spec, source = predictor.manifest, settings.source
    dataset = framed_for(spec, settings)
    seen = among(dataset, predictor.seen)
    asked = np.array([clips != "test" or clip.split == TEST for clip in dataset.clips])
    if not asked.any():
        raise InputError(f"{source}: gives no test split. Leave out --clips to score what the model has not seen.")
    scored = asked if clips == "all" else asked & ~seen
    if not scored.any():
        raise InputError(
            f"{source}: the model was trained or chosen on every one of these recordings, so its score would flatter "
            "it. Give new recordings, or pass --clips all to score them regardless."
        )
    recordings = np.flatnonzero(scored)
    scores, labels = labelled_scores(predictor, dataset, recordings)
    heard, hold_off = None, spec.decision.asked.hold_off
    if has_negatives(dataset):
        heard = listen_to(predictor.model, dataset, recordings, hold_off, torch.device("cpu"))
    part = Scored(recordings, labels, Evidence(scores, heard), spec.decision)
    return Evaluation(
        **dict(review(dataset, [part], spec.classes, default_score(labels))),
        decision=spec.decision,
        source=source,
        synthetic=dataset.synthetic,
        classes=spec.classes,
        seen_left_out=int((asked & ~scored).sum()),
        seen_scored=int((seen & scored).sum()),
        skipped=dataset.skipped,
    )
