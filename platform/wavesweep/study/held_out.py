"""A finished study's validation clips, for scoring any model on them."""

import csv
import hashlib
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from wavesweep.bundle.evaluate import among, framed_for, labelled_scores
from wavesweep.bundle.pipeline import Pipeline
from wavesweep.bundle.predictor import Predictor
from wavesweep.core.document import Document
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.spec import ModelSpec
from wavesweep.core.spreadsheet import unguard
from wavesweep.data.dataset import Dataset
from wavesweep.data.settings import DataSettings
from wavesweep.evaluation.metrics import measure
from wavesweep.evaluation.summary import Summary
from wavesweep.study.home import SAVED_FILE, SPLITS_FILE


class HeldOut:
    def __init__(self, workspace: Folder, name: str) -> None:
        self.summary, self.folder = Summary.read(workspace, name), workspace / name
        self._datasets: dict[tuple[object, ...], Dataset] = {}

    @cached_property
    def identity(self) -> str:
        """Equal for two studies that validated on the same recordings."""
        described = self.summary.data.fingerprint.encode() + self.folder.read(SPLITS_FILE)
        return hashlib.sha256(described).hexdigest()[:16]

    def names(self, models: Sequence[Predictor]) -> set[str]:
        """Without the clips, or their copies, that any of these models trained on."""
        rows = csv.DictReader(io.StringIO(self.folder.read(SPLITS_FILE).decode("utf-8-sig"), newline=""))
        names = {unguard(row["path"]) for row in rows if row["split"] == "validation"}
        for model in models:
            dataset = self._dataset(model.spec)
            trained = among(dataset, model.trained)
            names &= {clip.name for clip, known in zip(dataset.clips, trained, strict=True) if not known}
        return names

    def score(self, model: Pipeline, names: set[str]) -> float:
        dataset = self._dataset(model.spec)
        recordings = np.flatnonzero([clip.name in names for clip in dataset.clips])
        return measure(*labelled_scores(model, dataset, recordings)).get(self.summary.score, 0.0)

    def _dataset(self, spec: ModelSpec) -> Dataset:
        framing = spec.input, spec.sample_rate, spec.samples, spec.sound
        if framing not in self._datasets:
            with self.folder.on_disk(SAVED_FILE) as folder:
                data = Document.read(folder / SAVED_FILE).values["data"]
            self._datasets[framing] = framed_for(spec, DataSettings.parse(data | {"train_size": None}))
        return self._datasets[framing]


def validator(workspaces: Sequence[str | Path], model: Predictor) -> Callable[[Pipeline], float] | None:
    """Scores any form of a model on its own study's validation clips, where the study and those are still at hand."""
    for workspace in workspaces:
        with suppress(InputError):
            held_out = HeldOut(Folder.at(workspace), model.manifest.origin.get("study", ""))
            is_its_own = held_out.summary.data.fingerprint == model.manifest.origin.get("data")
            if is_its_own and (names := held_out.names([model])):
                return partial(held_out.score, names=names)
    return None
