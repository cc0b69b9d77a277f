"""The statistics, checked by simulation."""

import numpy as np
import pytest
from scipy import special

from wavesweep.evaluation.assessment import assess
from wavesweep.evaluation.intervals import paired_difference, score_interval
from wavesweep.evaluation.metrics import default_score, majority_baseline, measure

REPEATS = 300


@pytest.mark.parametrize(
    ("speakers", "clips", "accuracy", "concentration", "score"),
    [
        (40, 10, 0.85, 8, "accuracy"),
        (8, 25, 0.8, 10, "accuracy"),
        (200, 1, 0.95, 1000, "accuracy"),
        (30, 8, 0.7, 5, "balanced_accuracy"),
    ],
)
def test_the_interval_covers_the_truth_about_95_times_in_100(speakers, clips, accuracy, concentration, score):
    random, groups = np.random.default_rng(0), np.repeat(np.arange(speakers), clips)
    covered = 0
    for _ in range(REPEATS):
        skill = random.beta(accuracy * concentration, (1 - accuracy) * concentration, speakers)
        labels = (random.random(len(groups)) < 0.25).astype(int)
        low, high = score_interval(random.random(len(groups)) < skill[groups], labels, groups, score)
        covered += low <= accuracy <= high
    assert 0.925 <= covered / REPEATS <= 0.997


def test_speakers_that_differ_widen_the_interval():
    groups = np.repeat(np.arange(10), 20)
    correct, labels = groups < 8, np.arange(200) % 2
    by_speaker, by_clip = (
        np.ptp(score_interval(correct, labels, each, "accuracy")) for each in (groups, np.arange(200))
    )
    assert by_speaker > 3 * by_clip


def test_a_perfect_score_still_has_an_interval():
    interval = score_interval(np.ones(50, bool), np.arange(50) % 2, np.arange(50), "accuracy")
    assert interval == pytest.approx((0.025 ** (1 / 50), 1))


@pytest.mark.parametrize(("advantage", "least", "most"), [(0.0, 0.0, 0.07), (1.2, 0.9, 1.0)])
def test_equal_models_are_rarely_told_apart_and_unequal_ones_usually(advantage, least, most):
    random, groups = np.random.default_rng(0), np.repeat(np.arange(30), 12)

    def runs(skill, difficulty):
        chance = special.expit(skill + random.normal(0, 0.1, (3, 1)) + random.normal(0, 0.3, 30)[groups] - difficulty)
        return random.random((3, len(groups))) < chance

    clear = 0
    for _ in range(150):
        difficulty = random.normal(0, 1, 30)[groups]
        first, second = runs(1 + advantage, difficulty), runs(1, difficulty)
        clear += paired_difference(first, second, groups % 2, groups, "accuracy").is_clear
    assert least <= clear / 150 <= most


def test_balanced_accuracy_averages_over_the_classes_present():
    labels = np.array([0, 0, 0, 2])
    metrics = measure(np.eye(3)[[0, 0, 0, 0]], labels)

    assert (metrics["accuracy"], metrics["balanced_accuracy"]) == (0.75, 0.5)
    assert majority_baseline(labels) == {"accuracy": 0.75, "balanced_accuracy": 0.5}
    assert (default_score(labels), default_score(np.array([0, 1]))) == ("balanced_accuracy", "accuracy")


def test_one_hard_speaker_of_four_leaves_a_model_better_than_chance_on_these_alone():
    labels, speakers = np.arange(80) % 2, np.arange(80) // 20
    scores = np.eye(2)[np.where(speakers == 0, 0, labels)]

    assessed = assess(scores, labels, speakers, "accuracy")

    assert (assessed.better_than_chance, assessed.better_on_these_groups) == (False, True)
    assert not assess(np.eye(2)[speakers % 2], labels, speakers, "accuracy").better_on_these_groups
