"""How much of a GPU's memory a trial needs, worked out on the CPU."""

import torch
from torch import Tensor

from wavesweep.audio.windows import windows_at_once
from wavesweep.core.model import Model
from wavesweep.core.spec import ModelSpec
from wavesweep.data.dataset import Dataset
from wavesweep.evaluation.reader import resident_bytes

CONTEXT_BYTES = 2**30  # CUDA's own, for each process
COPIES_OF_WEIGHTS = 4  # with their gradients and two moments
MARGIN = 3  # for gradients of activations, workspaces, and settings that were not sized
MEASURED_BATCH = 2


def training_bytes(spec: ModelSpec, batch_size: int, folds: int, dataset: Dataset) -> float:
    kept: dict[int, int] = {}

    def note(tensor: Tensor) -> Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.random.fork_rng(devices=[]):
        model = Model(spec).eval()
        features = model.encoder.features(model.encoder.prepare(model.trial_window().repeat(MEASURED_BATCH, 1)))
        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            held = model.classifier.loss(model.encoder.learned(features), torch.eye(MEASURED_BATCH, len(spec.classes)))
    for weight in model.parameters():
        kept.pop(weight.untyped_storage().data_ptr(), None)
    del held  # only now, or two tensors could have had one address
    a_window = sum(kept.values()) / MEASURED_BATCH + 16 * spec.samples
    weights = COPIES_OF_WEIGHTS * sum(weight.nbytes for weight in model.parameters())
    data = sum(map(resident_bytes, filter(None, [dataset, dataset.background])))
    activations = a_window * max(folds * batch_size, windows_at_once(spec.samples))
    return CONTEXT_BYTES + data + MARGIN * (folds * weights + activations)
