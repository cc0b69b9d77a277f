"""Class-balanced batches, and the two losses that pull each class's embeddings together."""

import math

import torch
from torch import Tensor
from torch.nn import functional

IMPOSSIBLE = -1e4  # a logit that softmax turns into zero, and that a product with zero leaves finite


def balanced_batches(labels: Tensor, size: int, least_per_class: int) -> list[Tensor]:
    """About one pass over the data. Each batch has equally many of every class or, if those do not fit, of some."""
    members = [each for each in labels.argsort(stable=True).split(labels.bincount().tolist()) if len(each)]
    per_class = max(least_per_class, size // len(members))
    classes = min(len(members), max(2, size // per_class))
    count = math.ceil(len(labels) / (classes * per_class))
    chosen = torch.rand(count, len(members)).argsort(1)[:, :classes].flatten()
    rows = torch.empty(len(chosen), per_class, dtype=torch.long)
    for number, own in enumerate(members):
        if needed := int((chosen == number).sum()) * per_class:
            rounds = torch.rand(math.ceil(needed / len(own)), len(own)).argsort(1)
            rows[chosen == number] = own[rounds.flatten()[:needed]].view(-1, per_class)
    return list(rows.view(count, -1))


def cosines(points: Tensor, centroids: Tensor) -> Tensor:
    return functional.normalize(points) @ functional.normalize(centroids).T


def metric_losses(points: Tensor, members: Tensor, sharpness: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The angular prototypical loss, the GE2E loss, and GE2E's logits. `members` is one-hot, (batch, classes).

    The papers also add a learned bias to every logit, which a softmax cancels.
    """
    counts, sums = members.sum(0), members.T @ points
    has_company = members @ counts > 1

    def loss(logits: Tensor, queries: Tensor) -> Tensor:
        return -((logits.log_softmax(1) * members).sum(1) * queries).sum() / queries.sum().clamp_min(1)

    firsts = members * (members.cumsum(0) == 1)
    to_prototypes = sharpness * cosines(points, sums - firsts.T @ points)
    prototypical = loss(to_prototypes.masked_fill(counts < 2, IMPOSSIBLE), firsts.sum(1) * has_company)

    to_the_rest = functional.cosine_similarity(points, members @ sums - points)[:, None]
    logits = (sharpness * cosines(points, sums).lerp(to_the_rest, members)).masked_fill(counts == 0, IMPOSSIBLE)
    return prototypical, loss(logits, has_company), logits
