"""Score a bundle on a labelled data set."""

from typing import Literal

import numpy as np
import torch

from wavesweep.bundle.predictor import Predictor
from wavesweep.bundle.store import short_digests
from wavesweep.core.errors import InputError
from wavesweep.data.clip import TEST, folded
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.evaluation.assessment import Assessment, assess
from wavesweep.evaluation.metrics import default_score
from wavesweep.evaluation.scoring import Feed

Clips = Literal["unseen", "test", "all"]


class Evaluation(Assessment):
    source: str
    synthetic: bool
    classes: list[str]
    seen_left_out: int
    """Recordings that trained or chose the model, and were not scored."""
    seen_scored: int
    skipped: dict[str, str]


def evaluate_bundle(predictor: Predictor, settings: DataSettings, clips: Clips) -> Evaluation:
    spec, source = predictor.manifest, settings.source
    framing = {"sample_rate": spec.sample_rate, "seconds": spec.seconds, "sound": spec.sound}
    dataset = load_dataset(
        settings.model_copy(update={"text_bytes": spec.samples} if spec.input == "text" else framing)
    )
    if dataset.input != spec.input:
        raise InputError(f"{source}: holds {dataset.input}, and the model reads {spec.input}. Give data of that kind.")
    numbers = {folded(label): number for number, label in enumerate(spec.classes)}
    if unknown := [label for label in dataset.classes if folded(label) not in numbers]:
        raise InputError(
            f"{source}: has the label {unknown[0]!r}, and the model knows only {', '.join(spec.classes)}. "
            "Rename or remove those recordings."
        )
    seen = np.isin(dataset.copy_sets, dataset.copy_sets[np.isin(short_digests(dataset.digests), predictor.seen)])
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
    labels = np.array([numbers[folded(label)] for label in dataset.classes])[dataset.labels[recordings]]
    scores = Feed(dataset, torch.device("cpu")).scores(predictor.model, recordings)
    return Evaluation(
        **dict(assess(scores, labels, dataset.groups[recordings], default_score(labels))),
        source=source,
        synthetic=dataset.synthetic,
        classes=spec.classes,
        seen_left_out=int((asked & ~scored).sum()),
        seen_scored=int((seen & scored).sum()),
        skipped=dataset.skipped,
    )
