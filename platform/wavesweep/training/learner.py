"""The training loop for one model on one set of recordings."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, distributed

from wavesweep.core.classifier import Variant
from wavesweep.core.encoder import FramedEncoder
from wavesweep.core.errors import RunError
from wavesweep.core.model import Model
from wavesweep.core.seeds import derive_seed
from wavesweep.core.spec import ModelSpec
from wavesweep.core.tensors import to_device, under_prefix, with_prefix
from wavesweep.core.text_step import TextStep
from wavesweep.evaluation.scoring import Feed
from wavesweep.training.augment import Augmentation, shift_frames
from wavesweep.training.hardware import choose_precision
from wavesweep.training.optimisers import learning_rate, make_optimiser
from wavesweep.training.settings import TrainingSettings
from wavesweep.training.step import learning_step

WINDOWS_FOR_MEANS = 1024  # each has many frames


class Learner:
    """Each epoch's randomness and learning rates follow from its number, so a checkpoint need hold neither."""

    def __init__(
        self, spec: ModelSpec, settings: TrainingSettings, feed: Feed, recordings: np.ndarray, seed: int, balance: bool
    ) -> None:
        self.settings, self.feed, self.seed, self.balance = settings, feed, seed, balance
        self.windows, labels = feed.dataset.training_windows(recordings)
        self.labels = torch.from_numpy(labels)
        self.targets = self._targets_by_class(len(spec.classes), balance).to(feed.device)

        torch.manual_seed(derive_seed(seed, "weights"))
        self.model = Model(spec).to(feed.device)
        self.model.encoder.begin_training()
        for parameter in self.model.parameters():
            if parameter.dim() == 4:
                parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
        self.augmentation, encoder = Augmentation(settings, feed), self.model.encoder
        self.framed: tuple[FramedEncoder, int] | None = None
        """The encoder and the reach of its shift, where steps start from stored frames. A GPU seldom needs to."""
        is_framed, enough = isinstance(encoder, FramedEncoder), self.windows[:: 1 + len(labels) // WINDOWS_FOR_MEANS]
        if isinstance(encoder, FramedEncoder) and (feed.device.type == "cpu" or encoder.is_costly):
            reach = self.augmentation.reach_in_frames(encoder)
            self.framed = None if reach is None else (encoder, reach)
        with torch.no_grad():
            if isinstance(prepare := self.model.encoder.prepare, TextStep):
                groups = feed.dataset.groups[feed.dataset.window_owners[self.windows]]
                prepare.fit(feed.posts(self.windows), labels, groups)
            if self.framed:
                feed.keep_frames(self.framed[0])
                self.framed[0].fit_frames(feed.frames_in_order(self.framed[0], enough))
            else:
                encoder.fit_statistics(feed.in_order(prepare, enough if is_framed else self.windows))
        self.precision = choose_precision(settings.precision, self.model.classifier, feed.device)
        self.optimiser = make_optimiser(self.model, settings, feed.device)
        self._learn = learning_step(self.model, self.optimiser, self.augmentation, self.precision)

    def _targets_by_class(self, classes: int, balance: bool) -> Tensor:
        smoothing = self.settings.label_smoothing
        targets = torch.eye(classes) * (1 - smoothing) + smoothing / classes
        if balance:
            targets *= len(self.labels) / classes / self.labels.bincount(minlength=classes).clamp_min(1)[:, None]
        return targets

    def train_epoch(self, epoch: int) -> tuple[float, float]:
        """The mean loss and the accuracy on augmented windows. Epochs count from zero."""
        settings = self.settings
        torch.manual_seed(derive_seed(self.seed, epoch))
        self.model.train()
        begun = math.ceil(settings.passes)
        batches = [
            each for _ in range(begun) for each in self.model.classifier.batches(self.labels, settings.batch_size)
        ]
        del batches[math.ceil(len(batches) * settings.passes / begun) :]
        if distributed.is_initialized():
            # Every rank drew the same batches. Each takes its turn, and all take equally many.
            rank, ranks = distributed.get_rank(), distributed.get_world_size()
            batches = [batches[(first + rank) % len(batches)] for first in range(0, len(batches), ranks)]
            torch.manual_seed(derive_seed(self.seed, epoch, rank))
        # Summed on the device, so that no step waits for it.
        totals = torch.zeros(2, device=self.feed.device)
        for step, batch in enumerate(batches):
            totals += self.step(batch, (epoch + step / len(batches)) / settings.epochs)
        if distributed.is_initialized():
            distributed.all_reduce(totals.div_(distributed.get_world_size()))
        mean_loss, accuracy = (totals / len(batches)).tolist()
        if not math.isfinite(mean_loss):
            raise RunError(f"The training loss became NaN or infinite in epoch {epoch + 1}. Lower the learning rate.")
        return mean_loss, accuracy

    def step(self, batch: Tensor, progress: float) -> Tensor:
        """The batch's loss and accuracy. `progress` runs from 0 to 1."""
        self.optimiser.param_groups[0]["lr"] = learning_rate(self.settings, progress)
        features = self._features(self.windows[batch.numpy()])
        targets = self.targets[to_device(self.labels[batch], self.feed.device)]
        return self._learn(*self.augmentation.of_features(features, targets))

    def _features(self, windows: np.ndarray) -> Tensor:
        if self.framed:
            framed, reach = self.framed
            return framed.from_frames(shift_frames(self.feed.frames(framed, windows), reach))
        encoder = self.model.encoder
        return encoder.features(self.augmentation.of_waveform(self.feed.prepared(encoder.prepare, windows)))

    @torch.no_grad()
    def finish(self, held_out: np.ndarray) -> list[Variant]:
        """The classifier's closed-form step, if it has one, and the variants that these windows are to choose from."""
        self.model.eval()
        labels = self.labels.to(self.feed.device)

        def examples() -> Iterator[tuple[Tensor, Tensor]]:
            done = 0
            self.model.encoder.prepare.train()  # training posts stay out of fold
            for codes in self.feed.codes(self.model, self.windows, bool(self.framed)):
                yield codes, labels[done : done + len(codes)]
                done += len(codes)

        def held_out_codes() -> Iterator[Tensor]:
            self.model.eval()
            yield from self.feed.codes(self.model, held_out, bool(self.framed))

        self.model.classifier.finish(examples())
        variants = self.model.classifier.variants(examples(), held_out_codes(), self.balance)
        self.model.eval()
        return variants

    def state(self) -> dict[str, Tensor]:
        state = with_prefix("model/", self.model.state_dict())
        for number, moments in self.optimiser.state_dict()["state"].items():
            state |= with_prefix(f"optimiser/{number}/", moments)
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        self.model.load_state_dict(under_prefix("model/", state))
        group = self.optimiser.param_groups[0]
        counted_on = self.feed.device if group.get("fused") else "cpu"
        for number, parameter in enumerate(group["params"]):
            # The fused step pairs elements by their place in memory, so moments need their parameter's layout.
            self.optimiser.state[parameter] = {
                name: moment.to(counted_on) if name == "step" else torch.empty_like(parameter).copy_(moment)
                for name, moment in under_prefix(f"optimiser/{number}/", state).items()
            }
