"""One configuration, trained an epoch at a time on each of its folds, keeping its best epoch."""

import json
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from wavesweep.core.errors import RunError
from wavesweep.core.seeds import derive_seed
from wavesweep.core.spec import ModelSpec
from wavesweep.core.tensors import pack, snapshot, under_prefix, unpack, with_prefix
from wavesweep.data.splits import Fold
from wavesweep.evaluation.metrics import Metrics, Score, measure
from wavesweep.evaluation.scoring import Feed
from wavesweep.training.learner import Learner
from wavesweep.training.settings import TrainingSettings
from wavesweep.training.variants import adopt_best


class Fit:
    """Folds advance together, so each epoch has one score: that of their pooled validation predictions."""

    def __init__(
        self, spec: ModelSpec, settings: TrainingSettings, feed: Feed, folds: Sequence[Fold], seed: int, score: Score
    ) -> None:
        self.settings, self.feed, self.folds, self.score = settings, feed, folds, score
        self.learners = [
            Learner(spec, settings, feed, fold.train, derive_seed(seed, number), balance=score == "balanced_accuracy")
            for number, fold in enumerate(folds)
        ]
        self._held_out = np.concatenate([fold.validation for fold in folds])
        self.labels = feed.dataset.labels[self._held_out]
        self.history: list[Metrics] = []
        self.seconds = 0.0
        self.chosen: dict[str, float] = {}
        """The classifier's settings that validation data chose in the closed-form step."""
        self._best_weights: dict[str, Tensor] = {}

    @property
    def best_epoch(self) -> int:
        """Counted from one; 0 while no epoch has a score. Small validation sets saturate, so the loss breaks ties."""
        if not len(self.labels):
            return len(self.history)
        ranked = [(row[self.score], -row["loss"], n) for n, row in enumerate(self.history, 1) if self.score in row]
        return max(ranked)[2] if ranked else 0

    @property
    def is_done(self) -> bool:
        """After the last epoch, or once patience with the validation loss has run out."""
        done, patience = len(self.history), self.settings.patience
        if patience is None or not done or not len(self.labels):
            return done >= self.settings.epochs
        lowest = int(np.argmin([row.get("loss", np.inf) for row in self.history]))
        return done >= min(self.settings.epochs, lowest + 1 + patience)

    def run_epoch(self, validate: bool = True) -> None:
        loss, accuracy = np.mean([learner.train_epoch(len(self.history)) for learner in self.learners], axis=0).tolist()
        validation = measure(self._validation_scores(), self.labels) if len(self.labels) and validate else {}
        self.history.append({"train_loss": loss, "train_accuracy": accuracy, **validation})
        if self.best_epoch == len(self.history):
            for number, learner in enumerate(self.learners):
                self._best_weights |= with_prefix(f"{number}/", snapshot(learner.model.state_dict()))

    def finish(self) -> tuple[Metrics, np.ndarray]:
        """Go back to the best epoch and take the closed-form step. Gives the validation metrics and scores."""
        if self.best_epoch:
            self._close()
        if not len(self.labels):
            return {}, np.empty((0, len(self.feed.dataset.classes)), np.float32)
        scores = self._validation_scores()
        if not (metrics := measure(scores, self.labels)):
            raise RunError("The model's validation scores are NaN. Lower the learning rate, or check its components.")
        return metrics, scores

    def _close(self) -> None:
        dataset, variants = self.feed.dataset, []
        for number, (learner, fold) in enumerate(zip(self.learners, self.folds, strict=True)):
            learner.model.load_state_dict(under_prefix(f"{number}/", self._best_weights))
            variants.append(learner.finish(dataset.windows_of(fold.validation)))
        counts = dataset.window_counts[self._held_out]

        def judge(window_scores: np.ndarray) -> Metrics:
            return measure(self.learners[0].model.spec.pool(window_scores, counts), self.labels)

        self.chosen = adopt_best(variants, torch.from_numpy(self.labels.repeat(counts)), judge, self.score)

    def _validation_scores(self) -> np.ndarray:
        pairs = zip(self.learners, self.folds, strict=True)
        return np.concatenate([self.feed.scores(learner.model, fold.validation) for learner, fold in pairs])

    def checkpoint(self) -> bytes:
        progress = bytearray(json.dumps([self.history, self.seconds]).encode())
        tensors = {"progress": torch.frombuffer(progress, dtype=torch.uint8)} | with_prefix("best/", self._best_weights)
        for number, learner in enumerate(self.learners):
            tensors |= with_prefix(f"{number}/", learner.state())
        return pack(tensors)

    def restore(self, checkpoint: bytes) -> None:
        tensors = unpack(checkpoint)
        self.history, self.seconds = json.loads(tensors["progress"].numpy().tobytes())
        self._best_weights = under_prefix("best/", tensors)
        for number, learner in enumerate(self.learners):
            learner.restore(under_prefix(f"{number}/", tensors))
