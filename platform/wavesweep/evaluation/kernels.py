"""What a kernel classifier makes of held-out clips: their kernel matrix, their clusters, and whether it collapsed."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import safetensors.numpy
import torch

from wavesweep.classifiers.kernel_svm import KernelSvm
from wavesweep.core.folder import Files, Folder
from wavesweep.core.model import Model
from wavesweep.evaluation.metrics import Metrics
from wavesweep.evaluation.scoring import Feed
from wavesweep.evaluation.shift import middle_windows
from wavesweep.evaluation.trial import Collapse

KERNEL_FILE = "kernel.safetensors"
MOST_CLIPS = 200
NEARLY = 0.05


@dataclass(frozen=True)
class KernelView:
    """Of a stratified sample, in the order of its labels."""

    matrix: np.ndarray
    points: np.ndarray
    """Where the metric losses compare the clips."""
    labels: np.ndarray

    @classmethod
    @torch.no_grad()
    def of(cls, model: Model, feed: Feed, recordings: np.ndarray) -> Self | None:
        classifier = model.classifier
        if not isinstance(classifier, KernelSvm) or len(recordings) < 2:
            return None
        chosen, windows = middle_windows(feed, recordings, MOST_CLIPS)
        order = feed.dataset.labels[chosen].argsort(kind="stable")
        codes = list(feed.codes(model, windows[order]))
        points, compared = (torch.cat(list(map(step, codes))) for step in (classifier.metric_space, classifier.points))
        matrix = classifier.kernel(compared, compared, classifier.gamma)
        return cls(matrix.cpu().numpy(), points.contiguous().cpu().numpy(), feed.dataset.labels[chosen][order])

    @classmethod
    def load(cls, folder: Folder) -> Self:
        return cls(**safetensors.numpy.load(folder.read(KERNEL_FILE)))

    @property
    def files(self) -> Files:
        return {KERNEL_FILE: safetensors.numpy.save(asdict(self))}

    @property
    def collapse(self) -> Collapse | None:
        others = self.matrix[~np.eye(len(self.matrix), dtype=bool)].reshape(len(self.matrix), -1)
        if np.quantile(others, NEARLY) > 1 - NEARLY:
            return "a constant"
        # With one clip of a class, a good kernel too finds it no neighbour.
        nearest = others.max(1)[np.bincount(self.labels)[self.labels] > 1]
        return "the identity" if len(nearest) and np.median(nearest) < NEARLY else None

    @property
    def metrics(self) -> Metrics:
        """Cluster distance: the mean distance to a clip's own centroid, over the mean distance between centroids."""
        classes, own = np.unique(self.labels, return_inverse=True)
        centroids = np.array([self.points[self.labels == label].mean(0) for label in classes])
        if not (between := torch.pdist(torch.from_numpy(centroids)).numpy()).any():
            return {}
        return {"cluster_distance": float(np.linalg.norm(self.points - centroids[own], axis=1).mean() / between.mean())}
