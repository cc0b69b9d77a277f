"""The pretrained models that a study names: on the hub, or as folders."""

from pathlib import Path
from typing import Any

from wavesweep.core.document import Document
from wavesweep.core.paths import typed_path
from wavesweep.encoders.pretrained import PretrainedConfig
from wavesweep.evaluation.trial import ENCODER
from wavesweep.study.settings import StudyFile
from wavesweep.study.space import Candidate, Options
from wavesweep.study.suiting import AUTO

MODEL = "encoder.model"


def with_model_folders(values: Any, start: Path, key: tuple[str, ...] = ()) -> Any:
    """A name that is a folder, seen from `start`, becomes its full path, so that it holds in workers and in copies."""
    if isinstance(values, dict):
        return {name: with_model_folders(value, start, (*key, name)) for name, value in values.items()}
    if isinstance(values, list):
        return [with_model_folders(value, start, key) for value in values]
    is_model = key == ("pretrained",) or f".{MODEL}." in f".{'.'.join(key)}."
    if is_model and isinstance(values, str) and values not in ("", AUTO) and (start / typed_path(values)).is_dir():
        return str((start / typed_path(values)).resolve())
    return values


def with_named_models(document: Document, file: StudyFile, candidates: list[Candidate]) -> list[Candidate]:
    """Without those that wait for a pretrained model to be named."""
    models = [each.settings.get(MODEL) for each in candidates]
    if file.pretrained and file.pretrained not in models:
        raise document.error(("pretrained",), "no encoder uses it. Add one with kind: pretrained and model: auto.")
    if set(map(str, models)) == {AUTO}:
        raise document.error(("pretrained",), "missing. Name the model that `model: auto` stands for.")
    return [each for each, model in zip(candidates, models, strict=True) if model != AUTO]


def pretrained_models(candidate: Candidate) -> list[str]:
    kinds, models = candidate.settings[ENCODER], candidate.settings.get(MODEL, PretrainedConfig().model)
    if "pretrained" not in (kinds.values if isinstance(kinds, Options) else [kinds]):
        return []
    return models.values if isinstance(models, Options) else [models]
