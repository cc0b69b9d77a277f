"""What a few clips look like to the classifier, kept beside the summary so that a report needs no data."""

import numpy as np
import safetensors.numpy
import torch

from wavesweep.core.folder import Folder
from wavesweep.core.model import Model
from wavesweep.evaluation.scoring import Feed
from wavesweep.evaluation.shift import middle_windows

EXAMPLES_FILE = "examples.safetensors"
COUNT = 4


@torch.no_grad()
def save_examples(folder: Folder, model: Model, feed: Feed, recordings: np.ndarray) -> None:
    chosen, windows = middle_windows(feed, recordings, COUNT)
    codes = torch.cat(list(feed.codes(model, windows))).contiguous().numpy()
    folder.write(EXAMPLES_FILE, safetensors.numpy.save({"codes": codes, "labels": feed.dataset.labels[chosen]}))


def load_examples(folder: Folder) -> tuple[np.ndarray, np.ndarray] | None:
    """Codes and their labels."""
    if not folder.exists(EXAMPLES_FILE):
        return None
    stored = safetensors.numpy.load(folder.read(EXAMPLES_FILE))
    return stored["codes"], stored["labels"]
