"""One configuration, trained an epoch at a time on each of its folds, keeping its best epoch."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from wavesweep.core.errors import RunError
from wavesweep.core.seeds import derive_seed
from wavesweep.core.spec import ModelSpec
from wavesweep.core.tensors import pack, snapshot, under_prefix, unpack, with_prefix
from wavesweep.data.splits import Fold
from wavesweep.evaluation.calibration import calibrating_temperature
from wavesweep.evaluation.false_alarms import Heard, has_negatives, listen_to
from wavesweep.evaluation.judge import Evidence, Judge
from wavesweep.evaluation.metrics import Metrics
from wavesweep.evaluation.scoring import Feed
from wavesweep.training.learner import Learner
from wavesweep.training.settings import TrainingSettings
from wavesweep.training.variants import adopt_best


class Fit:
    """Folds advance together, so each epoch has one score: that of their pooled validation predictions."""

    def __init__(
        self, spec: ModelSpec, settings: TrainingSettings, feed: Feed, folds: Sequence[Fold], seed: int, judge: Judge
    ) -> None:
        self.settings, self.feed, self.folds, self.judge = settings, feed, folds, judge
        balance = judge.score == "balanced_accuracy"
        self.learners = [
            Learner(spec, settings, feed, fold.train, derive_seed(seed, number), balance)
            for number, fold in enumerate(folds)
        ]
        self.held_out = np.concatenate([fold.validation for fold in folds])
        self.labels = feed.dataset.labels[self.held_out]
        self.history: list[Metrics] = []
        self.seconds = self.step_seconds = 0.0
        self.chosen: dict[str, float] = {}
        """The classifier's settings that validation data chose in the closed-form step."""
        self._best_weights: dict[str, Tensor] = {}

    @property
    def best_epoch(self) -> int:
        """Counted from one; 0 while no epoch has a score. Small validation sets saturate, so the loss breaks ties."""
        if not len(self.labels):
            return len(self.history)
        lead = self.judge.lead
        ranked = [(row[lead], -row["loss"], n) for n, row in enumerate(self.history, 1) if lead in row]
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
        start = time.monotonic()
        loss, accuracy = np.mean([learner.train_epoch(len(self.history)) for learner in self.learners], axis=0).tolist()
        validation = self.judge.measure(self._scorer()(1.0), self.labels) if len(self.labels) and validate else {}
        self.history.append({"train_loss": loss, "train_accuracy": accuracy, **validation})
        self.step_seconds += time.monotonic() - start
        if self.best_epoch == len(self.history):
            for number, learner in enumerate(self.learners):
                self._best_weights |= with_prefix(f"{number}/", snapshot(learner.model.state_dict()))

    def finish(self) -> tuple[Metrics, Evidence]:
        """Go back to the best epoch, take the closed-form step, and choose the temperature and the thresholds."""
        if self.best_epoch:
            self._close()
        if not len(self.labels):
            return {}, Evidence(np.empty((0, len(self.feed.dataset.classes)), np.float32))
        scores_at, judge, dataset = self._scorer(), self.judge, self.feed.dataset
        if not np.isfinite(scores_at(1.0)).all():
            raise RunError("The model's validation scores are NaN. Lower the learning rate, or check its components.")
        # A closed-form fit has a temperature of its own.
        temperature = 1.0 if self.chosen else calibrating_temperature(scores_at, self.labels, judge.score)
        for learner in self.learners:
            learner.model.amend(temperature=temperature)
        evidence = Evidence(scores_at(temperature), self._listen())
        self.learners[0].model.amend(decision=judge.decide(dataset, self.held_out, evidence))
        metrics = judge.measure(evidence.scores, self.labels)
        if evidence.heard and "misses" in judge.objectives:
            metrics["misses"] = evidence.heard.misses(judge.settings.false_alarms_per_hour)
        return metrics, evidence

    def _listen(self) -> Heard | None:
        dataset, hold_off = self.feed.dataset, self.judge.settings.hold_off
        if not has_negatives(dataset):
            return None
        pairs = zip(self.learners, self.folds, strict=True)
        return Heard.joined(
            [listen_to(one.model, dataset, f.validation, hold_off, self.feed.device) for one, f in pairs]
        )

    def _close(self) -> None:
        dataset, variants = self.feed.dataset, []
        for number, (learner, fold) in enumerate(zip(self.learners, self.folds, strict=True)):
            learner.model.load_state_dict(under_prefix(f"{number}/", self._best_weights))
            variants.append(learner.finish(dataset.windows_of(fold.validation)))
        counts = dataset.window_counts[self.held_out]

        def judge(window_scores: np.ndarray) -> Metrics:
            return self.judge.measure(self.learners[0].model.spec.pool(window_scores, counts), self.labels)

        self.chosen = adopt_best(variants, torch.from_numpy(self.labels.repeat(counts)), judge, self.judge.lead)

    def _scorer(self) -> Callable[[float], np.ndarray]:
        """Gives the validation scores at any temperature."""
        pairs = zip(self.learners, self.folds, strict=True)
        logits = torch.cat(
            [self.feed.logits(learner.model, fold.validation, bool(learner.framed)) for learner, fold in pairs]
        )
        return partial(self.feed.pooled, self.learners[0].model.spec, logits, self.held_out)

    def checkpoint(self) -> bytes:
        progress = bytearray(json.dumps([self.history, self.seconds, self.step_seconds]).encode())
        tensors = {"progress": torch.frombuffer(progress, dtype=torch.uint8)} | with_prefix("best/", self._best_weights)
        for number, learner in enumerate(self.learners):
            tensors |= with_prefix(f"{number}/", learner.state())
        return pack(tensors)

    def restore(self, checkpoint: bytes) -> None:
        tensors = unpack(checkpoint)
        self.history, self.seconds, self.step_seconds = json.loads(tensors["progress"].numpy().tobytes())
        self._best_weights = under_prefix("best/", tensors)
        for number, learner in enumerate(self.learners):
            learner.restore(under_prefix(f"{number}/", tensors))
