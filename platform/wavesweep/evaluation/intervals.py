"""How far a score could move on other speakers, and whether two models can be told apart."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel
from scipy import special

from wavesweep.evaluation.metrics import Score, recording_weights

RESAMPLES = 2000
TAIL = 0.025
ENOUGH_GROUPS = 4
MAX_DRAWS_AT_ONCE = 2_000_000


class Estimate(BaseModel):
    value: float
    interval: tuple[float, float]
    """At 95%."""

    def __str__(self) -> str:
        return "{:.1%} ({:.1%} to {:.1%})".format(self.value, *self.interval)


def resampling_units(groups: np.ndarray) -> np.ndarray:
    """Speakers where there are enough to show their spread; otherwise single recordings."""
    names, units = np.unique(groups, return_inverse=True)
    return units if len(names) >= ENOUGH_GROUPS else np.arange(len(groups))


def _draws(count: int, width: int) -> Iterator[np.ndarray]:
    """Blocks of resamples: how often each of `count` units is drawn. The caller makes each row `width` wide."""
    random, step = np.random.default_rng(0), max(1, MAX_DRAWS_AT_ONCE // width)
    for done in range(0, RESAMPLES, step):
        yield random.multinomial(count, np.full(count, 1 / count), min(step, RESAMPLES - done))


def resampled_weights(groups: np.ndarray) -> Iterator[np.ndarray]:
    """Blocks of (resamples, recordings): how often each recording is drawn."""
    units = resampling_units(groups)
    return (draws[:, units] for draws in _draws(int(units.max()) + 1, len(units)))


def _resampled_scores(correct: np.ndarray, labels: np.ndarray, units: np.ndarray, score: Score) -> np.ndarray:
    """(models, recordings) → (resamples, models). Every model meets the same resamples."""
    count = int(units.max()) + 1
    strata = np.unique(labels, return_inverse=True)[1] if score == "balanced_accuracy" else np.zeros_like(labels)
    table = np.zeros((count, strata.max() + 1, 1 + len(correct)), np.float32)
    np.add.at(table, (units, strata), np.vstack([np.ones(len(labels)), correct]).T)

    scores = []
    for draws in _draws(count, count):
        sums = np.tensordot(draws.astype(np.float32), table, 1)
        seen, right = sums[..., :1], sums[..., 1:]
        scores.append((right / np.maximum(seen, 1)).sum(1) / (seen > 0).sum(1))
    return np.concatenate(scores).astype(float)


def score_interval(correct: np.ndarray, labels: np.ndarray, groups: np.ndarray, score: Score) -> tuple[float, float]:
    """A 95% interval, by the method of Korn and Graubard.

    A bootstrap's own percentiles are too narrow for few speakers, and have no width at a perfect score. So its
    variance only says how many independent recordings the data is worth, and the exact binomial interval does the rest.
    """
    weights = recording_weights(labels, score)
    value = float(np.clip(correct @ weights, 0, 1))
    variance = _resampled_scores(correct[None], labels, resampling_units(groups), score).var()
    return widened(value, variance, groups, 1 / float(weights @ weights))


def share_of(is_so: np.ndarray, groups: np.ndarray) -> Estimate:
    return Estimate(value=is_so.mean(), interval=score_interval(is_so, np.zeros(len(is_so), int), groups, "accuracy"))


def widened(value: float, variance: float, groups: np.ndarray, worth: float) -> tuple[float, float]:
    """For a share with this bootstrap variance, which is worth at most `worth` independent recordings."""
    count = int(resampling_units(groups).max()) + 1
    if count > 1:
        if variance > 1e-12 and 0 < value < 1:
            worth = min(worth, value * (1 - value) / (variance * count / (count - 1)))
        worth *= (special.stdtrit(len(groups) - 1, TAIL) / special.stdtrit(count - 1, TAIL)) ** 2
    right, wrong = worth * value, worth * (1 - value)
    low = special.betaincinv(right, wrong + 1, TAIL) if value > 1e-9 else 0.0
    high = special.betaincinv(right + 1, wrong, 1 - TAIL) if value < 1 - 1e-9 else 1.0
    return float(low), float(high)


@dataclass(frozen=True)
class Difference:
    mean: float
    interval: tuple[float, float]

    @property
    def is_clear(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0


def paired_difference(
    first: np.ndarray, second: np.ndarray, labels: np.ndarray, groups: np.ndarray, score: Score
) -> Difference:
    """First minus second, from (seeds, recordings) of right answers, by a bootstrap over speakers and seeds."""
    seeds = len(first)
    units = resampling_units(groups)
    scores = _resampled_scores(np.vstack([first, second]), labels, units, score)
    gaps = scores[:, :seeds] - scores[:, seeds:]
    seed_draws = np.random.default_rng(1).multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES) / seeds
    # A bootstrap of n things sees only (n - 1) / n of their variance, which matters with three seeds.
    by_speaker = gaps.mean(1).var() * (units.max() + 1) / max(units.max(), 1)
    by_seed = ((gaps * seed_draws).sum(1) - gaps.mean(1)).var() * seeds / max(seeds - 1, 1)
    variance = by_speaker + by_seed
    mean = float((first.mean(0) - second.mean(0)) @ recording_weights(labels, score))
    if variance < 1e-12:
        return Difference(mean, (mean, mean))
    freedom = variance**2 / (by_speaker**2 / max(units.max(), 1) + by_seed**2 / max(seeds - 1, 1))  # Satterthwaite
    margin = float(special.stdtrit(freedom, 1 - TAIL) * np.sqrt(variance))
    return Difference(mean, (max(mean - margin, -1.0), min(mean + margin, 1.0)))
