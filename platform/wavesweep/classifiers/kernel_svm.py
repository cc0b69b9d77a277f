"""What the kernel classifiers share: an encoder trained by metric loss, and then an SVM on the frozen result."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Any, Literal

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional

from wavesweep.classifiers.metric_learning import balanced_batches, cosines, metric_losses
from wavesweep.classifiers.support_vectors import SupportVectors
from wavesweep.core.classifier import Classifier, Variant
from wavesweep.core.errors import IncompatibleError
from wavesweep.core.libraries import library
from wavesweep.core.settings import Settings
from wavesweep.core.tensors import in_bfloat16

CENTROID_MOMENTUM = 0.2
ROWS_AT_ONCE = 256
# For wide points libsvm's own kernel is ten times as slow as a matrix product, so a matrix that is small is given.
WIDE, MOST_ROWS_GIVEN = 64, 5000
MOST_SOLVER_STEPS = 10_000_000  # libsvm's own bound, which scikit-learn lifts
Values = PositiveFloat | Annotated[list[PositiveFloat], Field(min_length=1, max_length=32)]


class KernelConfig(Settings):
    gamma: Values = 1.0
    """How fast the kernel falls with distance."""
    C: Values = Field([0.3, 3.0, 30.0])
    """The SVM's penalty. Every value in a list is tried on one trained encoder, and validation data chooses."""
    loss: Literal["both", "prototypical", "ge2e"] = "ge2e"
    """The metric loss that trains the encoder. The quantum paper uses `both`."""
    sharpness: PositiveFloat = 4.0
    """What cosines are multiplied by at first. It is then learnt."""
    proxy_weight: float = Field(5.0, ge=0)
    """Of a third loss, against a learnt point for each class. It is steadier than the centroids of a small batch."""
    centred: bool = True
    """Take cosines around the mean. Projections lie close together, far from zero, so their own cosines are near 1."""
    clips_per_class: int = Field(3, ge=2)
    """The least in a batch. If that leaves no room for every class, a batch holds some of them."""
    temperature: PositiveFloat | None = None
    """Divides the SVM's margins before the softmax. By default it is fitted on validation data."""
    most_windows: int | None = Field(None, ge=100)
    """Fit the SVM on at most this many, drawn evenly from the classes. That bounds its time and its size."""


def gaussian_kernel(first: Tensor, second: Tensor, gamma: Tensor | float) -> Tensor:
    """exp(−γ‖a − b‖²). Points are centred first, or their lengths would swamp small distances in float32."""
    first, second = first - second.mean(0), second - second.mean(0)
    distances = first.square().sum(1, keepdim=True) + second.square().sum(1) - 2 * first @ second.T
    return (-gamma * distances.clamp_min(0)).exp()


class KernelSvm(Classifier):
    """(batch, d) → (batch, classes). Until its SVM is fitted, it answers with the nearest centroid."""

    centroids: Tensor
    gamma: Tensor
    temperature: Tensor
    gamma_factor = 1.0
    """Turns the setting into the γ of `gaussian_kernel`."""
    is_gaussian = True

    def __init__(
        self, config: KernelConfig, code_shape: tuple[int, ...], classes: int, widths: tuple[int, int]
    ) -> None:
        """`widths` are those of `metric_space` and of `points`."""
        super().__init__(config, code_shape, classes)
        self.config, self.penalties = config, _listed(config.C)
        self.log_sharpness = nn.Parameter(torch.tensor(math.log(config.sharpness)))
        self.proxies = nn.Parameter(0.1 * torch.randn(classes, widths[0])) if config.proxy_weight else None
        self.svm = SupportVectors(widths[1], classes)
        self.register_buffer("centroids", torch.zeros(classes, widths[0]))
        self.register_buffer("gamma", torch.ones(()))
        self.register_buffer("temperature", torch.ones(()))

    def metric_space(self, code: Tensor) -> Tensor:
        """Where the losses compare clips."""
        return code

    def points(self, code: Tensor) -> Tensor:
        """What the kernel compares. It is worked out once for each clip, and never for a pair."""
        return code

    def kernel(self, first: Tensor, second: Tensor, gamma: Tensor | float) -> Tensor:
        return gaussian_kernel(first, second, self.gamma_factor * gamma)

    def forward(self, code: Tensor) -> Tensor:
        if not len(self.svm.vectors):
            origin = self._origin(self.centroids)
            return self.log_sharpness.exp() * cosines(self.metric_space(code) - origin, self.centroids - origin)
        return self._margins(self.svm, self.points(code), self.gamma) / self.temperature

    def batches(self, labels: Tensor, size: int) -> Sequence[Tensor]:
        return balanced_batches(labels, size, self.config.clips_per_class)

    def loss(self, code: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        with in_bfloat16(code, enabled=False):
            points = self.metric_space(code.float())
            members = functional.one_hot(targets.argmax(1), len(self.centroids)).float()
            centred, sharpness = points - self._origin(points), self.log_sharpness.exp()
            prototypical, ge2e, logits = metric_losses(centred, members, sharpness)
            loss = {"both": prototypical + ge2e, "prototypical": prototypical, "ge2e": ge2e}[self.config.loss]
            if self.proxies is not None:
                to_proxies = sharpness * cosines(centred, self.proxies)
                loss = loss + self.config.proxy_weight * functional.cross_entropy(to_proxies, targets)
            counts = members.sum(0)[:, None]
            self.centroids.lerp_(members.T @ points.detach() / counts.clamp_min(1), CENTROID_MOMENTUM * counts.sign())
        return loss, logits

    def variants(
        self, examples: Iterator[tuple[Tensor, Tensor]], held_out: Iterator[Tensor], balance: bool
    ) -> list[Variant]:
        points, labels = (torch.cat(each) for each in zip(*((self.points(c), y) for c, y in examples), strict=True))
        if self.config.most_windows and len(labels) > self.config.most_windows:
            kept = _evenly_by_class(labels.cpu(), self.config.most_windows).to(labels.device)
            points, labels = points[kept], labels[kept]
        asked = [self.points(code) for code in held_out] or [points[:0]]
        as_matrix = not self.is_gaussian or (points.shape[1] > WIDE and len(points) <= MOST_ROWS_GIVEN)
        variants = []
        for gamma in _listed(self.config.gamma) if self.is_gaussian else [1.0]:
            given = self._matrix(points, gamma) if as_matrix else points.cpu()
            kernel = {"kernel": "precomputed"} if as_matrix else {"gamma": self.gamma_factor * gamma}
            for penalty in self.penalties:
                machine = library("sklearn.svm").SVC(
                    C=penalty, class_weight="balanced" if balance else None, max_iter=MOST_SOLVER_STEPS, **kernel
                )
                svm = SupportVectors(points.shape[1], len(self.centroids))
                svm.adopt(machine.fit(given.numpy(), labels.cpu().numpy()), points)
                margins = torch.cat([self._margins(svm, batch, gamma) for batch in asked])
                settings = {"gamma": gamma, "C": penalty} if self.is_gaussian else {"C": penalty}
                variants.append(Variant(settings, margins, self.config.temperature, partial(self._adopt, svm, gamma)))
        return variants

    def _origin(self, points: Tensor) -> Tensor:
        return self.config.centred * points.mean(0)

    def _adopt(self, svm: SupportVectors, gamma: float, temperature: float) -> None:
        self.svm = svm
        self.gamma.fill_(gamma)
        self.temperature.fill_(temperature)

    def _margins(self, svm: SupportVectors, points: Tensor, gamma: Tensor | float) -> Tensor:
        return svm(self.kernel(points, svm.vectors, gamma))

    def _matrix(self, points: Tensor, gamma: float) -> Tensor:
        """In float64, which scikit-learn takes without a copy."""
        matrix = torch.empty(len(points), len(points), dtype=torch.float64)
        for rows, batch in zip(matrix.split(ROWS_AT_ONCE), points.split(ROWS_AT_ONCE), strict=True):
            rows.copy_(self.kernel(batch, points, gamma))
        return matrix


def code_width(kind: str, code_shape: tuple[int, ...]) -> int:
    if len(code_shape) != 1:
        raise IncompatibleError(
            f"{kind} reads a list of numbers, and this code's shape is {code_shape}. Use the embedding encoder."
        )
    return code_shape[0]


def _evenly_by_class(labels: Tensor, count: int) -> Tensor:
    """A small class keeps all of its own, and the others share the rest."""
    shuffled = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    by_class, sizes = shuffled[labels[shuffled].argsort(stable=True)], labels.bincount()
    turns = torch.arange(len(labels)) - (sizes.cumsum(0) - sizes)[labels[by_class]]
    return by_class[turns.argsort(stable=True)[:count]]


def _listed(values: Any) -> list[float]:
    return values if isinstance(values, list) else [values]
