"""The training that both plain scripts share, as PyTorch's tutorials write it: a DataLoader, and eager float32."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import optuna
import torch
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

from wavesweep import classifiers, encoders  # noqa: F401 - the same networks
from wavesweep.core.model import Model
from wavesweep.core.spec import ModelSpec


class Shifted(TensorDataset):
    reach = 0

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        clip, label = super().__getitem__(index)
        start = int(torch.randint(2 * self.reach + 1, ()))
        return functional.pad(clip, (self.reach, self.reach))[start : start + len(clip)], label


def suggest(trial: optuna.Trial, job: dict[str, Any]) -> None:
    if "configurations" in job:
        trial.suggest_categorical("number", list(range(len(job["configurations"]))))
    else:
        trial.suggest_categorical("candidate", list(job["candidates"]))
        trial.suggest_categorical("width", job["width"])
        trial.suggest_float("learning_rate", *job["learning_rate"], log=True)


def epochs(chosen: dict[str, Any], job: dict[str, Any], data: dict[str, np.ndarray]) -> Iterator[tuple[float, Model]]:
    """The validation score after each. The clips are centred and normalised already."""
    if "configurations" in job:
        config = job["configurations"][chosen["number"]]
    else:
        config = job["candidates"][chosen["candidate"]] | {"learning_rate": chosen["learning_rate"]}
        config["classifier"] = config["classifier"] | {"width": chosen["width"]}
    torch.set_num_threads(1)
    torch.manual_seed(job["seed"])
    tensors, settings = {name: torch.from_numpy(each) for name, each in data.items()}, job["training"]
    model = Model(ModelSpec(encoder=config["encoder"], classifier=config["classifier"], **job["shape"]))
    train = Shifted(tensors["train"], tensors["train_labels"])
    train.reach = int(settings["shift"] * job["shape"]["samples"])
    loader = DataLoader(train, settings["batch_size"], shuffle=True, drop_last=True)
    with torch.no_grad():
        model.encoder.fit_statistics(iter(tensors["train"][:: max(1, len(train) // 512)].split(64)))
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=settings["weight_decay"])
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, config["learning_rate"], job["epochs"] * len(loader), pct_start=settings["warmup"]
    )
    is_balanced, counts = job["score"] == "balanced_accuracy", tensors["train_labels"].bincount()
    criterion = torch.nn.CrossEntropyLoss(
        1 / counts if is_balanced else None, label_smoothing=settings["label_smoothing"]
    )

    def logits(clips: torch.Tensor) -> torch.Tensor:
        return model.classifier(model.encoder.learned(model.encoder.features(clips)))

    for _ in range(job["epochs"]):
        model.train()
        for clips, labels in loader:
            optimiser.zero_grad()
            criterion(logits(clips), labels).backward()
            optimiser.step()
            schedule.step()
        model.eval()
        with torch.no_grad():
            scores = torch.cat([logits(clips).softmax(1) for clips in tensors["validation"].split(64)])
        labels = data["validation_labels"]
        right = model.spec.pool(scores.numpy(), data["validation_windows"]).argmax(1) == labels
        yield float(np.average(right, weights=1 / np.bincount(labels)[labels] if is_balanced else None)), model
